// The palette of core/palette_builder.hpp, with the search of core/palette_search.hpp. Each thread
// of the search runs the same number of turns, and a warp's threads mostly read the same entry.
#include "core/palette_builder.hpp"
#include "cpu/palette.hpp"
#include "cuda/resident_splats.cuh"
#include "cuda/stages.cuh"

namespace splatkiln::cuda {
namespace {

using DeviceSearch = SearchArrays<DeviceSpan>;

// For each cell that a point tries: the match of its centre, and the sort's keys, values and
// scratch.
constexpr size_t kSearchBytesPerPoint = size_t{kSearchLanes} * 40;
// A smaller slab would be mostly launches.
constexpr size_t kFewestSlabPoints = 1024;

struct MeasureLength {
  DeviceSpan<const ShPoint> points;
  DeviceSpan<int32_t> squares;

  __device__ void operator()(size_t i) const {
    const ShPoint point = points[i];
    squares[i] = sh_dot(point, point);
  }
};

// Centres or entries, with their squared lengths.
struct Candidates {
  DeviceSpan<const ShPoint> points;
  DeviceSpan<const int32_t> squares;

  // Among `count` of them, `stride` apart. The last stands in for any beyond it.
  [[nodiscard]] __device__ ShMatch nearest(ShPoint point, uint32_t first, uint32_t stride,
                                           uint32_t count) const {
    const auto last = static_cast<uint32_t>(points.size() - 1);
    int32_t least = INT32_MAX;
    uint32_t nearest = 0;
    for (uint32_t turn = 0; turn < count; ++turn) {
      const uint32_t index = lesser(first + turn * stride, last);
      const ShPoint candidate = points[index];
      const int32_t score = squares[index] - 2 * sh_dot(point, candidate);
      nearest = score < least ? index : nearest;
      least = lesser(least, score);
    }
    return ShMatch::of(static_cast<uint32_t>(least + sh_dot(point, point)), nearest);
  }
};

// A thread for each lane and point.
struct NearestCentre {
  DeviceSearch slab;
  Candidates centres;
  DeviceSpan<ShMatch> cells;

  __device__ void operator()(size_t item) const {
    const auto count = static_cast<uint32_t>(slab.order.size());
    const auto i = static_cast<uint32_t>(item);
    cells[i] = centres.nearest(slab.points[slab.order[i % count]], i / count, kSearchLanes,
                               slab.plan.cells / kSearchLanes);
  }
};

// The same threads list the cells that are tried.
struct ListTries {
  DeviceSearch slab;
  DeviceSpan<const ShMatch> cells;
  DeviceSpan<uint64_t> tried_cells;
  DeviceSpan<uint32_t> trying_points;

  __device__ void operator()(size_t item) const {
    const auto count = static_cast<uint32_t>(slab.order.size());
    const uint32_t place = static_cast<uint32_t>(item) % count;
    const ShMatch own = cells[item];
    uint32_t rank = 0;
    for (uint32_t lane = 0; lane < kSearchLanes; ++lane)
      rank += cells[lane * count + place] < own ? 1 : 0;
    if (rank >= slab.plan.cells_tried) return;
    tried_cells[rank * count + place] = own.index();
    trying_points[rank * count + place] = place;
  }
};

// `complements` hold each point's best match with its bits inverted, so that zeros stand for none.
struct TryCell {
  DeviceSearch slab;
  Candidates entries;
  DeviceSpan<const uint64_t> tried_cells;
  DeviceSpan<const uint32_t> trying_points;
  DeviceSpan<unsigned long long> complements;

  __device__ void operator()(size_t item) const {
    const uint32_t place = trying_points[item];
    const uint32_t first = static_cast<uint32_t>(tried_cells[item]) * slab.plan.cell_size;
    const ShMatch found =
        entries.nearest(slab.points[slab.order[place]], first, 1, slab.plan.cell_size);
    const unsigned long long complement = ~found.bits;
    atomicMax(&complements[place], complement);
  }
};

struct KeepNearer {
  DeviceSearch slab;
  DeviceSpan<const unsigned long long> complements;

  __device__ void operator()(size_t place) const {
    ShMatch& match = slab.matches[slab.order[place]];
    if (match.distance() > 0) match = lesser(match, ShMatch{~complements[place]});
  }
};

void search_slab(Stream& stream, const DeviceSearch& slab, const Candidates& centres,
                 const Candidates& entries) {
  const size_t count = slab.order.size();
  auto tried_cells = stream.array<uint64_t>(count * slab.plan.cells_tried);
  auto trying_points = stream.array<uint32_t>(tried_cells.size());
  {
    auto cells = stream.array<ShMatch>(count * kSearchLanes);
    stream.for_each(cells.size(), NearestCentre{slab, centres, cells.span()});
    stream.for_each(cells.size(),
                    ListTries{slab, cells.span(), tried_cells.span(), trying_points.span()});
  }
  stream.sort_pairs(tried_cells, trying_points,
                    static_cast<int>(std::bit_width(slab.plan.cells - 1)));
  auto complements = stream.zeros<unsigned long long>(count);
  stream.for_each(tried_cells.size(), TryCell{slab, entries, tried_cells.span(),
                                              trying_points.span(), complements.span()});
  stream.for_each(count, KeepNearer{slab, complements.span()});
}

void search_in_slabs(Stream& stream, const DeviceSearch& all, const ProgressShare& progress) {
  const auto squares_of = [&](DeviceSpan<const ShPoint> points) {
    auto squares = stream.array<int32_t>(points.size());
    stream.for_each(points.size(), MeasureLength{points, squares.span()});
    return squares;
  };
  const auto centre_squares = squares_of(all.centres);
  const auto entry_squares = squares_of(all.entries);
  const size_t count = all.order.size();
  // Half, to leave room for the sort's fixed scratch.
  const size_t slab_points = stream.slab_size(count, 2 * kSearchBytesPerPoint);
  for (size_t first = 0; first < count; first += slab_points) {
    DeviceSearch slab = all;
    slab.order = all.order.subspan(first, std::min(slab_points, count - first));
    search_slab(stream, slab, {all.centres, centre_squares.span()},
                {all.entries, entry_squares.span()});
    progress.advance(slab.order.size(), count);
  }
}

}  // namespace

Palette make_palette(Stream& stream, const PaletteInput& input, const PaletteOptions& options,
                     Progress& progress) {
  const auto build = [&](const palette::Harmonics<DeviceSpan>& harmonics) {
    return palette::Builder<Stream, DeviceSpan>(stream, harmonics, input, options)
        .build(std::bind_front(search_in_slabs, std::ref(stream)), ProgressShare(progress));
  };
  if (input.harmonics.empty()) {
    const SplatReader splats = resident_reader(stream, {{}, input.splats}).value();
    return build({splats.arrays.shN, splats.valid_rows, input.coefficients});
  }
  const size_t count = input.weights.size();
  if (input.harmonics.size_bytes() + count * palette::kBytesPerSplat +
          std::min<size_t>(count, options.most_entries) * palette::kBytesPerEntry +
          kFewestSlabPoints * kSearchBytesPerPoint >
      stream.available_bytes())
    return cpu::make_palette(input, options, *cpu::supported_kernels().front(), progress);
  const auto floats = stream.to_device(input.harmonics);
  const int64_t coefficients = input.coefficients;
  return build({{floats.span(), 0, {3 * coefficients, 1, coefficients}}, {}, input.coefficients});
}

}  // namespace splatkiln::cuda
