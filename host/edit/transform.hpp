#pragma once

#include "core/portable.hpp"

namespace splatkiln {

using Quaternion = std::array<double, 4>;  // w, x, y, z
using Matrix3 = std::array<Double3, 3>;    // by rows

Quaternion product(const Quaternion& left, const Quaternion& right);
// The unit quaternion of a rotation matrix.
Quaternion quaternion_of(const Matrix3& m);

// Scales, then rotates, then translates. Its arithmetic is the reference's, step for step.
struct Transform {
  Double3 translation{};
  Quaternion rotation{1, 0, 0, 0};
  double scale = 1;

  // About the fixed axes: X first, then Y, then Z.
  static Transform of_degrees(const Double3& angles);
  // From the PLY frame to the world frame.
  static Transform of_ply_frame() { return of_degrees({0, 0, 180}); }

  [[nodiscard]] Transform after(const Transform& first) const;
  // Of a rotation alone.
  [[nodiscard]] Transform turned_back() const;

  [[nodiscard]] bool is_near(const Transform& other) const;
  [[nodiscard]] bool rotates() const;

  Double3 operator()(const Double3& point) const;

  // Entries are exactly 0 or 1 where only rounding says otherwise.
  [[nodiscard]] Matrix3 rotation_matrix() const;
};

// Takes away the rounding that keeps a quarter turn's cosine from being 0.
double snapped(double entry);

}  // namespace splatkiln
