// Keeps far floaters from stretching the grid. A fill makes solid all that is not open, up to the
// grid's faces, so its result grows with the grid, however little lies out there.
#pragma once

#include <vector>

#include "collision/voxel_set.hpp"

namespace splatkiln {

// Boxes of whole blocks that don't meet, in which the solids can be filled one box at a time. The
// first holds the bulk of the scene, and is the whole grid unless that reaches far beyond it. The
// others hold what lies far from the bulk and may be ground. Far floaters are in none.
//
// A box that is smaller than the grid keeps `margin` voxels on each side of its solids.
std::vector<VoxelBox> scene_parts(const VoxelSet& solid, double voxel_size, const Int3& margin);

}  // namespace splatkiln
