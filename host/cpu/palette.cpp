#include "cpu/palette.hpp"

#include <algorithm>

#include "core/palette_builder.hpp"
#include "cpu/thread_machine.hpp"

namespace splatkiln::cpu {
namespace {

// The last point is repeated to fill them.
HostArray<PointTile> tiles_of(std::span<const ShPoint> points, size_t count) {
  HostArray<PointTile> tiles(count / kSearchLanes);
  parallel_pieces(count, 256 * kSearchLanes, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i)
      tiles[i / kSearchLanes].set(i % kSearchLanes, points[std::min(i, points.size() - 1)]);
  });
  return tiles;
}

// Its index counts from the first of the tiles that were scored.
ShMatch match_of_score(int32_t score, uint32_t lane, int32_t squared_length) {
  const uint32_t tile = score & ((1 << kTileNumberBits) - 1);
  return ShMatch::of(static_cast<uint32_t>((score >> kTileNumberBits) + squared_length),
                     tile * kSearchLanes + lane);
}

}  // namespace

void search_palette(const SearchArrays<HostSpan>& arrays, const Kernels& kernels,
                    const ProgressShare& progress) {
  const SearchPlan plan = arrays.plan;
  const HostArray<PointTile> centres = tiles_of(arrays.centres, plan.cells);
  const HostArray<PointTile> entries =
      tiles_of(arrays.entries, size_t{plan.cells} * plan.cell_size);
  const size_t tiles_per_cell = plan.cell_size / kSearchLanes;
  const auto nearest_to = [&](const ShPoint& point, ShMatch best) {
    const int32_t squared_length = sh_dot(point, point);
    PointTile::Lanes scores;
    kernels.score_tiles(point, centres.span(), scores);
    std::array<ShMatch, kSearchLanes> cells{};
    for (uint32_t lane = 0; lane < kSearchLanes; ++lane)
      cells[lane] = match_of_score(scores[lane], lane, squared_length);
    if (plan.cells_tried < kSearchLanes) std::sort(cells.begin(), cells.end());
    for (const ShMatch cell : std::span(cells).first(plan.cells_tried)) {
      kernels.score_tiles(
          point, entries.span().subspan(cell.index() * tiles_per_cell, tiles_per_cell), scores);
      int32_t least = INT32_MAX;
      for (const int32_t score : scores) least = lesser(least, score);
      if (match_of_score(least, 0, squared_length).distance() > best.distance()) continue;
      const auto lane = static_cast<uint32_t>(std::ranges::find(scores, least) - scores.begin());
      const ShMatch found = match_of_score(least, lane, squared_length);
      best =
          lesser(best, ShMatch::of(found.distance(), plan.entry_at(cell.index(), found.index())));
    }
    return best;
  };
  parallel_pieces(arrays.order.size(), 1024, [&](size_t begin, size_t end) {
    for (size_t place = begin; place < end; ++place) {
      const uint32_t next = arrays.order[std::min(place + 1, end - 1)];
      fetch_early(&arrays.points[next]);
      fetch_early(&arrays.matches[next]);
      const uint32_t splat = arrays.order[place];
      // Nothing is nearer than an equal entry.
      if (arrays.matches[splat].distance() > 0)
        arrays.matches[splat] = nearest_to(arrays.points[splat], arrays.matches[splat]);
    }
    progress.advance(end - begin, arrays.order.size());
  });
}

Palette make_palette(const PaletteInput& input, const PaletteOptions& options,
                     const Kernels& kernels, Progress& progress) {
  const int64_t coefficients = input.coefficients;
  const palette::Harmonics<HostSpan> harmonics{
      {input.harmonics, 0, {3 * coefficients, 1, coefficients}}, {}, input.coefficients};
  ThreadMachine machine;
  return palette::Builder<ThreadMachine, HostSpan>(machine, harmonics, input, options)
      .build([&](const SearchArrays<HostSpan>& arrays,
                 const ProgressShare& share) { search_palette(arrays, kernels, share); },
             ProgressShare(progress));
}

}  // namespace splatkiln::cpu
