#pragma once

#include "collision/fills.hpp"

namespace splatkiln {

// Walk mode from `filled`'s seed, with its warnings. `floors` are those of its voxels.
void keep_walkable(Filled& filled, std::shared_ptr<const Floors> floors, const Warn& warn,
                   const ProgressShare& progress);

// The voxels in which to check the walk. Nobody gets onto the lid, and its top would double the
// floors that must be found.
WorldVoxels without_lid(const Filled& filled);

}  // namespace splatkiln
