#include "collision/world_voxels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "collision/spread.hpp"
#include "core/error.hpp"
#include "core/octree.hpp"
#include "cpu/thread_machine.hpp"

namespace splatkiln {
namespace {

constexpr auto kBlock = static_cast<int32_t>(kBlockSide);
constexpr int kBrickLevel = 2;  // a brick's level as a Cube

Int3 child_block(Int3 block, uint32_t octant, int child_level) {
  for (int axis = 0; axis < 3; ++axis)
    block[axis] += static_cast<int32_t>(octant_half(octant, axis)) << child_level;
  return block;
}

// Half a turn about z reverses each layer of 16 bits.
uint64_t turned_block(uint64_t mask) {
  uint64_t turned = 0;
  for (; mask != 0; mask &= mask - 1) turned |= uint64_t{1} << (lowest_bit(mask) ^ 15);
  return turned;
}

// The octree's root becomes a cube of the set's tree, so that nothing has to be cut up.
class Loader {
 public:
  // `grid` counts from the root's corner.
  Loader(const Octree& octree, const VoxelBox& grid, bool turns)
      : octree_(octree), turns_(turns), root_{{}, std::max(0, octree.depth - kBrickLevel)} {
    for (int axis = 0; axis < 3; ++axis)
      root_.corner[axis] = (std::max(0, -grid.min[axis]) + root_.side() - 1) & -root_.side();
    grid_ = moved(grid, root_.corner);
  }

  [[nodiscard]] VoxelSet run() const {
    Place top{{}, root_.level + 1};
    while (!contains(top.box(), grid_)) ++top.level;
    return {grid_, top, octree_.nodes.empty() ? Region() : around_root(top)};
  }

 private:
  [[nodiscard]] Region around_root(const Place& place) const {
    if (!contains(place.box(), root_.box())) return {};
    if (place.level == root_.level) return load(octree_.nodes[0], place);
    return branch_in(grid_, place,
                     [&](uint32_t, const Place& child) { return around_root(child); });
  }

  [[nodiscard]] std::optional<uint32_t> child_of(uint32_t word, uint32_t octant) const {
    return octree_.child(word, turns_ ? octant ^ 3 : octant);
  }

  [[nodiscard]] Region load(uint32_t word, const Place& place) const {
    if (word == kSolidNode && octree_.depth >= kBrickLevel) return Region::full();
    if (place.level == 0) {
      Brick brick;
      paint(word, std::min(octree_.depth, kBrickLevel), {}, brick);
      return leaf_in(grid_, place, brick);
    }
    return branch_in(grid_, place, [&](uint32_t octant, const Place& child) {
      const std::optional<uint32_t> below = child_of(word, octant);
      return below ? load(*below, child) : Region();
    });
  }

  void paint(uint32_t word, int level, const Int3& block, Brick& brick) const {
    if (level == 0) {
      const uint64_t mask = octree_.mask(word);
      return brick.add_block(block, turns_ ? turned_block(mask) : mask);
    }
    for (uint32_t octant = 0; octant < 8; ++octant) {
      if (const std::optional<uint32_t> below = child_of(word, octant))
        paint(*below, level - 1, child_block(block, octant, level - 1), brick);
    }
  }

  const Octree& octree_;
  bool turns_;
  Place root_;
  VoxelBox grid_;
};

// Lists the cells of a set whose grid starts at the origin, with the outside empty.
class CellLister {
 public:
  CellLister(const VoxelSet& set, const ProgressShare& progress) : set_(set), progress_(progress) {}

  Cells<cpu::ThreadMachine> run() {
    Part top{&set_.root, set_.top};
    while (top.place.level > 0 && contains(top.place.child(0).box(), set_.grid))
      top = {&top.region->child(0), top.place.child(0)};
    constexpr int kLevelsAboveTasks = 5;
    std::vector<Part> tasks;
    descend(top, top.place.level - kLevelsAboveTasks, [&](const Part& p) { tasks.push_back(p); });

    // Counting first refuses a result that is too large before it takes any memory.
    HostArray<uint64_t> starts(tasks.size());
    std::atomic<uint64_t> total = 0;
    parallel_for(tasks.size(), [&](size_t task) {
      uint64_t count = 0;
      list(tasks[task], [&](Cube, uint64_t) { ++count; });
      check_octree_size(total += starts[task] = count);
      progress_.advance(1, 2 * tasks.size());
    });
    cpu::ThreadMachine().exclusive_scan(starts);
    Cells<cpu::ThreadMachine> cells{HostArray<uint64_t>(total), HostArray<uint64_t>(total)};
    parallel_for(tasks.size(), [&](size_t task) {
      uint64_t next = starts[task];
      list(tasks[task], [&](Cube cube, uint64_t mask) {
        cells.names[next] = cube.name;
        cells.masks[next++] = mask;
      });
      progress_.advance(1, 2 * tasks.size());
    });
    return cells;
  }

 private:
  struct Part {
    const Region* region;
    Place place;
  };

  [[nodiscard]] bool is_solid(const Part& part) const {
    return part.region->is_full() && contains(set_.grid, part.place.box());
  }

  // Down to solid cubes, bricks, or `level`.
  template <class Take>
  void descend(const Part& part, int level, const Take& take) const {
    if (part.region->is_empty() || overlap(set_.grid, part.place.box()).empty()) return;
    if (part.place.level <= std::max(level, 0) || is_solid(part)) return take(part);
    keep_alive_at(part.place, progress_);
    for (uint32_t octant = 0; octant < 8; ++octant)
      descend({&part.region->child(octant), part.place.child(octant)}, level, take);
  }

  template <class Take>
  void list(const Part& task, const Take& take) const {
    descend(task, 0, [&](const Part& part) {
      const Int3& corner = part.place.corner;
      const Cube cube = Cube::of_block({static_cast<uint32_t>(corner[0] / kBlock),
                                        static_cast<uint32_t>(corner[1] / kBlock),
                                        static_cast<uint32_t>(corner[2] / kBlock)})
                            .ancestor(part.place.level + kBrickLevel);
      if (is_solid(part)) return take(cube, kFullMask);
      list_brick(part.region->is_full() ? part.place.brick_of(set_.grid) : part.region->brick(),
                 cube, take);
    });
  }

  template <class Take>
  static void list_brick(const Brick& brick, Cube cube, const Take& take) {
    for (uint32_t outer = 0; outer < 8; ++outer) {
      std::array<uint64_t, 8> masks{};
      uint64_t common = kFullMask;
      for (uint32_t inner = 0; inner < 8; ++inner)
        common &= masks[inner] = brick.block(child_block(child_block({}, outer, 1), inner, 0));
      if (common == kFullMask) take(cube.child(outer), kFullMask);
      for (uint32_t inner = 0; inner < 8 && common != kFullMask; ++inner) {
        if (masks[inner] != 0) take(cube.child(outer).child(inner), masks[inner]);
      }
    }
  }

  const VoxelSet& set_;
  ProgressShare progress_;
};

}  // namespace

Int3 WorldVoxels::voxel_at(const Double3& point) const {
  Int3 voxel = solid.grid.min;
  for (int axis = 0; axis < 3; ++axis) {
    voxel[axis] += static_cast<int32_t>(
        clamped<double>(std::floor((point[axis] - bounds.min[axis]) / voxel_size), -1,
                        solid.grid.max[axis] - solid.grid.min[axis] + 1));
  }
  return voxel;
}

Double3 WorldVoxels::centre_of(const Int3& voxel) const {
  Double3 point = bounds.min;
  for (int axis = 0; axis < 3; ++axis)
    point[axis] += (voxel[axis] - solid.grid.min[axis] + 0.5) * voxel_size;
  return point;
}

std::string WorldVoxels::point_text(const Double3& point) const {
  const int digits = std::max(0, static_cast<int>(std::ceil(-std::log10(voxel_size / 4))));
  return fmt::format("{0:.{3}f},{1:.{3}f},{2:.{3}f}", point[0], point[1], point[2], digits);
}

void WorldVoxels::crop(const VoxelBox& box) {
  const VoxelBox grid = whole_blocks(overlap(box, solid.grid));
  // The reference's order of operations, which shows in the header's last digits.
  for (int axis = 0; axis < 3; ++axis) {
    bounds.min[axis] += (grid.min[axis] - solid.grid.min[axis]) * voxel_size;
    bounds.max[axis] = bounds.min[axis] + (grid.max[axis] - grid.min[axis] + 1) * voxel_size;
  }
  solid = cropped(solid, grid);
}

WorldVoxels in_scene_grid(const Octree& octree, const Double3& padding) {
  Box<double> bounds = octree.scene_bounds;
  for (int axis = 0; axis < 3; ++axis) {
    bounds.min[axis] -= padding[axis];
    bounds.max[axis] += padding[axis];
  }
  return in_grid_of(octree, bounds);
}

WorldVoxels in_grid_of(const Octree& octree, const Box<double>& bounds) {
  const double block_size = kBlockSide * octree.voxel_size;
  const Int3 own_voxels = octree.voxels_a_side();
  WorldVoxels voxels{{}, {}, octree.scene_bounds, octree.voxel_size};
  VoxelBox grid;
  for (int axis = 0; axis < 3; ++axis) {
    const double own_first = std::round(octree.grid_bounds.min[axis] / block_size);
    // Another writer's blocks need not be aligned with the world's origin.
    double phase = octree.grid_bounds.min[axis] - own_first * block_size;
    if (std::abs(phase) < 1e-3 * block_size) phase = 0;
    // After an earlier fill, the tree may reach beyond its scene.
    const double first = std::min(own_first, std::floor((bounds.min[axis] - phase) / block_size));
    const double end = std::max(own_first + std::max(own_voxels[axis], kBlock) / double{kBlock},
                                std::ceil((bounds.max[axis] - phase) / block_size));
    if (!(end - first <= 1 << kMaxCubeLevel && end > first)) {
      throw LimitError(fmt::format("the scene and the fill's margin span over {} voxels",
                                   kBlockSide << kMaxCubeLevel));
    }
    voxels.bounds.min[axis] = first * block_size + phase;
    voxels.bounds.max[axis] = end * block_size + phase;
    grid.min[axis] = kBlock * static_cast<int32_t>(first - own_first);
    grid.max[axis] = kBlock * static_cast<int32_t>(end - own_first) - 1;
  }
  voxels.solid = Loader(octree, grid, false).run();
  return voxels;
}

WorldVoxels in_own_grid(const Octree& octree) {
  VoxelBox grid{{}, octree.voxels_a_side()};
  for (int32_t& last : grid.max) last = std::max(last, kBlock) - 1;
  return {Loader(octree, grid, false).run(), octree.grid_bounds, octree.scene_bounds,
          octree.voxel_size};
}

Octree to_octree(const WorldVoxels& voxels, const ProgressShare& progress) {
  Octree octree;
  octree.grid_bounds = voxels.bounds;
  octree.scene_bounds = voxels.scene_bounds;
  octree.voxel_size = voxels.voxel_size;
  if (voxels.solid.root.is_empty()) return octree;
  const VoxelBox& grid = voxels.solid.grid;
  Box<uint32_t> blocks{{}, {}};
  for (int axis = 0; axis < 3; ++axis)
    blocks.max[axis] = static_cast<uint32_t>((grid.max[axis] - grid.min[axis]) / kBlock);
  octree.depth = octree_depth(blocks);
  const auto cells =
      CellLister(moved_to_origin(voxels.solid, progress.part(0.2)), progress.part(0.3)).run();
  cpu::ThreadMachine machine;
  encode_cells(machine, cells, octree.depth, {}, octree);
  progress.advance(0.5);
  return octree;
}

Octree encoded_anew(const Octree& octree, bool turns) {
  WorldVoxels voxels{{}, octree.grid_bounds, octree.scene_bounds, octree.voxel_size};
  const Int3 sides = octree.voxels_a_side();
  VoxelBox grid{{}, {sides[0] - 1, sides[1] - 1, sides[2] - 1}};
  for (int axis = 0; axis < 2 && turns; ++axis) {
    grid.max[axis] = (kBlock << octree.depth) - 1;
    grid.min[axis] = grid.max[axis] + 1 - sides[axis];
    for (Box<double>* box : {&voxels.bounds, &voxels.scene_bounds})
      box->min[axis] = -std::exchange(box->max[axis], -box->min[axis]);
  }
  if (std::count(sides.begin(), sides.end(), 0) == 0)
    voxels.solid = Loader(octree, grid, turns).run();
  return to_octree(voxels);
}

}  // namespace splatkiln
