// From splats to sorted cells, within the memory budget. If the footprints don't fit at once, the
// grid is cut into boxes whose footprints do, and the splats pass through the GPU once a box.
#include <algorithm>
#include <functional>

#include "core/footprint.hpp"
#include "cuda/rasterizer.cuh"
#include "cuda/resident_splats.cuh"
#include "cuda/stages.cuh"

namespace splatkiln::cuda {
namespace {

// Hands out a scene that is on the GPU whole, and any other in slabs. A scene of one slab is
// uploaded only once.
class SplatSlabs {
 public:
  SplatSlabs(Stream& stream, SplatView splats)
      : stream_(stream), on_host_(splats.host), resident_(resident_reader(stream, splats)) {
    if (resident_) return;
    slab_ = stream.array<Splat>(
        std::min(on_host_.size(), 1 + stream.available_bytes() / 6 / sizeof(Splat)));
  }

  void for_each(const std::function<void(const SplatReader&)>& visit) {
    if (resident_) return visit(*resident_);
    for (size_t first = 0; first < on_host_.size(); first += slab_.size()) {
      const auto slab = slab_.span().subspan(0, std::min(slab_.size(), on_host_.size() - first));
      if (std::exchange(first_in_slab_, first) != first)
        stream_.upload(slab, on_host_.subspan(first, slab.size()));
      visit({slab});
    }
  }

 private:
  Stream& stream_;
  std::span<const Splat> on_host_;
  std::optional<SplatReader> resident_;
  DeviceArray<Splat> slab_;
  size_t first_in_slab_ = SIZE_MAX;
};

struct BoundSplat {
  SplatReader splats;

  SPLATKILN_HD Box<double> operator()(size_t splat) const { return world_bounds(splats[splat]); }
};

// With at most eight entries in the bins each, these are still counted in 32 bits.
constexpr size_t kMostFootprints = size_t{1} << 28;

struct FootprintCounts {
  uint32_t footprints;
  uint32_t bin_entries;  // of those that there is room for
};

// Counts the footprints that have an effect, and keeps those that there is room for.
template <bool kIsWatertight>
struct AppendFootprint {
  FootprintMaker make_footprint;
  SplatReader splats;
  DeviceSpan<FootprintCounts> counts;
  DeviceSpan<Footprint> footprints;
  DeviceSpan<Chains> chains;

  __device__ void operator()(size_t number) const {
    const Splat splat = splats[number];
    const Footprint footprint = make_footprint(splat);
    if (!has_effect(footprint)) return;
    const uint32_t place = atomicAdd(&counts[0].footprints, 1U);
    if (place >= footprints.size()) return;
    atomicAdd(&counts[0].bin_entries, BinBox(footprint).cubes());
    footprints[place] = footprint;
    if constexpr (kIsWatertight) chains[place] = make_footprint.chains(splat);
  }
};

struct SampleBlock {
  DeviceSpan<const Footprint> footprints;
  DeviceSpan<UInt3> blocks;

  __device__ void operator()(size_t sample) const {
    const Footprint& splat = footprints[sample * footprints.size() / blocks.size()];
    for (int axis = 0; axis < 3; ++axis) {
      blocks[sample][axis] =
          static_cast<uint32_t>(splat.first[axis] + splat.last[axis]) / (2 * kBlockSide);
    }
  }
};

class BoxRasterizer {
 public:
  BoxRasterizer(Stream& stream, SplatSlabs& slabs, size_t splat_count, const VoxelGrid& grid,
                const VoxelOptions& options, Progress& progress)
      : stream_(stream),
        slabs_(slabs),
        make_footprint_(grid, options.opacity, options.model),
        root_level_(grid.root_level),
        progress_(progress),
        footprints_(stream.array<Footprint>(
            std::min({splat_count, kMostFootprints,
                      1 + stream.available_bytes() / 2 / footprint_bytes(options.model)}))),
        chains_(stream.array<Chains>(options.model == VoxelModel::kWatertight ? footprints_.size()
                                                                              : 0)) {}

  void rasterize(const Box<uint32_t>& blocks, double share, FoundCells& found) {
    const FootprintCounts counts =
        chains_.size() == 0 ? collect_footprints<false>(blocks) : collect_footprints<true>(blocks);
    if (counts.footprints <= footprints_.size()) {
      const auto footprints = footprints_.span().subspan(0, counts.footprints);
      return descend(stream_, {footprints, chains_.span()},
                     bin_footprints(stream_, footprints, counts.bin_entries, root_level_),
                     root_level_, share, found, progress_);
    }
    for (const Box<uint32_t>& half : halves_of(blocks)) rasterize(half, share / 2, found);
  }

 private:
  template <bool kIsWatertight>
  FootprintCounts collect_footprints(const Box<uint32_t>& blocks) {
    make_footprint_.clip_to(blocks);
    auto counts = stream_.zeros<FootprintCounts>(1);
    slabs_.for_each([&](const SplatReader& slab) {
      stream_.for_each(slab.size(),
                       AppendFootprint<kIsWatertight>{make_footprint_, slab, counts.span(),
                                                      footprints_.span(), chains_.span()});
    });
    return stream_.read(counts, 0);
  }

  // Cuts at the median of the footprints at hand, across the axis on which they spread most.
  // The box's own middle would do little for a scene with distant floaters.
  std::array<Box<uint32_t>, 2> halves_of(const Box<uint32_t>& blocks) {
    constexpr size_t kSamples = 256;
    auto on_device = stream_.array<UInt3>(kSamples);
    stream_.for_each(kSamples, SampleBlock{footprints_.span(), on_device.span()});
    HostArray<UInt3> samples = stream_.to_host(on_device);

    std::array<Box<uint32_t>, 2> halves{};
    uint32_t widest = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (blocks.min[axis] == blocks.max[axis]) continue;
      std::sort(samples.span().begin(), samples.span().end(),
                [axis](const UInt3& a, const UInt3& b) { return a[axis] < b[axis]; });
      const uint32_t spread = samples[kSamples * 3 / 4][axis] - samples[kSamples / 4][axis];
      if (spread < widest) continue;
      widest = spread;
      halves = {blocks, blocks};
      halves[0].max[axis] = std::min(samples[kSamples / 2][axis], blocks.max[axis] - 1);
      halves[1].min[axis] = halves[0].max[axis] + 1;
    }
    if (halves[0].empty()) {
      throw DeviceError("the splats that reach one block need more GPU memory than the job may use",
                        code::kOutOfMemory);
    }
    return halves;
  }

  Stream& stream_;
  SplatSlabs& slabs_;
  FootprintMaker make_footprint_;
  int root_level_;
  Progress& progress_;
  DeviceArray<Footprint> footprints_;
  DeviceArray<Chains> chains_;
};

Cells<Stream> sorted_cells(Stream& stream, std::vector<Cells<Stream>> parts, int root_level) {
  size_t count = 0;
  for (const Cells<Stream>& part : parts) count += part.names.size();
  Cells<Stream> cells{stream.array<uint64_t>(count), stream.array<uint64_t>(count)};
  for (; !parts.empty(); parts.pop_back()) {
    const Cells<Stream>& part = parts.back();
    count -= part.names.size();
    stream.copy(part.names, cells.names.span().subspan(count, part.names.size()));
    stream.copy(part.masks, cells.masks.span().subspan(count, part.masks.size()));
  }
  stream.sort_pairs(cells.names, cells.masks, 3 * root_level + 1);
  return cells;
}

std::vector<Cells<Stream>> find_cells(Stream& stream, SplatView splats, const VoxelOptions& options,
                                      VoxelGrid& grid, Progress& progress) {
  SplatSlabs slabs(stream, splats);
  Box<double> bounds;
  slabs.for_each([&](const SplatReader& slab) {
    bounds = stream.reduce(slab.size(), BoundSplat{slab}, bounds, Enclose{});
  });
  grid = VoxelGrid::around(bounds, options);
  FoundCells found{{}, {splats, grid, options}};
  BoxRasterizer(stream, slabs, splats.size(), grid, options, progress)
      .rasterize(grid.all_blocks(), 1, found);
  return std::move(found.parts);
}

}  // namespace

void rasterize_scene(Stream& stream, SplatView splats, const VoxelOptions& options,
                     DeviceOccupancy& occupancy, Progress& progress) {
  std::vector<Cells<Stream>> parts = find_cells(stream, splats, options, occupancy.grid, progress);
  occupancy.cells = sorted_cells(stream, std::move(parts), occupancy.grid.root_level);
}

}  // namespace splatkiln::cuda
