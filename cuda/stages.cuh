// The stages of the CUDA back end, one file each.
#pragma once

#include <span>
#include <vector>

#include "core/backend.hpp"
#include "core/cells.hpp"
#include "core/density.hpp"
#include "cuda/stream.cuh"

namespace splatkiln::cuda {

// sort.cu: the order of core/morton.hpp. Takes 40 bytes of GPU memory a splat.
HostArray<uint32_t> morton_order(Stream& stream, std::span<const Splat> splats);

// pack.cu: fills in the chunks and the packed splats, given the order.
void pack_chunks(Stream& stream, std::span<const Splat> splats, CompressedSplats& compressed,
                 Progress& progress);

// The solid voxels, before cleanup, in the order in which they are found.
struct FoundCells {
  std::vector<Cells<Stream>> pieces;
  uint64_t lasting_mixed_blocks = 0;
};

struct DeviceOccupancy : Occupancy {
  VoxelGrid grid{};
  Cells<Stream> cells;
};

// rasterize.cu: the grid and its cells, before cleanup.
void rasterize_scene(Stream& stream, std::span<const Splat> splats, const VoxelOptions& options,
                     DeviceOccupancy& occupancy, Progress& progress);

// Lists of splats are stored in whole segments, and one thread takes one segment.
inline constexpr uint32_t kSegmentSplats = 32;

// Cubes of one level that are still to be decided, each with the splats that can reach it.
struct Frontier {
  int level = 0;
  DeviceArray<uint64_t> cubes;
  DeviceArray<uint32_t> splat_counts;
  DeviceArray<uint32_t> first_segment;
  DeviceArray<uint32_t> splats;
};

// descend.cu: adds the cells of these footprints, which stand for `share` of the stage's work.
void descend(Stream& stream, DeviceSpan<const Footprint> footprints, int root_level, double share,
             FoundCells& found, Progress& progress);

// leaves.cu: adds the blocks of a frontier of level 1.
void rasterize_leaves(Stream& stream, DeviceSpan<const Footprint> footprints,
                      const Frontier& leaves, FoundCells& found);

// octree.cu
void clean_up_cells(Stream& stream, Cells<Stream>& cells);
Octree encode_octree(Stream& stream, const DeviceOccupancy& occupancy);

}  // namespace splatkiln::cuda
