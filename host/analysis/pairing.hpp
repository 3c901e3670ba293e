#pragma once

#include <vector>

#include "analysis/splat_differences.hpp"

namespace splatkiln {

// Finds which splat of `a` became which of `b`, whatever their orders. Each is in one pair at most.
// A splat that is near no other, in position or in appearance, stays unpaired.
std::vector<SplatPair> pair_splats(std::span<const Splat> a, std::span<const Splat> b);

}  // namespace splatkiln
