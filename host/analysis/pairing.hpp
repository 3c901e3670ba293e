#pragma once

#include <vector>

#include "analysis/splat_differences.hpp"

namespace splatkiln {

// Finds which splat of `a` became which of `b`, whatever their orders. Each is in one pair at most.
// A splat that is near no other, in position or in appearance, stays unpaired.
// `visited_nodes` gets the number of tree nodes that the searches visited, a measure of their work.
std::vector<SplatPair> pair_splats(std::span<const Splat> a, std::span<const Splat> b,
                                   const ProgressShare& progress = {},
                                   size_t* visited_nodes = nullptr);

}  // namespace splatkiln
