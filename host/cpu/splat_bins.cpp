#include "cpu/splat_bins.hpp"

#include <fmt/format.h>

#include <algorithm>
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

// A cheap upper bound on the half-width of the splat's box. Few splats then need the exact box.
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

// Calls visit(bin) for each bin of a small splat. Returns false for a large one.
template <class Visit>
bool visit_bins(const Footprint& footprint, const Visit& visit) {
  const Box<uint32_t> bins = bins_touched(footprint);
  if (!is_small(bins)) return false;
  for (uint32_t z = bins.min[2]; z <= bins.max[2]; ++z) {
    for (uint32_t y = bins.min[1]; y <= bins.max[1]; ++y) {
      for (uint32_t x = bins.min[0]; x <= bins.max[0]; ++x) visit(UInt3{x, y, z});
    }
  }
  return true;
}

// A task's counts of footprints and list entries. The latter two then become offsets in the lists.
struct Piece {
  size_t footprints = 0;
  size_t large = 0;
  size_t binned = 0;
};

std::vector<Piece> make_footprints(std::span<const Splat> splats, std::span<const uint32_t> order,
                                   const FootprintMaker& make_footprint, SplatBins& bins) {
  std::vector<Piece> pieces(ceil_div(order.size(), kPiece));
  parallel_pieces(order.size(), kPiece, [&](size_t begin, size_t end) {
    Piece piece;
    for (size_t i = begin; i < end; ++i) {
      fetch_early(&splats[order[std::min(i + kFootprintsAhead, end - 1)]]);
      const Footprint& footprint = bins.footprints[begin + piece.footprints] =
          make_footprint(splats[order[i]]);
      if (!has_effect(footprint)) continue;
      if (!bins.chains.empty())
        bins.chains[begin + piece.footprints] = make_footprint.chains(splats[order[i]]);
      ++piece.footprints;
      if (!visit_bins(footprint, [&](const UInt3& /*bin*/) { ++piece.binned; })) ++piece.large;
    }
    pieces[begin / kPiece] = piece;
  });
  return pieces;
}

void require_memory(uint64_t bytes, size_t splats, const VoxelOptions& options) {
  if (bytes <= options.memory_bytes) return;
  throw LimitError(fmt::format("its {} splats need at least {} more of memory, and {} are left",
                               splats, size_text(bytes), size_text(options.memory_bytes)),
                   code::kOutOfMemory);
}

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
  const size_t count = order.size();
  const uint64_t splat_bytes = count * (footprint_bytes(options.model) + sizeof(uint32_t));
  require_memory(splat_bytes, count, options);
  // The descent reads a footprint at several levels, so those of one cube should lie together.
  sort_by_morton_code(splats, order.span());
  SplatBins bins{HostArray<Footprint>(count), {}, {}, {}, 0};
  if (options.model == VoxelModel::kWatertight) bins.chains = HostArray<Chains>(count);
  std::vector<Piece> pieces =
      make_footprints(splats, order.span(), {grid, options.opacity, options.model}, bins);
  order = {};

  Piece all;
  for (Piece& piece : pieces) {
    all.large += std::exchange(piece.large, all.large);
    all.binned += std::exchange(piece.binned, all.binned);
  }
  const uint64_t binned_bytes = all.binned * sizeof(BinnedSplat);
  require_memory(splat_bytes + 2 * binned_bytes, count, options);
  bins.spare_memory_bytes = options.memory_bytes - splat_bytes - binned_bytes;
  bins.large.resize(all.large);
  bins.binned = HostArray<BinnedSplat>(all.binned);
  parallel_for(pieces.size(), [&](size_t number) {
    Piece next = pieces[number];
    const auto first = static_cast<uint32_t>(number * kPiece);
    for (uint32_t splat = first; splat < first + next.footprints; ++splat) {
      const auto add = [&](const UInt3& bin) {
        bins.binned[next.binned++] = {morton_code(bin), splat};
      };
      if (!visit_bins(bins.footprints[splat], add)) bins.large[next.large++] = splat;
    }
  });

  HostArray<BinnedSplat> spare(all.binned);
  const auto sorted =
      radix_sort(bins.binned.span(), spare.span(), 3 * (grid.root_level - kBinLevel),
                 [](const BinnedSplat& item) { return item.bin; });
  if (sorted.data() == spare.data()) bins.binned = std::move(spare);
  return bins;
}

}  // namespace splatkiln::cpu
