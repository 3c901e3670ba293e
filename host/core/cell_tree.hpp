// An octree with eight direct links per node, for fast lookup in sorted cells. Built in two passes.
#pragma once

#include "core/cells.hpp"

namespace splatkiln {

// What a cube holds: nothing, only solid voxels, or a mix. For a mix, link - kFirstBranch is the
// index of a tree node, or at level 0 the index of the mixed block's cell.
using Link = uint32_t;
inline constexpr Link kEmptyLink = 0;
inline constexpr Link kSolidLink = 1;
inline constexpr Link kFirstBranch = 2;  // also the root

struct alignas(16) Links {
  std::array<Link, 8> of_octant;
};

template <class Nodes>
SPLATKILN_HD Link child_link(const Nodes& nodes, Link parent, uint32_t octant) {
  return parent < kFirstBranch ? parent : nodes[parent - kFirstBranch].of_octant[octant];
}

// Each node is built ("owned") by the first cell inside it. So a cell owns its ancestors below the
// lowest one that it shares with the previous cell. This returns the level of that shared ancestor.
template <class Names>
SPLATKILN_HD int shared_level(const Names& names, size_t cell, int root_level) {
  return cell == 0 ? root_level + 1 : common_level(Cube{names[cell - 1]}, Cube{names[cell]});
}

template <class Machine>
struct CountOwnedNodes {
  SpanOn<Machine, const uint64_t> names;
  int root_level;
  SpanOn<Machine, uint32_t> counts;

  SPLATKILN_HD void operator()(size_t cell) const {
    counts[cell] = static_cast<uint32_t>(shared_level(names, cell, root_level) - 1 -
                                         Cube{names[cell]}.level());
  }
};

template <class Machine>
struct LinkOwnedNodes {
  SpanOn<Machine, const uint64_t> names;
  SpanOn<Machine, const uint64_t> masks;
  SpanOn<Machine, const uint32_t> first_owned;
  int root_level;
  SpanOn<Machine, Links> nodes;

  [[nodiscard]] SPLATKILN_HD uint32_t node_of(size_t owner, int level) const {
    return first_owned[owner] +
           static_cast<uint32_t>(shared_level(names, owner, root_level) - 1 - level);
  }

  SPLATKILN_HD void operator()(size_t cell) const {
    const Cube cube{names[cell]};
    const int shared = shared_level(names, cell, root_level);
    Link link = masks[cell] == 0           ? kEmptyLink
                : masks[cell] == kFullMask ? kSolidLink
                                           : kFirstBranch + static_cast<Link>(cell);
    for (int level = cube.level() + 1; level < shared; ++level) {
      const uint32_t node = node_of(cell, level);
      nodes[node].of_octant[cube.octant_in(level)] = link;
      link = kFirstBranch + node;
    }
    if (cell == 0) return;
    const size_t owner = lower_bound_near(names, cube.ancestor(shared).first_name(), cell);
    nodes[node_of(owner, shared)].of_octant[cube.octant_in(shared)] = link;
  }
};

// `cells` must not be empty, and each must be smaller than the root.
template <class Machine>
ArrayOn<Machine, Links> build_cell_tree(Machine& machine, const Cells<Machine>& cells,
                                        int root_level) {
  const size_t count = cells.names.size();
  auto first_owned = machine.template array<uint32_t>(count);
  machine.for_each(count,
                   CountOwnedNodes<Machine>{cells.names.span(), root_level, first_owned.span()});
  auto nodes = machine.template zeros<Links>(machine.exclusive_scan(first_owned));
  machine.for_each(count, LinkOwnedNodes<Machine>{cells.names.span(), cells.masks.span(),
                                                  first_owned.span(), root_level, nodes.span()});
  return nodes;
}

}  // namespace splatkiln
