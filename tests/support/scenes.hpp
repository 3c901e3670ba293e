// Seeded scenes for property tests.
#pragma once

#include <limits>
#include <random>
#include <vector>

#include "core/splat.hpp"

namespace splatkiln::test {

using Splats = std::vector<Splat>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  float between(double low, double high) {
    return static_cast<float>(low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53);
  }
  uint32_t below(size_t count) { return static_cast<uint32_t>(engine_() % count); }
  uint64_t bits() { return engine_(); }

  // Within `reach` of the origin, turned at random, with each sigma between the two given.
  Splat splat(double reach, double least_sigma, double most_sigma);

 private:
  std::mt19937_64 engine_;
};

Splats random_splats(size_t count, uint64_t seed, double reach = 0.5, double least_sigma = 0.004,
                     double most_sigma = 0.04);

// An opaque ball, at a place in the world frame.
Splat ball(const Double3& centre, double sigma);

}  // namespace splatkiln::test
