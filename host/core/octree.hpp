// Builds the file's octree from cells, level by level, with prefix sums in place of queues.
//
// The file's ("new") tree starts at the corner of the solid blocks, so its cubes are offset from
// the cells' ("old") cubes by any number of blocks. Cutting solid cubes up to fit would take time
// in proportion to their volume. Instead, each new cube has a "window": the 2 x 2 x 2 old cubes
// that it overlaps. There are three passes:
//   1. down:  split ("open") the cubes whose window is not uniform, and so might be mixed;
//   2. up:    find which of those are in fact all empty or all solid;
//   3. down:  number the children of the rest, breadth first, and write the nodes.
#pragma once

#include <utility>
#include <vector>

#include "core/cell_tree.hpp"
#include "core/voxel_grid.hpp"

namespace splatkiln {

namespace octree_steps {

// A cube of the new tree that was split. Each field has one bit per octant.
struct Split {
  uint8_t opened;  // split in turn, or at level 1 a mixed block
  uint8_t solid;
  uint8_t present;  // not empty

  [[nodiscard]] SPLATKILN_HD bool is_interior() const { return present != 0 && solid != 0xff; }
};

SPLATKILN_HD inline uint32_t rank_in(uint32_t octants, uint32_t octant) {
  return static_cast<uint32_t>(count_ones(octants & ((1U << octant) - 1)));
}

// The windows of the eight children of a cube. They overlap: along an axis the children see three
// old cubes between them, or two where the shift is a multiple of the children's size.
template <class Machine>
struct ChildWindows {
  SpanOn<Machine, const Links> tree;
  uint32_t late;        // the axes on which the first child starts in an old cube's second half
  uint32_t straddling;  // the axes on which a child overlaps two old cubes

  static ChildWindows at(SpanOn<Machine, const Links> tree, const UInt3& shift, int parent_level) {
    const uint32_t child_side = 1U << (parent_level - 1);
    ChildWindows windows{tree, 0, 0};
    for (int axis = 0; axis < 3; ++axis) {
      windows.late |= ((shift[axis] & child_side) != 0 ? 1U : 0U) << axis;
      windows.straddling |= (shift[axis] % child_side != 0 ? 1U : 0U) << axis;
    }
    return windows;
  }

  // Per axis, the old cube's index is late + octant + corner. This is a bitwise adder for all axes.
  [[nodiscard]] SPLATKILN_HD Link link(const Links& parent, uint32_t octant,
                                       uint32_t corner) const {
    const uint32_t step = corner & straddling;
    const uint32_t carry = (late & octant) | (step & (late ^ octant));
    return child_link(tree, parent.of_octant[carry], late ^ octant ^ step);
  }
};

template <class Machine>
struct SolidBlocks {
  SpanOn<Machine, const uint64_t> names;
  SpanOn<Machine, const uint64_t> masks;

  SPLATKILN_HD Box<uint32_t> operator()(size_t cell) const {
    if (masks[cell] == 0) return {};
    const Cube cube{names[cell]};
    const UInt3 first = cube.first_block();
    const uint32_t reach = (1U << cube.level()) - 1;
    return {first, {first[0] + reach, first[1] + reach, first[2] + reach}};
  }
};

template <class Machine>
struct FindRootWindow {
  SpanOn<Machine, const Links> tree;
  int old_root_level;
  int depth;
  UInt3 shift;
  SpanOn<Machine, Links> window;

  SPLATKILN_HD void operator()(size_t index) const {
    const auto corner = static_cast<uint32_t>(index);
    UInt3 block = shift;
    Link link = kFirstBranch;
    for (int axis = 0; axis < 3; ++axis) {
      block[axis] += octant_half(corner, axis) * ((1U << depth) - 1);
    }
    const Cube cube = Cube::of_block(block);
    for (int level = old_root_level; level > depth; --level) {
      link = child_link(tree, link, cube.octant_in(level));
    }
    window[0].of_octant[corner] = link;
  }
};

template <class Machine>
struct ClassifyChildren {
  ChildWindows<Machine> children;
  SpanOn<Machine, const Links> windows;
  SpanOn<Machine, Split> splits;
  SpanOn<Machine, uint32_t> opened_counts;

  SPLATKILN_HD void operator()(size_t cube) const {
    uint32_t opened = 0;
    uint32_t solid = 0;
    for (uint32_t octant = 0; octant < 8; ++octant) {
      const Link first = children.link(windows[cube], octant, 0);
      bool uniform = first < kFirstBranch;
      for (uint32_t corner = children.straddling; corner != 0 && uniform;
           corner = (corner - 1) & children.straddling) {
        uniform = children.link(windows[cube], octant, corner) == first;
      }
      opened |= (uniform ? 0U : 1U) << octant;
      solid |= (uniform && first == kSolidLink ? 1U : 0U) << octant;
    }
    splits[cube] = {static_cast<uint8_t>(opened), static_cast<uint8_t>(solid),
                    static_cast<uint8_t>(opened | solid)};
    opened_counts[cube] = static_cast<uint32_t>(count_ones(opened));
  }
};

template <class Machine>
struct EmitWindows {
  ChildWindows<Machine> children;
  SpanOn<Machine, const Links> windows;
  SpanOn<Machine, const Split> splits;
  SpanOn<Machine, const uint32_t> first_opened;
  SpanOn<Machine, Links> child_windows;

  SPLATKILN_HD void operator()(size_t cube) const {
    uint32_t next = first_opened[cube];
    for (uint32_t rest = splits[cube].opened; rest != 0; rest &= rest - 1) {
      Links window{};
      for (uint32_t corner = 0; corner < 8; ++corner) {
        window.of_octant[corner] =
            children.link(windows[cube], static_cast<uint32_t>(lowest_bit(rest)), corner);
      }
      child_windows[next++] = window;
    }
  }
};

template <class Machine>
struct EmitMixedBlocks {
  ChildWindows<Machine> children;
  SpanOn<Machine, const Links> windows;
  SpanOn<Machine, const Split> splits;
  SpanOn<Machine, const uint32_t> first_opened;
  SpanOn<Machine, const uint64_t> cell_masks;
  SpanOn<Machine, uint64_t> mixed_blocks;

  SPLATKILN_HD void operator()(size_t cube) const {
    uint32_t next = first_opened[cube];
    for (uint32_t rest = splits[cube].opened; rest != 0; rest &= rest - 1) {
      const Link block = children.link(windows[cube], static_cast<uint32_t>(lowest_bit(rest)), 0);
      mixed_blocks[next++] = cell_masks[block - kFirstBranch];
    }
  }
};

// A cube's tally is [1 if it is an interior node: 32 bits][its number of children: 32 bits]. One
// prefix sum over the tallies then both counts the interior nodes and numbers all nodes.
inline constexpr uint64_t kOneInterior = uint64_t{1} << 32;

// `child_splits` is empty at level 1, where opened children are known to be mixed blocks.
template <class Machine>
struct SettleChildren {
  SpanOn<Machine, const Split> child_splits;
  SpanOn<Machine, const uint32_t> first_opened;
  SpanOn<Machine, Split> splits;
  SpanOn<Machine, uint64_t> tallies;

  SPLATKILN_HD void operator()(size_t cube) const {
    Split split = splits[cube];
    uint32_t next = first_opened[cube];
    for (uint32_t rest = child_splits.empty() ? 0 : split.opened; rest != 0; rest &= rest - 1) {
      const Split child = child_splits[next++];
      const auto bit = static_cast<uint8_t>(1U << lowest_bit(rest));
      if (child.present == 0) split.present ^= bit;
      if (child.solid == 0xff) split.solid |= bit;
    }
    splits[cube] = split;
    tallies[cube] = split.is_interior() ? kOneInterior + count_ones(split.present) : 0;
  }
};

// The split cubes of one level, in Morton order. Empty ones may follow them.
template <class Machine>
struct Level {
  ArrayOn<Machine, Split> splits;
  ArrayOn<Machine, uint32_t> first_opened;  // in the level below
  size_t first_tally = 0;                   // among those of all levels, from the top down

  SpanOn<Machine, uint64_t> own_part(ArrayOn<Machine, uint64_t>& tallies) const {
    return tallies.span().subspan(first_tally, splits.size());
  }
};

// The root is node 0, and the children of all cubes follow it.
SPLATKILN_HD inline uint32_t first_child(uint64_t tally_before) {
  return 1 + static_cast<uint32_t>(tally_before % kOneInterior);
}

template <class Machine>
struct WriteChildren {
  bool is_root;
  SpanOn<Machine, const Split> splits;
  SpanOn<Machine, const uint32_t> first_opened;
  SpanOn<Machine, const uint64_t> tallies_before;
  SpanOn<Machine, const Split> child_splits;  // empty at level 1
  SpanOn<Machine, const uint64_t> child_tallies_before;
  SpanOn<Machine, uint32_t> nodes;

  SPLATKILN_HD void operator()(size_t cube) const {
    const Split split = splits[cube];
    if (is_root) nodes[0] = split.is_interior() ? uint32_t{split.present} << 24 | 1 : kSolidNode;
    if (!split.is_interior()) return;
    uint32_t next = first_child(tallies_before[cube]);
    for (uint32_t rest = split.present; rest != 0; rest &= rest - 1) {
      const auto octant = static_cast<uint32_t>(lowest_bit(rest));
      const uint32_t opened = first_opened[cube] + rank_in(split.opened, octant);
      if ((split.solid >> octant & 1) != 0) {
        nodes[next++] = kSolidNode;
      } else if (child_splits.empty()) {
        nodes[next++] = opened;
      } else {
        nodes[next++] = uint32_t{child_splits[opened].present} << 24 |
                        first_child(child_tallies_before[opened]);
      }
    }
  }
};

// Prefix-sums the counts of opened children, and allocates their windows. For a small level it
// allocates all eight per cube, to avoid waiting for the total: a window of zeros is an empty cube.
template <class Machine>
ArrayOn<Machine, Links> room_for_windows(Machine& machine, ArrayOn<Machine, uint32_t>& opened) {
  static_assert(kEmptyLink == 0);
  if (8 * opened.size() > machine.spare_items())
    return machine.template array<Links>(machine.exclusive_scan(opened));
  machine.scan(opened);
  return machine.template zeros<Links>(8 * opened.size());
}

// Returns the levels by number, with an empty level 0, and sets the mixed blocks.
template <class Machine>
std::vector<Level<Machine>> split_downward(Machine& machine, const Cells<Machine>& cells,
                                           int old_root_level, const UInt3& shift, Octree& octree) {
  const auto tree = build_cell_tree(machine, cells, old_root_level);
  auto windows = machine.template array<Links>(1);
  machine.for_each(
      8, FindRootWindow<Machine>{tree.span(), old_root_level, octree.depth, shift, windows.span()});

  std::vector<Level<Machine>> levels(static_cast<size_t>(octree.depth) + 1);
  for (int number = octree.depth; number >= 1; --number) {
    Level<Machine>& level = levels[number];
    const size_t count = windows.size();
    const auto children = ChildWindows<Machine>::at(tree.span(), shift, number);
    level.splits = machine.template array<Split>(count);
    level.first_opened = machine.template array<uint32_t>(count);
    machine.for_each(count, ClassifyChildren<Machine>{children, windows.span(), level.splits.span(),
                                                      level.first_opened.span()});
    if (number > 1) {
      auto child_windows = room_for_windows(machine, level.first_opened);
      machine.for_each(count,
                       EmitWindows<Machine>{children, windows.span(), level.splits.span(),
                                            level.first_opened.span(), child_windows.span()});
      windows = std::move(child_windows);
    } else {
      auto blocks = machine.template array<uint64_t>(machine.exclusive_scan(level.first_opened));
      machine.for_each(count, EmitMixedBlocks<Machine>{
                                  children, windows.span(), level.splits.span(),
                                  level.first_opened.span(), cells.masks.span(), blocks.span()});
      octree.mixed_blocks = machine.to_host(std::move(blocks));
    }
  }
  return levels;
}

// Returns each split cube's tally, from the top level down.
template <class Machine>
ArrayOn<Machine, uint64_t> settle_upward(Machine& machine, std::vector<Level<Machine>>& levels) {
  size_t count = 0;
  for (auto level = levels.rbegin(); level != levels.rend(); ++level)
    level->first_tally = std::exchange(count, count + level->splits.size());
  auto tallies = machine.template array<uint64_t>(count);
  for (size_t number = 1; number < levels.size(); ++number) {
    Level<Machine>& level = levels[number];
    machine.for_each(
        level.splits.size(),
        SettleChildren<Machine>{levels[number - 1].splits.span(), level.first_opened.span(),
                                level.splits.span(), level.own_part(tallies)});
  }
  return tallies;
}

template <class Machine>
HostArray<uint32_t> write_downward(Machine& machine, const std::vector<Level<Machine>>& levels,
                                   ArrayOn<Machine, uint64_t>& tallies_before, size_t node_count) {
  auto nodes = machine.template array<uint32_t>(node_count);
  for (size_t number = levels.size() - 1; number >= 1; --number) {
    const Level<Machine>& level = levels[number];
    const Level<Machine>& below = levels[number - 1];
    machine.for_each(
        level.splits.size(),
        WriteChildren<Machine>{number == levels.size() - 1, level.splits.span(),
                               level.first_opened.span(), level.own_part(tallies_before),
                               below.splits.span(), below.own_part(tallies_before), nodes.span()});
  }
  return machine.to_host(std::move(nodes));
}

}  // namespace octree_steps

// Sets the nodes and blocks of a tree of the given depth that starts at the block `corner`. A cube
// of `root_level` holds all cells, of which one at least has a solid voxel.
template <class Machine>
void encode_cells(Machine& machine, const Cells<Machine>& cells, int root_level,
                  const UInt3& corner, Octree& octree) {
  // One level up, the old root holds all of the new one, and every cell has a parent.
  auto levels = octree_steps::split_downward(machine, cells, root_level + 1, corner, octree);
  auto tallies = octree_steps::settle_upward(machine, levels);
  const uint64_t total = machine.exclusive_scan(tallies);
  const uint64_t node_count = 1 + total % octree_steps::kOneInterior;
  check_octree_size(node_count);
  octree.interior_nodes = static_cast<uint32_t>(total / octree_steps::kOneInterior);
  octree.nodes = octree_steps::write_downward(machine, levels, tallies, node_count);
}

// Crops to the solid blocks and encodes them. Throws LimitError if the format cannot hold them.
template <class Machine>
Octree build_octree_on(Machine& machine, const Cells<Machine>& cells, const VoxelGrid& grid) {
  Octree octree;
  octree.scene_bounds = grid.scene_bounds;
  octree.voxel_size = grid.voxel_size;
  const Box<uint32_t> solid =
      machine.reduce(cells.names.size(),
                     octree_steps::SolidBlocks<Machine>{cells.names.span(), cells.masks.span()},
                     Box<uint32_t>{}, Enclose{});
  if (solid.empty()) {
    octree.grid_bounds = grid.bounds();
    return octree;
  }
  octree.grid_bounds = grid.bounds_of(solid);
  octree.depth = octree_depth(solid);
  encode_cells(machine, cells, grid.root_level, solid.min, octree);
  return octree;
}

}  // namespace splatkiln
