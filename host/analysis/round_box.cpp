#include "analysis/round_box.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace splatkiln {

double decimal(double whole, int exponent) {
  return std::stod(fmt::format("{:.0f}e{}", whole, exponent));
}

double widest_side(const Box<double>& box) {
  return std::max({box.max[0] - box.min[0], box.max[1] - box.min[1], box.max[2] - box.min[2]});
}

Box<double> rounded_outward(Box<double> box) {
  const int exponent =
      static_cast<int>(std::floor(std::log10(std::max(widest_side(box), 1e-30)))) - 2;
  const double step = decimal(1, exponent);
  for (int axis = 0; axis < 3; ++axis) {
    const double first = std::floor(box.min[axis] / step);
    box.min[axis] = decimal(first, exponent);
    box.max[axis] = decimal(std::max(first + 1, std::ceil(box.max[axis] / step)), exponent);
  }
  return box;
}

std::string box_text(const Box<double>& box) {
  return fmt::format("{},{}", fmt::join(box.min, ","), fmt::join(box.max, ","));
}

}  // namespace splatkiln
