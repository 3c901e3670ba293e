#include "edit/voxel_filters.hpp"

#include <algorithm>
#include <cmath>

#include "core/cell_tree.hpp"
#include "core/encodings.hpp"
#include "core/footprint.hpp"
#include "cpu/splat_bins.hpp"
#include "cpu/thread_machine.hpp"
#include "edit/cluster.hpp"

namespace splatkiln {
namespace {

constexpr double kSmallestClusterVoxel = 0.01;
constexpr double kMostClusterVoxels = 4096;
// A splat larger than a voxel must hit the cluster in this share of its box.
constexpr double kLeastClusterShare = 0.1;

struct SolidTree {
  explicit SolidTree(HostCells solid)
      : grid(solid.grid), cells{std::move(solid.names), std::move(solid.masks)} {
    cpu::ThreadMachine machine;
    nodes = build_cell_tree(machine, cells, root_level());
  }

  // One level up, every cell has a parent.
  [[nodiscard]] int root_level() const { return grid.root_level + 1; }

  [[nodiscard]] uint64_t mask_of(Link block) const {
    return block == kEmptyLink   ? 0
           : block == kSolidLink ? kFullMask
                                 : cells.masks[block - kFirstBranch];
  }

  // `place` is in voxels.
  [[nodiscard]] bool is_solid(const Double3& place) const {
    UInt3 block{};
    uint32_t bit = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (!(place[axis] >= 0 && place[axis] < grid.blocks[axis] * kBlockSide)) return false;
      const auto voxel = static_cast<uint32_t>(place[axis]);
      block[axis] = voxel / kBlockSide;
      bit |= voxel % kBlockSide << 2 * axis;
    }
    const Cube cube = Cube::of_block(block);
    Link link = kFirstBranch;
    for (int level = root_level(); level > 0; --level)
      link = child_link(nodes, link, cube.octant_in(level));
    return (mask_of(link) >> bit & 1) != 0;
  }

  VoxelGrid grid;
  Cells<cpu::ThreadMachine> cells;
  HostArray<Links> nodes;
};

// Counts a splat's hits: the solid voxels, in the blocks that its box overlaps, at whose centres it
// gives enough. All lengths are in voxels. Bounds settle most of a giant splat's cubes at once.
class HitSearch {
 public:
  HitSearch(const SolidTree& tree, const Splat& splat, const Double3& centre,
            const VoxelFilter& filter)
      : tree_(tree), centre_(centre) {
    const WorldGaussian gaussian = world_gaussian(splat);
    const double size = tree.grid.voxel_size;
    double box_voxels = 1;
    bool is_large = false;
    for (int i = 0; i < 3; ++i) {
      const double extent = static_cast<float>(gaussian.half_extent[i]) / size;
      reach_.min[i] = std::floor((centre[i] - extent) / kBlockSide) * kBlockSide;
      reach_.max[i] = (std::floor((centre[i] + extent) / kBlockSide) + 1) * kBlockSide;
      box_voxels *= 2 * extent;
      is_large |= extent > 1;
      for (int axis = 0; axis < 3; ++axis)
        axes_[i][axis] = gaussian.axes[i][axis] / sigma_in_voxels(gaussian.sigma[i], 1 / size);
    }
    if (filter.wants_cluster && is_large)
      missing_ = std::max(1.0, std::ceil(kLeastClusterShare * box_voxels));
    const double opacity = 1 / (1 + portable_exp(-splat.opacity_logit));
    if (filter.least_share > 0) farthest_square_ = 2 * log_of(opacity / filter.least_share);
  }

  bool finds_enough() {
    visit(kFirstBranch, {}, tree_.root_level());
    return missing_ <= 0;
  }

 private:
  // The least and greatest squared distance, in sigmas, of the centres of a cube's voxels.
  [[nodiscard]] std::pair<double, double> squares_in(const Double3& corner, double side) const {
    std::pair<double, double> squares{0, 0};
    for (const Double3& axis : axes_) {
      double middle = 0;
      double radius = 0;
      for (size_t i = 0; i < 3; ++i) {
        middle += axis[i] * (corner[i] + side / 2 - centre_[i]);
        radius += std::abs(axis[i]) * (side - 1) / 2;
      }
      const double nearest = std::max(std::abs(middle) - radius, 0.0);
      squares.first += nearest * nearest;
      squares.second += (std::abs(middle) + radius) * (std::abs(middle) + radius);
    }
    return squares;
  }

  void visit(Link link, const Double3& corner, int level) {
    if (link == kEmptyLink || missing_ <= 0) return;
    const double side = kBlockSide << level;
    double voxels_in_reach = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      voxels_in_reach *= std::max(0.0, std::min(corner[axis] + side, reach_.max[axis]) -
                                           std::max(corner[axis], reach_.min[axis]));
    }
    if (voxels_in_reach == 0) return;
    const auto [nearest, farthest] = squares_in(corner, side);
    if (nearest > farthest_square_) return;
    if (link == kSolidLink && farthest <= farthest_square_) {
      missing_ -= voxels_in_reach;
    } else if (level == 0) {
      visit_block(tree_.mask_of(link), corner);
    } else {
      for (uint32_t octant = 0; octant < 8; ++octant) {
        Double3 child = corner;
        for (int axis = 0; axis < 3; ++axis) child[axis] += octant_half(octant, axis) * side / 2;
        visit(child_link(tree_.nodes, link, octant), child, level - 1);
      }
    }
  }

  void visit_block(uint64_t mask, const Double3& corner) {
    for (; mask != 0 && missing_ > 0; mask &= mask - 1) {
      const int bit = lowest_bit(mask);
      const Double3 voxel{corner[0] + (bit & 3), corner[1] + (bit >> 2 & 3),
                          corner[2] + (bit >> 4)};
      if (squares_in(voxel, 1).first <= farthest_square_) --missing_;
    }
  }

  const SolidTree& tree_;
  Double3 centre_;
  Box<double> reach_;
  std::array<Double3, 3> axes_{};
  double farthest_square_ = std::numeric_limits<double>::infinity();
  double missing_ = 1;
};

}  // namespace

VoxelOptions voxel_options_for(const VoxelFilter& filter, std::span<const Splat> splats,
                               const Double3& seed) {
  VoxelOptions options{filter.size, filter.opacity};
  options.cleans_up = false;
  if (!filter.wants_cluster) return options;

  options.size = std::max(filter.size, kSmallestClusterVoxel);
  const double block = kBlockSide * options.size;
  const double longest = kMostClusterVoxels * options.size;
  Box<double> box = cpu::scene_bounds(splats);
  for (size_t axis = 0; axis < 3; ++axis) {
    const double low = std::floor(box.min[axis] / block) * block;
    const double high = std::ceil(box.max[axis] / block) * block;
    if (high - low <= longest) continue;
    box.min[axis] = clamped(seed[axis] - longest / 2, low, high - longest);
    box.max[axis] = box.min[axis] + longest;
  }
  options.box = box;
  return options;
}

HostArray<uint32_t> splats_passing(const VoxelFilter& filter, std::span<const Splat> splats,
                                   const Double3& seed, HostCells cells) {
  if (cells.names.empty()) return {};
  if (filter.wants_cluster && !keep_cluster(cells, seed)) return numbers_below(splats.size());
  const SolidTree tree(std::move(cells));
  const Double3 origin = tree.grid.bounds().min;
  return numbers_where(splats.size(), [&](size_t i) {
    Double3 centre = world_position(splats[i]);
    for (size_t axis = 0; axis < 3; ++axis)
      centre[axis] = (centre[axis] - origin[axis]) / tree.grid.voxel_size;
    return tree.is_solid(centre) || HitSearch(tree, splats[i], centre, filter).finds_enough();
  });
}

}  // namespace splatkiln
