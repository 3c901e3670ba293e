// Between the values that a Splat holds and everyday ones, rounded as the reference rounds them.
#pragma once

#include <cmath>
#include <limits>

#include "core/exp_log.hpp"
#include "core/splat.hpp"

namespace splatkiln {

// portable_log for any number.
inline double log_of(double x) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (x >= std::numeric_limits<double>::min()) return x == kInfinity ? x : portable_log(x);
  return x >= 0 ? -kInfinity : std::numeric_limits<double>::quiet_NaN();
}

inline float opacity_of_logit(double logit) {
  return std::isnan(logit) ? std::numeric_limits<float>::quiet_NaN()
                           : static_cast<float>(1 / (1 + portable_exp(-logit)));
}

// An opacity above 1 counts as the greatest float below it. One that isn't finite gives NaN.
inline float logit_of_opacity(float opacity) {
  if (!std::isfinite(opacity)) return std::numeric_limits<float>::quiet_NaN();
  if (opacity == 1) return std::numeric_limits<float>::infinity();
  const double bounded = clamped<double>(opacity, 0, 1 - 0x1p-24);
  return static_cast<float>(log_of(bounded / (1 - bounded)));
}

inline double f_dc_of_colour(double colour) { return (colour - 0.5) / kShC0; }

// A unit quaternion from the three components that are not at index `omitted`.
inline std::array<float, 4> completed_rotation(const Double3& stored, size_t omitted) {
  std::array<float, 4> rotation{};
  double squares = 0;
  for (size_t i = 0; i < 3; ++i) {
    rotation[i < omitted ? i : i + 1] = static_cast<float>(stored[i]);
    squares += stored[i] * stored[i];
  }
  rotation[omitted] = static_cast<float>(std::sqrt(greater(0.0, 1 - squares)));
  return rotation;
}

}  // namespace splatkiln
