// Clears each solid voxel with no solid face neighbour, and fills each empty voxel with six. All
// voxels are tested against the state before the pass. Only mixed blocks can change.
#pragma once

#include <utility>

#include "core/cells.hpp"

namespace splatkiln {

// One of a voxel's six face neighbours, as operations on block masks.
struct Face {
  int axis;
  bool upward;

  SPLATKILN_HD static Face numbered(int number) { return {number / 2, number % 2 == 1}; }

  [[nodiscard]] SPLATKILN_HD int stride() const { return 1 << 2 * axis; }

  // The voxels whose neighbour lies in the next block.
  [[nodiscard]] SPLATKILN_HD uint64_t border() const {
    const uint64_t lowest = axis == 0   ? 0x1111111111111111U
                            : axis == 1 ? 0x000f000f000f000fU
                                        : 0x000000000000ffffU;
    return upward ? lowest << 3 * stride() : lowest;
  }

  // The voxels whose neighbour is solid in the same block.
  [[nodiscard]] SPLATKILN_HD uint64_t solid_within(uint64_t mask) const {
    return (upward ? mask >> stride() : mask << stride()) & ~border();
  }

  // The voxels whose neighbour is solid in the next block.
  [[nodiscard]] SPLATKILN_HD uint64_t solid_across(uint64_t next_mask) const {
    return (upward ? next_mask << 3 * stride() : next_mask >> 3 * stride()) & border();
  }
};

// The voxels that differ from all of their neighbours inside the block.
SPLATKILN_HD inline uint64_t lone_within_block(uint64_t mask) {
  uint64_t lone = kFullMask;
  for (int number = 0; number < 6; ++number) {
    const Face face = Face::numbered(number);
    lone &= (face.solid_within(mask) ^ mask) | face.border();
  }
  return lone;
}

// Whether a block is still mixed after cleanup, whatever its neighbours are, and so needs a node.
// Counting these lets a rasterizer stop as soon as the result cannot fit the format.
SPLATKILN_HD inline bool stays_mixed(uint64_t mask) {
  const uint64_t settled = ~lone_within_block(mask);
  return (settled & mask) != 0 && (settled & ~mask) != 0;
}

template <class Machine>
struct CleanBlock {
  SpanOn<Machine, const uint64_t> names;
  SpanOn<Machine, const uint64_t> masks;
  SpanOn<Machine, uint64_t> cleaned;

  [[nodiscard]] SPLATKILN_HD uint64_t next_mask(size_t cell, Face face) const {
    UInt3 block = Cube{names[cell]}.first_block();
    for (int axis = 0; axis < 3; ++axis) {
      if (axis != face.axis) continue;
      if (!face.upward && block[axis] == 0) return 0;
      block[axis] = face.upward ? block[axis] + 1 : block[axis] - 1;
    }
    const size_t next = cell_holding(names, Cube::of_block(block), cell);
    return next < names.size() ? masks[next] : 0;
  }

  SPLATKILN_HD void operator()(size_t cell) const {
    const uint64_t mask = masks[cell];
    uint64_t lone = lone_within_block(mask);
    for (int number = 0; number < 6 && lone != 0; ++number) {
      const Face face = Face::numbered(number);
      if ((lone & face.border()) == 0) continue;
      lone &= (face.solid_across(next_mask(cell, face)) ^ mask) | ~face.border();
    }
    cleaned[cell] = mask ^ lone;
  }
};

template <class Machine>
void clean_up(Machine& machine, Cells<Machine>& cells) {
  auto cleaned = machine.template array<uint64_t>(cells.masks.size());
  machine.for_each(cleaned.size(),
                   CleanBlock<Machine>{cells.names.span(), cells.masks.span(), cleaned.span()});
  cells.masks = std::move(cleaned);
}

}  // namespace splatkiln
