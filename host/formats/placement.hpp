// Moves splats by any affine map: a glTF node's, or that between two coordinate systems.
#pragma once

#include <optional>

#include "edit/sh_rotation.hpp"

namespace splatkiln {

struct Affine {
  Matrix3 linear{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Double3 offset{};

  // Scales, then rotates, then translates. The rotation may have any length but zero.
  static Affine of(const Double3& translation, const Quaternion& rotation, const Double3& scale);

  [[nodiscard]] Affine after(const Affine& first) const;
  // It flattens space, as a scale of 0 does.
  [[nodiscard]] bool is_singular() const;
  Double3 operator()(const Double3& point) const;
  bool operator==(const Affine&) const = default;
};

// Unlike a Transform, it may mirror, stretch and shear. The identity changes no bit.
class Placement {
 public:
  // The map must not be singular.
  explicit Placement(const Affine& map);

  void apply(Splat& splat, std::span<float> harmonics) const;

 private:
  void reshape(Splat& splat) const;

  Affine map_;
  std::optional<ShRotation> sh_rotation_;
  // If the map scales all directions alike, splats keep their shape.
  std::optional<Quaternion> turn_;
  double log_scale_ = 0;
};

}  // namespace splatkiln
