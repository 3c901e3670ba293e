#include "render/angles.hpp"

#include <algorithm>
#include <cmath>

namespace splatkiln::render {

double sine(double degrees) {
  double turned = std::remainder(degrees, 360);
  if (std::abs(turned) > 90) turned = std::copysign(180, turned) - turned;
  const double x = turned / kDegreesPerRadian;
  // Taylor's series, from its last term to its first.
  double series = 1;
  for (int power = 21; power > 1; power -= 2) series = 1 - series * x * x / (power * (power - 1));
  return x * series;
}

double angle_of(double y, double x) {
  const double slope = std::min(std::abs(x), std::abs(y)) / std::max(std::abs(x), std::abs(y));
  // Half of the angle has a slope below 0.42, where Taylor's series soon reaches 1e-10.
  const double half = slope / (1 + std::sqrt(1 + slope * slope));
  double series = 0;
#pragma GCC unroll 11
  for (int power = 21; power > 0; power -= 2) series = 1.0 / power - series * (half * half);
  double angle = 2 * half * series * kDegreesPerRadian;
  if (std::abs(y) > std::abs(x)) angle = 90 - angle;
  return std::copysign(x < 0 ? 180 - angle : angle, y);
}

}  // namespace splatkiln::render
