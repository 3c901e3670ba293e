// What the steps of the rasterizer hand each other:
//   rasterize.cu  makes footprints, for as much of the grid as the memory allows;
//   bins.cu       files each under the few cubes of its own size that it touches;
//   descend.cu    splits the cubes that bounds cannot decide, level by level;
//   blocks.cu     adds up the voxels of the blocks that remain.
#pragma once

#include <vector>

#include "core/cells.hpp"
#include "core/watertight.hpp"
#include "cuda/size_watch.hpp"
#include "cuda/stream.cuh"

namespace splatkiln::cuda {

struct DeviceFootprints {
  DeviceSpan<const Footprint> footprints;
  DeviceSpan<const Chains> chains;  // in the same places; empty for the standard model
};

// The at most eight cubes that a footprint is filed under: the smallest of which its box touches no
// more than two along each axis.
struct BinBox {
  int level = 0;
  UInt3 first{};            // counted in such cubes
  uint32_t straddling = 0;  // a bit for each axis on which it touches two

  SPLATKILN_HD explicit BinBox(const Footprint& splat) {
    UInt3 last{};
    uint32_t spans = 1;
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = static_cast<uint32_t>(splat.first[axis]) / kBlockSide;
      last[axis] = static_cast<uint32_t>(splat.last[axis]) / kBlockSide;
      spans |= last[axis] - first[axis];
    }
    // A level lower, the widest span would touch three cubes. A level higher, none can.
    level = highest_bit(spans);
    uint32_t steps = 0;
    for (int axis = 0; axis < 3; ++axis) steps |= (last[axis] >> level) - (first[axis] >> level);
    if (steps > 1) ++level;
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] >>= level;
      straddling |= ((last[axis] >> level) - first[axis]) << axis;
    }
  }

  [[nodiscard]] SPLATKILN_HD uint32_t cubes() const { return 1U << count_ones(straddling); }
};

// Pairs of a cube and a footprint, sorted by the cube's name. So the entries of a cube and of all
// cubes inside it lie together.
struct Bins {
  DeviceArray<uint64_t> names;
  DeviceArray<uint32_t> splats;
};

// bins.cu. `entries` is the sum of BinBox::cubes(). Empty if they would take too much of the
// memory; all footprints then start at the root.
Bins bin_footprints(Stream& stream, DeviceSpan<const Footprint> footprints, uint64_t entries,
                    int root_level);

// A cube that is still to be decided.
struct OpenCube {
  uint64_t name;
  // Its list holds the splats that are filed under it, then those that its parent handed down.
  uint32_t splats;
  uint32_t first_segment;
  uint32_t first_own_entry;
  uint32_t own_entries;
  // The entries of this cube and all inside it.
  uint32_t first_entry;
  uint32_t end_entry;
  uint32_t first_extra_piece;  // for a block
  uint32_t unused = 0;
};
// The host reads some back, and compute-sanitizer takes unwritten padding for a fault.
static_assert(std::has_unique_object_representations_v<OpenCube>);

// The open cubes of one level, or a batch of them, and their lists.
struct Frontier {
  int level = 0;
  DeviceArray<OpenCube> cubes;
  DeviceArray<uint32_t> cube_of_segment;
  DeviceArray<uint32_t> splats;
  uint32_t extra_pieces = 0;
};

// The solid voxels, before cleanup, in the order in which they are found.
struct FoundCells {
  std::vector<Cells<Stream>> parts;
  SizeWatch size;
};

// descend.cu: adds the cells of these footprints, which stand for `share` of the stage's work.
void descend(Stream& stream, const DeviceFootprints& splats, const Bins& bins, int root_level,
             double share, FoundCells& found, Progress& progress);

// blocks.cu: adds the cells of a frontier of level 0.
void rasterize_blocks(Stream& stream, const DeviceFootprints& splats, const Frontier& blocks,
                      FoundCells& found);
// The memory that it takes, beyond the frontier's.
uint64_t bytes_to_rasterize(uint64_t blocks, uint64_t extra_pieces);

}  // namespace splatkiln::cuda
