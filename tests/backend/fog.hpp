#pragma once

#include <cmath>

#include "core/footprint.hpp"
#include "support/scenes.hpp"

namespace splatkiln::test {

// Wide, faint splats within `reach` of the origin, where their sum is about the default threshold.
// Every third one is round.
inline Splats fog_splats(size_t count, uint64_t seed, double reach, double least_sigma,
                         double most_sigma) {
  Splats splats = random_splats(count, seed, reach, least_sigma, most_sigma);
  for (size_t i = 0; i < count; i += 3) splats[i].log_scale.fill(splats[i].log_scale[0]);
  double sum_if_opaque = 0;
  for (const Splat& splat : splats) {
    const WorldGaussian gaussian = world_gaussian(splat);
    const auto& [x, y, z] = gaussian.centre;
    double exponent = 0;
    for (int i = 0; i < 3; ++i) {
      const Double3& axis = gaussian.axes[i];
      exponent -= std::pow((axis[0] * x + axis[1] * y + axis[2] * z) / gaussian.sigma[i], 2) / 2;
    }
    sum_if_opaque += std::exp(exponent);
  }
  const double opacity = -std::log(1 - VoxelOptions{}.opacity) / sum_if_opaque;
  for (Splat& splat : splats) {
    splat.opacity_logit = static_cast<float>(std::log(opacity / (1 - opacity)));
  }
  return splats;
}

}  // namespace splatkiln::test
