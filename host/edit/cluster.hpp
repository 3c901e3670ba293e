#pragma once

#include "core/voxel_grid.hpp"

namespace splatkiln {

// Clears all voxels but those that are connected by faces with the solid voxel nearest to `seed`,
// which is in the world frame. There must be one. Returns whether any block became empty.
bool keep_cluster(HostCells& cells, const Double3& seed);

}  // namespace splatkiln
