// Many small questions about one VoxelSet, at places near each other.
#pragma once

#include "collision/columns.hpp"

namespace splatkiln {

// Remembers the bricks that it met last. Each thread needs its own.
class SetReader {
 public:
  explicit SetReader(const VoxelSet& set) : set_(set) {}

  // Whether no voxel of the set lies at these heights. Any column may be asked for.
  bool is_free(int32_t x, int32_t z, const Run& heights) {
    const VoxelBox& grid = set_.grid;
    if (x < grid.min[0] || x > grid.max[0] || z < grid.min[2] || z > grid.max[2]) return true;
    const int32_t bottom = std::max(heights.bottom, grid.min[1]);
    // From the top down, since most callers look for the ground just below their top.
    for (int32_t end = std::min(heights.top, grid.max[1] + 1); end > bottom;) {
      const Int3 corner{x & -kSide, (end - 1) & -kSide, z & -kSide};
      const Brick& brick = brick_from(corner);
      for (; end > std::max(bottom, corner[1]); --end) {
        if (brick.has({x - corner[0], end - 1 - corner[1], z - corner[2]})) return false;
      }
    }
    return true;
  }

 private:
  static constexpr int32_t kSide = Brick::kSide;

  struct Known {
    Int3 corner;
    const Brick* brick = nullptr;
  };

  const Brick& brick_from(const Int3& corner) {
    Known& known = known_[(corner[0] >> 4 & 3) | (corner[1] >> 2 & 12) | (corner[2] & 48)];
    if (known.brick != nullptr && known.corner[0] == corner[0] && known.corner[1] == corner[1] &&
        known.corner[2] == corner[2]) {
      return *known.brick;
    }
    const Region* region = &set_.root;
    for (int level = set_.top.level - 1; level >= 0; --level) {
      uint32_t octant = 0;
      for (int axis = 0; axis < 3; ++axis)
        octant |= ((corner[axis] - set_.top.corner[axis]) / kSide >> level & 1U) << axis;
      region = &region->child(octant);
    }
    known = {corner, &region->brick()};
    return *known.brick;
  }

  const VoxelSet& set_;
  std::array<Known, 64> known_{};
};

}  // namespace splatkiln
