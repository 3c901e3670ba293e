#pragma once

#include "collision/floors.hpp"

namespace splatkiln {

// Voxels that are solid but for the space that a walker on this area passes through, with all its
// headroom, inside a shell. Where the walker overhangs a hole or an edge, a floor is laid.
WorldVoxels walk_space(const Floors& floors, Floors::Id area, const ProgressShare& progress = {});

}  // namespace splatkiln
