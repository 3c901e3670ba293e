#pragma once

#include <string_view>

#include "core/portable.hpp"

namespace splatkiln::render {

enum class Projection {
  kPinhole,
  kEquirect,  // all round: longitude across and latitude down, with the target in the middle
  kOrtho,
};
inline constexpr std::array<std::string_view, 3> kProjectionNames{"pinhole", "equirect", "ortho"};

// In the world frame.
struct Camera {
  Double3 position{2, 1, -2};
  Double3 target{};
  Double3 up{0, 1, 0};
  int width = 1280;
  int height = 720;
  Projection projection = Projection::kPinhole;
  double fov = 60;          // of kPinhole: degrees from the top of the picture to its bottom
  double ortho_height = 1;  // of kOrtho: from the middle of the picture to its top
  double near = 0.2;        // splats whose centre is nearer are left out
};

// Unit vectors at right angles. Right and down are as in the picture.
struct Axes {
  // If `up` lies along `direction`, -Z takes its place, or else +Y. Neither may be zero.
  Axes(const Double3& direction, const Double3& up);
  explicit Axes(const Camera& camera);

  // Level axes whose `ahead` is +Z, if up is +Y.
  static Axes level(const Double3& up);
  // The unit vector that is so many degrees to the right of `ahead`, and then above that.
  [[nodiscard]] Double3 direction(double heading, double pitch) const;

  Double3 ahead;
  Double3 right;
  Double3 down;
};

}  // namespace splatkiln::render
