#include "cpu/splat_bins.hpp"

#include <algorithm>
#include <numeric>

#include "core/footprint.hpp"
#include "cpu/radix_sort.hpp"

namespace splatkiln::cpu {
namespace {

constexpr size_t kPiece = 4096;
constexpr uint32_t kBinSide = kBlockSide << kBinLevel;

// A cheap test that spares nearly all splats the exact box. False means "maybe not".
bool surely_inside(const Splat& splat, const Box<double>& bounds) {
  const float log_scale = std::max({splat.log_scale[0], splat.log_scale[1], splat.log_scale[2]});
  // 3 sigma along three axes reaches at most 3 sqrt(3) < 2^3 times the largest sigma; the
  // conversion to int may lower the exponent by one more.
  const int exponent = static_cast<int>(clamped(log_scale * kLog2E, -100.0, 300.0)) + 4;
  const auto reach = bits_as<double>(static_cast<uint64_t>(exponent + 1023) << 52);
  const Double3 centre = world_position(splat);
  bool inside = true;
  for (int axis = 0; axis < 3; ++axis) {
    inside &= centre[axis] - reach > bounds.min[axis] && centre[axis] + reach < bounds.max[axis];
  }
  return inside;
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
    if (!has_effect(footprint)) return;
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
      if (!surely_inside(splat, bounds)) bounds = Enclose()(bounds, world_bounds(splat));
    }
    of_thread[thread_index()] = bounds;
  });
  return std::accumulate(of_thread.begin(), of_thread.end(), Box<double>{}, Enclose());
}

SplatBins bin_splats(std::span<const Splat> splats, const VoxelGrid& grid, double solid_opacity) {
  SplatBins bins{HostArray<Footprint>(splats.size()), {}, {}};
  const FootprintMaker make_footprint(grid, solid_opacity);
  std::vector<PieceBins> pieces(ceil_div(splats.size(), kPiece));
  parallel_pieces(splats.size(), kPiece, [&](size_t begin, size_t end) {
    PieceBins piece;
    piece.binned.reserve(2 * kPiece);
    for (size_t i = begin; i < end; ++i) bins.footprints[i] = make_footprint(splats[i]);
    for (size_t i = begin; i < end; ++i) piece.add(bins.footprints[i], static_cast<uint32_t>(i));
    pieces[begin / kPiece] = std::move(piece);
  });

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
