#include "analysis/backdrop.hpp"

#include <algorithm>
#include <cmath>

#include "core/encodings.hpp"
#include "core/exp_log.hpp"
#include "core/footprint.hpp"

namespace splatkiln {

bool has_backdrop(std::span<const Splat> splats, const Box<double>& box) {
  // Shares of all directions. One large floater must not pass for a sky.
  constexpr double kLeastCover = 0.1;
  constexpr double kMostCoverOfOne = 0.005;
  double cover = 0;
  for (const Splat& splat : splats) {
    const Double3 centre = world_position(splat);
    if (contains(box, {centre, centre})) continue;
    double squared_distance = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double offset = centre[axis] - (box.min[axis] + box.max[axis]) / 2;
      squared_distance += offset * offset;
    }
    Float3 scales = splat.log_scale;
    std::ranges::sort(scales);
    // A Gaussian covers 2π times its two sigmas, and the sphere has 4π times the squared distance.
    const double area = portable_exp(clamped(scales[1] + scales[2], -80.0F, 80.0F));
    const double opacity = opacity_of_logit(splat.opacity_logit);
    cover += std::min(kMostCoverOfOne, opacity * area / (2 * squared_distance));
  }
  return cover >= kLeastCover;
}

}  // namespace splatkiln
