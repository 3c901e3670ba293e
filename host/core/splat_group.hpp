#pragma once

#include "core/portable.hpp"

namespace splatkiln {

// One or more splats that will become a single one. All means are weighted by mass. Lengths are in
// units of the scene's typical splat, and positions count from the scene's middle.
struct alignas(16) SplatGroup {
  using Covariance = std::array<float, 6>;  // xx, yy, zz, xy, xz, yz

  Float3 position;
  Covariance covariance;
  float mass;  // opacity times area, summed over the members; above 0
  Float3 colour;
  float contrast;       // the mean squared difference in colour from the splats around it
  float importance;     // 1 in the scene's middle, and less far from it
  float concentration;  // the sum of the members' squared shares of the mass: 1 for one splat
};
static_assert(sizeof(SplatGroup) == 64);

// Coordinates and sigmas are cut to this, so that no product in merge_cost.hpp leaves the range of
// a float.
inline constexpr double kLongestGroupLength = 1e12;

namespace merging {

// The three axes after a turn by the quaternion w, x, y, z, which may have any length but zero.
inline std::array<Double3, 3> turned_axes(double w, double x, double y, double z) {
  const double s = 2 / (w * w + x * x + y * y + z * z);
  return {{{1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)},
           {s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)},
           {s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)}}};
}

}  // namespace merging
}  // namespace splatkiln
