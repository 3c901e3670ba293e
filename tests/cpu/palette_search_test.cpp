#include <numeric>

#include "cpu/palette.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

// A third are at the extremes, where sums in 16 bits could overflow, and some are repeated.
std::vector<ShPoint> random_points(size_t count, Random& random) {
  std::vector<ShPoint> points(count);
  for (size_t i = 0; i < count; ++i) {
    const bool is_extreme = random.below(3) == 0;
    for (int8_t& value : points[i].values) {
      value = static_cast<int8_t>(is_extreme ? 254 * static_cast<int>(random.below(2)) - 127
                                             : static_cast<int>(random.below(255)) - 127);
    }
    if (random.below(8) == 0) points[i] = points[random.below(i + 1)];
  }
  return points;
}

ShMatch obvious_match(const ShPoint& point, std::span<const ShPoint> others, uint32_t index) {
  uint32_t squares = 0;
  for (size_t i = 0; i < ShPoint::kSize; ++i)
    squares += static_cast<uint32_t>(std::pow(point.values[i] - others[index].values[i], 2));
  return ShMatch::of(squares, index);
}

// What core/palette_search.hpp says, word for word.
ShMatch obvious_search(const SearchArrays<cpu::HostSpan>& arrays, size_t splat) {
  const SearchPlan plan = arrays.plan;
  std::vector<ShMatch> cells(kSearchLanes, ShMatch{UINT64_MAX});
  for (uint32_t cell = 0; cell < plan.cells; ++cell) {
    ShMatch& best = cells[cell % kSearchLanes];
    best = std::min(best, obvious_match(arrays.points[splat], arrays.centres, cell));
  }
  std::sort(cells.begin(), cells.end());
  cells.resize(plan.cells_tried);
  ShMatch best = arrays.matches[splat];
  for (const ShMatch cell : cells) {
    for (uint32_t place = 0; place < plan.cell_size; ++place) {
      best = std::min(best, obvious_match(arrays.points[splat], arrays.entries,
                                          plan.entry_at(cell.index(), place)));
    }
  }
  return best;
}

std::vector<cpu::ScoreTiles*> runnable_searches() {
  std::vector<cpu::ScoreTiles*> all;
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) all.push_back(kernels->score_tiles);
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) all.push_back(cpu::score_tiles_avx2);
#elif defined(__aarch64__)
  all.push_back(cpu::score_tiles_neon);
#endif
  return all;
}

TEST(PaletteSearch, FindsWhatItsDefinitionSaysOnEveryInstructionSet) {
  Random random(1);
  for (const uint32_t count : {1, 17, 1792, 1793, 30'000, 70'000, 262'144}) {
    const SearchPlan plan = SearchPlan::for_entries(count);
    const std::vector<ShPoint> entries = random_points(count, random);
    const std::vector<ShPoint> centres = random_points(plan.cells, random);
    std::vector<ShPoint> points = random_points(20, random);
    points.push_back(entries.back());
    const HostArray<uint32_t> order = numbers_below(points.size());
    for (cpu::ScoreTiles* const search : runnable_searches()) {
      std::vector<ShMatch> matches(points.size(), ShMatch::of(400'000, 0));
      const SearchArrays<cpu::HostSpan> arrays{plan,   centres,      entries,
                                               points, order.span(), matches};
      std::vector<ShMatch> expected(points.size());
      for (size_t i = 0; i < points.size(); ++i) expected[i] = obvious_search(arrays, i);
      cpu::Kernels kernels = cpu::portable_kernels();
      kernels.score_tiles = search;
      cpu::search_palette(arrays, kernels, {});
      EXPECT_TRUE(same_bytes(bytes_of(matches), bytes_of(expected))) << count;
    }
  }
}

TEST(PaletteSearch, PlansCoverEveryEntryForBoundedWork) {
  for (uint32_t count = 1; count <= 1 << 18; count += 1 + count / 100) {
    const SearchPlan plan = SearchPlan::for_entries(count);
    ASSERT_GE(plan.cells * plan.cell_size, count);
    ASSERT_LE(plan.cells + plan.cells_tried * plan.cell_size, 2048) << count;
    ASSERT_GE(plan.cells_tried, count <= 1792 ? plan.cells : 4) << count;
  }
}

}  // namespace
}  // namespace splatkiln::test
