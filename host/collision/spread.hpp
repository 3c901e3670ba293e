// Moves and smears of a whole set. What leaves the grid is lost, and nothing comes in from outside.
#pragma once

#include "collision/voxel_set.hpp"

namespace splatkiln {

// A box of 2 * across + 1 voxels in x and z, and 2 * up + 1 in y.
struct Reach {
  int32_t across = 0;
  int32_t up = 0;
};

VoxelSet dilated(VoxelSet set, const Reach& reach, const ProgressShare& progress = {});

// By a rectangle of 2x + 1 by 2z + 1 columns.
VoxelSet widened(const VoxelSet& set, int32_t x, int32_t z, const ProgressShare& progress = {});

// The set's voxels and all above them.
VoxelSet with_all_above(const VoxelSet& set, const ProgressShare& progress = {});

// The same set, with its grid starting at (0, 0, 0).
VoxelSet moved_to_origin(VoxelSet set, const ProgressShare& progress = {});

}  // namespace splatkiln
