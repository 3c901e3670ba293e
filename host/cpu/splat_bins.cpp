#include "cpu/splat_bins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/error.hpp"
#include "core/footprint.hpp"
#include "core/text.hpp"
#include "cpu/morton_sort.hpp"
#include "cpu/radix_sort.hpp"

namespace splatkiln::cpu {
namespace {

constexpr size_t kPiece = 1024;
constexpr size_t kFootprintsAhead = 8;
constexpr uint32_t kBinSide = kBlockSide << kBinLevel;

// Measured on flat.ply: a footprint, its entries in the bins, and their copies while sorting.
constexpr uint64_t kBytesPerSplat = 140;

// A cheap bound on half the splat's box, which spares nearly all splats the exact one.
double rough_reach(const Splat& splat) {
  const float log_scale = std::max({splat.log_scale[0], splat.log_scale[1], splat.log_scale[2]});
  // 3 sigma along three axes reaches at most 3 sqrt(3) < 2^3 times the largest sigma; the
  // conversion to int may lower the exponent by one more.
  const int exponent = static_cast<int>(clamped(log_scale * kLog2E, -100.0, 300.0)) + 4;
  return bits_as<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// Whether the centre is inside `bounds` by more than `depth`, which may be negative.
bool lies_inside(const Splat& splat, const Box<double>& bounds, double depth) {
  const Double3 centre = world_position(splat);
  bool inside = true;
  for (int axis = 0; axis < 3; ++axis) {
    inside &= centre[axis] - depth > bounds.min[axis] && centre[axis] + depth < bounds.max[axis];
  }
  return inside;
}

// All splats but those that surely don't reach a grid that --voxel-box has clipped.
HostArray<uint32_t> splats_in_reach(std::span<const Splat> splats, const VoxelGrid& grid,
                                    const VoxelOptions& options) {
  if (!options.box) return numbers_below(splats.size());
  const Box<double> bounds = grid.bounds();
  const double margin = (options.opacity == 0 ? kReferenceTile + 1 : 1) * grid.voxel_size;
  return numbers_where(splats.size(), [&](size_t i) {
    return lies_inside(splats[i], bounds, -(rough_reach(splats[i]) + margin));
  });
}

Box<uint32_t> bins_touched(const Footprint& splat) {
  Box<uint32_t> bins;
  for (int axis = 0; axis < 3; ++axis) {
    bins.min[axis] = static_cast<uint32_t>(splat.first[axis]) / kBinSide;
    bins.max[axis] = static_cast<uint32_t>(splat.last[axis]) / kBinSide;
  }
  return bins;
}

bool is_small(const Box<uint32_t>& bins) {
  return bins.max[0] - bins.min[0] < 2 && bins.max[1] - bins.min[1] < 2 &&
         bins.max[2] - bins.min[2] < 2;
}

struct PieceBins {
  std::vector<uint32_t> large;
  std::vector<BinnedSplat> binned;

  void add(const Footprint& footprint, uint32_t splat) {
    const Box<uint32_t> bins = bins_touched(footprint);
    if (!is_small(bins)) return large.push_back(splat);
    for (uint32_t z = bins.min[2]; z <= bins.max[2]; ++z) {
      for (uint32_t y = bins.min[1]; y <= bins.max[1]; ++y) {
        for (uint32_t x = bins.min[0]; x <= bins.max[0]; ++x) {
          binned.push_back({morton_code({x, y, z}), splat});
        }
      }
    }
  }
};

}  // namespace

Box<double> scene_bounds(std::span<const Splat> splats) {
  // Each thread's bounds only grow, so soon nearly every splat is surely inside them.
  std::vector<Box<double>> of_thread(thread_count());
  parallel_pieces(splats.size(), kPiece, [&](size_t begin, size_t end) {
    Box<double> bounds = of_thread[thread_index()];
    for (const Splat& splat : splats.subspan(begin, end - begin)) {
      if (lies_inside(splat, bounds, rough_reach(splat))) continue;
      bounds = Enclose()(bounds, world_bounds(splat));
    }
    of_thread[thread_index()] = bounds;
  });
  return std::accumulate(of_thread.begin(), of_thread.end(), Box<double>{}, Enclose());
}

SplatBins bin_splats(std::span<const Splat> splats, const VoxelGrid& grid,
                     const VoxelOptions& options) {
  HostArray<uint32_t> order = splats_in_reach(splats, grid, options);
  const uint64_t candidates = order.size();
  if (candidates * kBytesPerSplat > options.memory_bytes) {
    throw LimitError(fmt::format("its {} splats need {} more of memory, and {} are left",
                                 candidates, size_text(candidates * kBytesPerSplat),
                                 size_text(options.memory_bytes)));
  }
  // The descent reads a footprint at several levels, so those of one cube should lie together.
  sort_by_morton_code(splats, order.span());
  SplatBins bins{
      HostArray<Footprint>(candidates), {}, {}, options.memory_bytes - candidates * kBytesPerSplat};
  const FootprintMaker make_footprint(grid, options.opacity);
  std::vector<PieceBins> pieces(ceil_div(candidates, kPiece));
  // Pieces take their places as they finish. No sum depends on the footprints' order.
  std::atomic<size_t> kept = 0;
  parallel_pieces(candidates, kPiece, [&](size_t begin, size_t end) {
    HostArray<Footprint> footprints(end - begin);
    size_t count = 0;
    for (size_t i = begin; i < end; ++i) {
      fetch_early(&splats[order[std::min(i + kFootprintsAhead, end - 1)]]);
      footprints[count] = make_footprint(splats[order[i]]);
      count += has_effect(footprints[count]) ? 1 : 0;
    }
    const size_t first = kept.fetch_add(count);
    std::copy_n(footprints.data(), count, bins.footprints.data() + first);
    PieceBins piece;
    piece.binned.reserve(2 * count);
    for (size_t i = 0; i < count; ++i) piece.add(footprints[i], static_cast<uint32_t>(first + i));
    pieces[begin / kPiece] = std::move(piece);
  });

  order = {};
  std::vector<size_t> starts{0};
  for (const PieceBins& piece : pieces) {
    bins.large.insert(bins.large.end(), piece.large.begin(), piece.large.end());
    starts.push_back(starts.back() + piece.binned.size());
  }
  bins.binned = HostArray<BinnedSplat>(starts.back());
  parallel_for(pieces.size(), [&](size_t piece) {
    const std::vector<BinnedSplat> binned = std::move(pieces[piece].binned);
    std::copy(binned.begin(), binned.end(), bins.binned.data() + starts[piece]);
  });

  HostArray<BinnedSplat> spare(starts.back());
  const auto sorted =
      radix_sort(bins.binned.span(), spare.span(), 3 * (grid.root_level - kBinLevel),
                 [](const BinnedSplat& item) { return item.bin; });
  if (sorted.data() == spare.data()) bins.binned = std::move(spare);
  return bins;
}

}  // namespace splatkiln::cpu
