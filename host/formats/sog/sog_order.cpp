#include "formats/sog/sog_order.hpp"

#include <bit>
#include <numeric>

#include "cpu/radix_sort.hpp"
#include "formats/sog/sog_shape.hpp"

namespace splatkiln {
namespace {

struct RankedSplat {
  uint64_t key;
  uint32_t row;
  float presence;
};

// A key holds the number of the splat's run above these bits.
constexpr int kCurveBits = 48;
constexpr int kGradeBits = 2;

// The logarithm of how much an error in this splat shows. Pixels widen a thin splat, so its length
// counts for more than its width.
float presence_of(const Float3& log_scales, float opacity) {
  return static_cast<float>(portable_log(clamped(opacity, 0.01F, 1.0F)) + 0.8 * log_scales[0] +
                            0.2 * log_scales[1]);
}

// Every other run has its grades reversed, so that fewer rows of an image mix two. This undoes
// itself.
uint64_t place_of_grade(uint64_t grade, uint64_t run) {
  return run % 2 == 0 ? grade : kSogGrades - 1 - grade;
}

// In each key, replaces the place on the curve with that of a grade. The splats are in the keys'
// order.
void assign_grades(std::span<RankedSplat> splats) {
  constexpr size_t kNeighbours = 1024;
  // Visitors come closer where a scene has finer splats, so those are partly judged among
  // themselves.
  constexpr double kLocalShare = 0.5;
  constexpr double kMostAboveNeighbours = 0.4;
  // How far below the usual presence grades 1 and 2 begin.
  constexpr double kGrade1 = -0.35;
  constexpr double kGrade2 = 0.8;
  std::vector<double> sums(ceil_div(splats.size(), kNeighbours));
  parallel_pieces(splats.size(), kNeighbours, [&](size_t begin, size_t end) {
    double sum = 0;
    for (size_t i = begin; i < end; ++i) sum += splats[i].presence;
    sums[begin / kNeighbours] = sum;
  });
  const double of_scene =
      std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(splats.size());
  parallel_pieces(splats.size(), kNeighbours, [&](size_t begin, size_t end) {
    const double of_neighbours = sums[begin / kNeighbours] / static_cast<double>(end - begin);
    const double usual = lesser(of_scene + kLocalShare * (of_neighbours - of_scene),
                                of_neighbours + kMostAboveNeighbours);
    for (size_t i = begin; i < end; ++i) {
      const double below = usual - splats[i].presence;
      const uint64_t run = splats[i].key >> kCurveBits;
      splats[i].key = run << kGradeBits | place_of_grade(below < kGrade1   ? 0
                                                         : below < kGrade2 ? 1
                                                                           : 2,
                                                         run);
    }
  });
}

// About square. With runs it is narrower, so that each grade of a run fills several rows.
size_t image_width(size_t count, bool has_runs) {
  constexpr size_t kNarrowWidth = 128;
  constexpr size_t kTallestNarrowImage = 4096;
  const auto square = static_cast<size_t>(std::ceil(std::sqrt(static_cast<double>(count))));
  const size_t narrow = std::max(kNarrowWidth, ceil_div(count, kTallestNarrowImage));
  return 4 * ceil_div(has_runs ? std::min(narrow, square) : square, 4);
}

}  // namespace

SogOrder sog_order(const SogSplats& scene, const PositionGrid& grid,
                   std::span<const uint32_t> run_ends) {
  const size_t count = scene.splats.size();
  HostArray<RankedSplat> ranked(count);
  HostArray<RankedSplat> spare(count);
  parallel_pieces(count, 4096, [&](size_t begin, size_t end) {
    uint64_t run = std::ranges::upper_bound(run_ends, begin) - run_ends.begin();
    for (size_t row = begin; row < end; ++row) {
      if (run < run_ends.size() && row == run_ends[run]) ++run;
      const Splat& splat = scene.splats[row];
      UInt3 point{};
      for (size_t axis = 0; axis < 3; ++axis)
        point[axis] = static_cast<uint32_t>(grid.steps(splat.position[axis], axis));
      ranked[row] = {run << kCurveBits | hilbert_key(point), static_cast<uint32_t>(row),
                     presence_of(sorted_log_scales(splat, scene.are_flat), scene.opacity(row))};
    }
  });
  const auto key_of = [](const RankedSplat& splat) { return splat.key; };
  const auto run_bits = static_cast<int>(std::bit_width(run_ends.size()));
  cpu::radix_sort_in(ranked, spare, kCurveBits + run_bits, key_of);
  // In shorter runs, the grades would share their rows of the images, and cost more than they save.
  constexpr size_t kShortestGradedRun = 2048;
  const bool has_grades = run_ends.size() <= 1 || count / run_ends.size() >= kShortestGradedRun;
  if (has_grades) {
    assign_grades(ranked.span());
    cpu::radix_sort_in(ranked, spare, kGradeBits + run_bits, key_of);
  }
  spare = {};
  SogOrder order{HostArray<uint32_t>(count), HostArray<uint8_t>(count),
                 image_width(count, has_grades && run_ends.size() > 1)};
  parallel_pieces(count, 65536, [&](size_t begin, size_t end) {
    for (size_t place = begin; place < end; ++place) {
      order.rows[place] = ranked[place].row;
      const uint64_t key = ranked[place].key;
      order.grades[place] = static_cast<uint8_t>(
          has_grades ? place_of_grade(key % (1 << kGradeBits), key >> kGradeBits) : kSogGrades / 2);
    }
  });
  return order;
}

}  // namespace splatkiln
