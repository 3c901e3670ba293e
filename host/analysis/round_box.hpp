// Boxes that a user can type again.
#pragma once

#include <string>

#include "core/portable.hpp"

namespace splatkiln {

// The double that `whole` times 10^exponent is read as.
double decimal(double whole, int exponent);
double widest_side(const Box<double>& box);

// Rounds outward to a few digits, so that the box can be typed again exactly.
Box<double> rounded_outward(Box<double> box);

// As --voxel-box takes it.
std::string box_text(const Box<double>& box);

}  // namespace splatkiln
