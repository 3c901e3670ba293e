// The stages of the CUDA back end. Splats that are not on the GPU pass through it in slabs.
#pragma once

#include <optional>
#include <span>

#include "core/backend.hpp"
#include "core/cells.hpp"
#include "core/morton.hpp"
#include "cuda/splat_reader.cuh"
#include "cuda/stream.cuh"

namespace splatkiln::cuda {

// A sort takes this much GPU memory a splat, CUB's scratch included.
inline constexpr size_t kSortBytesPerSplat = 48;

// sort.cu: puts `order`, which names some of the splats, into the order of core/morton.hpp. A
// `frame` stands in for their bounds in the first round, where they are a piece of a longer list.
void sort_at_once(Stream& stream, const Splat* splats, std::span<uint32_t> order,
                  const std::optional<MortonFrame>& frame);
// The same for points on the GPU: from each place to a point.
DeviceArray<uint32_t> morton_places(Stream& stream, DeviceSpan<const Float3> positions,
                                    const std::optional<MortonFrame>& frame);
DeviceArray<uint32_t> morton_order(Stream& stream, const SplatReader& splats);

// sort_slabs.cu: the order of any number of splats, within the memory budget.
HostArray<uint32_t> morton_order(Stream& stream, std::span<const Splat> splats);

// kd_sort.cu: the order of core/kd_split.hpp. A scene beyond the budget is ordered on the host.
HostArray<uint32_t> kd_order(Stream& stream, std::span<const Splat> splats);
DeviceArray<uint32_t> kd_order(Stream& stream, const SplatReader& splats);

// pack.cu: see Backend::pack.
HostArray<ChunkRanges> pack_chunks(Stream& stream, SplatView splats, const Ordering& order,
                                   const PackedSink& sink, Progress& progress);

// palette.cu: a scene whose harmonics are on the host, and beyond the budget, is clustered there.
Palette make_palette(Stream& stream, const PaletteInput& input, const PaletteOptions& options,
                     Progress& progress);

// merge_groups.cu: see Backend::merge_groups. A scene beyond the budget is merged on the host.
MergedGroups merge_groups(Stream& stream, HostArray<SplatGroup> groups, const MergeTask& task);

struct DeviceOccupancy : Occupancy {
  VoxelGrid grid{};
  Cells<Stream> cells;
};

// rasterize.cu: the grid and its cells, before cleanup.
void rasterize_scene(Stream& stream, SplatView splats, const VoxelOptions& options,
                     DeviceOccupancy& occupancy, Progress& progress);

// octree.cu
void clean_up_cells(Stream& stream, Cells<Stream>& cells);
Octree encode_octree(Stream& stream, const DeviceOccupancy& occupancy);

}  // namespace splatkiln::cuda
