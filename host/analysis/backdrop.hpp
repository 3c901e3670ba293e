#pragma once

#include <span>

#include "core/splat.hpp"

namespace splatkiln {

// Whether the splats outside `box` are a sky or distant scenery, and not just floaters. They are
// if they hide a good part of all directions from the box's middle.
bool has_backdrop(std::span<const Splat> splats, const Box<double>& box);

}  // namespace splatkiln
