#pragma once

#include <optional>

#include "core/progress_share.hpp"
#include "core/voxel_grid.hpp"

namespace splatkiln {

struct VoxelOverlap {
  std::array<uint64_t, 2> solid;  // in each
  uint64_t in_both;
};

// None unless their voxels have the same size, and their grids lie whole blocks apart.
std::optional<VoxelOverlap> overlap_of(const Octree& a, const Octree& b,
                                       const ProgressShare& progress = {});

}  // namespace splatkiln
