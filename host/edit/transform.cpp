#include "edit/transform.hpp"

#include <cmath>
#include <numbers>

namespace splatkiln {
namespace {

Quaternion conjugate(const Quaternion& q) { return {q[0], -q[1], -q[2], -q[3]}; }

// Far below what a float shows, and far above the rounding of a few products.
bool turns(const Quaternion& q) { return std::hypot(q[1], q[2], q[3]) > 1e-10; }

}  // namespace

Quaternion product(const Quaternion& left, const Quaternion& right) {
  Quaternion result{left[0] * right[0] - left[1] * right[1] - left[2] * right[2] -
                    left[3] * right[3]};
  for (size_t i = 1; i <= 3; ++i) {
    const size_t j = i % 3 + 1;
    const size_t k = j % 3 + 1;
    result[i] = left[0] * right[i] + left[i] * right[0] + left[j] * right[k] - left[k] * right[j];
  }
  return result;
}

double snapped(double entry) {
  const double whole = std::round(entry);
  return std::abs(entry - whole) < 1e-13 ? whole : entry;
}

Transform Transform::of_degrees(const Double3& angles) {
  Double3 s{};
  Double3 c{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const double half = angles[axis] * (0.5 * (std::numbers::pi / 180));
    s[axis] = std::sin(half);
    c[axis] = std::cos(half);
  }
  return {{},
          {c[0] * c[1] * c[2] + s[0] * s[1] * s[2], s[0] * c[1] * c[2] - c[0] * s[1] * s[2],
           c[0] * s[1] * c[2] + s[0] * c[1] * s[2], c[0] * c[1] * s[2] - s[0] * s[1] * c[2]}};
}

Transform Transform::after(const Transform& first) const {
  return {(*this)(first.translation), product(rotation, first.rotation), scale * first.scale};
}

Transform Transform::turned_back() const { return {{}, conjugate(rotation)}; }

bool Transform::is_near(const Transform& other) const {
  constexpr double kTolerance = 1e-6;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (!(std::abs(translation[axis] - other.translation[axis]) <= kTolerance)) return false;
  }
  return std::abs(scale - other.scale) <= kTolerance &&
         !turns(product(conjugate(rotation), other.rotation));
}

bool Transform::rotates() const { return turns(rotation); }

Double3 Transform::operator()(const Double3& point) const {
  const Quaternion turned =
      product(product(rotation, {0, scale * point[0], scale * point[1], scale * point[2]}),
              conjugate(rotation));
  return {turned[1] + translation[0], turned[2] + translation[1], turned[3] + translation[2]};
}

Matrix3 Transform::rotation_matrix() const {
  Matrix3 matrix{};
  for (size_t column = 0; column < 3; ++column) {
    Double3 axis{};
    axis[column] = 1;
    axis = Transform{{}, rotation}(axis);
    for (size_t row = 0; row < 3; ++row) matrix[row][column] = snapped(axis[row]);
  }
  return matrix;
}

// Each row of `outer` is the quaternion times four of one of its components. The longest is best.
Quaternion quaternion_of(const Matrix3& m) {
  const std::array<Quaternion, 4> outer{{
      {1 + m[0][0] + m[1][1] + m[2][2], m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1]},
      {m[2][1] - m[1][2], 1 + m[0][0] - m[1][1] - m[2][2], m[0][1] + m[1][0], m[0][2] + m[2][0]},
      {m[0][2] - m[2][0], m[0][1] + m[1][0], 1 - m[0][0] + m[1][1] - m[2][2], m[1][2] + m[2][1]},
      {m[1][0] - m[0][1], m[0][2] + m[2][0], m[1][2] + m[2][1], 1 - m[0][0] - m[1][1] + m[2][2]},
  }};
  size_t best = 0;
  for (size_t i = 1; i < 4; ++i) best = outer[i][i] > outer[best][best] ? i : best;
  Quaternion q = outer[best];
  for (double& component : q) component /= 2 * std::sqrt(outer[best][best]);
  return q;
}

}  // namespace splatkiln
