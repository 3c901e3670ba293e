#include "core/voxel_grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/cube.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace splatkiln {
namespace {

// The rasterizers bin and evaluate below this level, so the root is never smaller.
constexpr int kMinRootLevel = 4;
// Farther out, a double no longer places a splat within a thousandth of a voxel.
constexpr double kFarthestBlock = 0x1p40;

int level_covering(uint32_t blocks) { return static_cast<int>(std::bit_width(blocks - 1)); }

[[noreturn]] void refuse_width(const char* subject, double blocks) {
  throw LimitError(fmt::format("{} {:.7g} voxels, and the voxel format holds {} a side", subject,
                               blocks * kBlockSide, kBlockSide << kMaxOctreeDepth));
}

Box<double> bounds_in_box(const Box<double>& scene_bounds, const std::optional<Box<double>>& box) {
  if (scene_bounds.empty()) return {{}, {}};
  if (!box) return scene_bounds;
  const Box<double> common = overlap(scene_bounds, *box);
  if (!common.empty()) return common;
  throw LimitError(phrase("{} misses the scene, which spans {:.4g},{:.4g} in the world frame",
                          setting::kVoxelBox, fmt::join(scene_bounds.min, ","),
                          fmt::join(scene_bounds.max, ",")));
}

}  // namespace

VoxelGrid VoxelGrid::around(const Box<double>& scene_bounds, const VoxelOptions& options) {
  const double voxel_size = options.size;
  VoxelGrid grid{bounds_in_box(scene_bounds, options.box), voxel_size, {}, {}, kMinRootLevel};
  const double block_size = kBlockSide * voxel_size;
  for (int axis = 0; axis < 3; ++axis) {
    const double first = std::floor(grid.scene_bounds.min[axis] / block_size);
    const double blocks = std::ceil(grid.scene_bounds.max[axis] / block_size) - first;
    if (blocks > 1 << kMaxCubeLevel) refuse_width("the scene spans", blocks);
    if (std::abs(first) > kFarthestBlock) {
      throw LimitError(
          fmt::format("the scene lies {:.3g} units from the origin, too far for such small voxels",
                      std::abs(grid.scene_bounds.min[axis])));
    }
    grid.first_block[axis] = first;
    // A flat scene on a block boundary still needs a layer of blocks.
    grid.blocks[axis] = std::max(1U, static_cast<uint32_t>(blocks));
    grid.root_level = std::max(grid.root_level, level_covering(grid.blocks[axis]));
  }
  return grid;
}

Box<double> VoxelGrid::bounds() const {
  const double block_size = kBlockSide * voxel_size;
  Box<double> box;
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] = first_block[axis] * block_size;
    box.max[axis] = (first_block[axis] + blocks[axis]) * block_size;
  }
  return box;
}

Box<double> VoxelGrid::bounds_of(const Box<uint32_t>& block_box) const {
  // The reference's order of operations, which shows in the header's last digits.
  const double block_size = kBlockSide * voxel_size;
  Box<double> box = bounds();
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] += block_box.min[axis] * block_size;
    box.max[axis] = box.min[axis] + (block_box.max[axis] - block_box.min[axis] + 1) * block_size;
  }
  return box;
}

Int3 Octree::voxels_a_side() const {
  Int3 sides{};
  for (int axis = 0; axis < 3; ++axis) {
    const double width = grid_bounds.max[axis] - grid_bounds.min[axis];
    sides[axis] = static_cast<int32_t>(kBlockSide * std::round(width / (kBlockSide * voxel_size)));
  }
  return sides;
}

int octree_depth(const Box<uint32_t>& block_box) {
  uint32_t blocks = 2;
  for (int axis = 0; axis < 3; ++axis) {
    blocks = std::max(blocks, block_box.max[axis] - block_box.min[axis] + 1);
  }
  if (level_covering(blocks) > kMaxOctreeDepth) refuse_width("the solid voxels span", blocks);
  return level_covering(blocks);
}

void check_octree_size(uint64_t nodes) {
  if (nodes <= kMaxOctreeEntries) return;
  throw LimitError(fmt::format(
      "the octree needs more than the {} nodes that the voxel format holds", kMaxOctreeEntries));
}

}  // namespace splatkiln
