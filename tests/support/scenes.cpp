#include "support/scenes.hpp"

#include <cmath>

namespace splatkiln::test {

Splat Random::splat(double reach, double least_sigma, double most_sigma) {
  Splat splat{};
  for (float& value : splat.position) value = between(-reach, reach);
  for (float& value : splat.rotation) value = between(-1, 1);
  for (float& value : splat.log_scale) value = between(std::log(least_sigma), std::log(most_sigma));
  for (float& value : splat.f_dc) value = between(-2, 2);
  splat.opacity_logit = between(-5, 7);
  return splat;
}

Splats random_splats(size_t count, uint64_t seed, double reach, double least_sigma,
                     double most_sigma) {
  Random random(seed);
  Splats splats(count);
  for (Splat& splat : splats) splat = random.splat(reach, least_sigma, most_sigma);
  return splats;
}

Splat ball(const Double3& centre, double sigma) {
  const auto log_sigma = static_cast<float>(std::log(sigma));
  return {{static_cast<float>(-centre[0]), static_cast<float>(-centre[1]),
           static_cast<float>(centre[2])},
          {1, 0, 0, 0},
          {log_sigma, log_sigma, log_sigma},
          5,
          {0, 0, 0}};
}

}  // namespace splatkiln::test
