// Boxes of voxels, with both corners inside.
#pragma once

#include "core/cube.hpp"

namespace splatkiln {

using VoxelBox = Box<int32_t>;

// These four take a box that is not empty.

inline VoxelBox moved(VoxelBox box, const Int3& by) {
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] += by[axis];
    box.max[axis] += by[axis];
  }
  return box;
}

inline VoxelBox grown(const VoxelBox& box, int32_t margin) {
  return {moved(box, {-margin, -margin, -margin}).min, moved(box, {margin, margin, margin}).max};
}

inline VoxelBox whole_blocks(VoxelBox box) {
  constexpr int32_t kLast = kBlockSide - 1;
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] &= ~kLast;
    box.max[axis] |= kLast;
  }
  return box;
}

// Its outermost layer: the lower and upper face along x, then y, then z.
inline VoxelBox face_of(VoxelBox box, int face) {
  const int axis = face / 2;
  box.min[axis] = box.max[axis] = face % 2 == 0 ? box.min[axis] : box.max[axis];
  return box;
}

// A grid can hold more than 2^64.
inline double voxels_in(const VoxelBox& box) {
  double count = box.empty() ? 0 : 1;
  for (int axis = 0; axis < 3; ++axis) count *= 1.0 + box.max[axis] - box.min[axis];
  return count;
}

}  // namespace splatkiln
