#include "analysis/voxel_overlap.hpp"

#include <bit>
#include <cmath>

namespace splatkiln {
namespace {

// Cubes of 128 voxels a side: neither too many to report, nor long in the counting.
constexpr int kReportingLevel = 5;

// A node of a tree. Its place and size are in blocks.
struct Part {
  const Octree* tree;
  uint32_t word;
  std::array<int64_t, 3> corner;
  int level;

  [[nodiscard]] int64_t side() const { return int64_t{1} << level; }
  [[nodiscard]] bool is_leaf() const { return word == kSolidNode || level == 0; }
};

uint64_t voxels_in_both(const Part& a, const Part& b, const ProgressShare& progress) {
  uint64_t blocks = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t length = lesser(a.corner[axis] + a.side(), b.corner[axis] + b.side()) -
                           greater(a.corner[axis], b.corner[axis]);
    if (length <= 0) return 0;
    blocks *= static_cast<uint64_t>(length);
  }
  if (a.is_leaf() && b.is_leaf())
    return blocks *
           static_cast<uint64_t>(std::popcount(a.tree->mask(a.word) & b.tree->mask(b.word)));
  if (a.is_leaf() || (!b.is_leaf() && a.level < b.level)) return voxels_in_both(b, a, progress);
  if (a.level == kReportingLevel) progress.keep_alive();
  uint64_t voxels = 0;
  for (uint32_t octant = 0; octant < 8; ++octant) {
    const std::optional<uint32_t> word = a.tree->child(a.word, octant);
    if (!word) continue;
    Part child{a.tree, *word, a.corner, a.level - 1};
    for (int axis = 0; axis < 3; ++axis)
      child.corner[axis] += octant_half(octant, axis) * child.side();
    voxels += voxels_in_both(child, b, progress);
  }
  return voxels;
}

uint64_t solid_voxels(const Octree& tree, const ProgressShare& progress) {
  if (tree.nodes.empty()) return 0;
  const uint64_t voxels = voxels_in_both({&tree, tree.nodes[0], {}, tree.depth},
                                         {&tree, kSolidNode, {}, tree.depth}, progress);
  progress.advance(1);
  return voxels;
}

}  // namespace

std::optional<VoxelOverlap> overlap_of(const Octree& a, const Octree& b,
                                       const ProgressShare& progress) {
  if (a.voxel_size != b.voxel_size) return std::nullopt;
  VoxelOverlap overlap{{solid_voxels(a, progress.part(0.2)), solid_voxels(b, progress.part(0.2))},
                       0};
  if (a.nodes.empty() || b.nodes.empty()) return overlap;
  Part root{&b, b.nodes[0], {}, b.depth};
  for (int axis = 0; axis < 3; ++axis) {
    const double apart =
        (b.grid_bounds.min[axis] - a.grid_bounds.min[axis]) / (kBlockSide * a.voxel_size);
    if (std::abs(apart - std::round(apart)) > 0.01) return std::nullopt;
    root.corner[axis] = std::llround(clamped(apart, -1e15, 1e15));
  }
  overlap.in_both = voxels_in_both({&a, a.nodes[0], {}, a.depth}, root, progress);
  progress.advance(0.6);
  return overlap;
}

}  // namespace splatkiln
