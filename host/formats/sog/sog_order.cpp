#include "formats/sog/sog_order.hpp"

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

// The logarithm of how much an error in this splat shows. Pixels widen a thin splat, so its length
// counts for more than its width.
float presence_of(const Float3& log_scales, float opacity) {
  return static_cast<float>(portable_log(clamped(opacity, 0.01F, 1.0F)) + 0.8 * log_scales[0] +
                            0.2 * log_scales[1]);
}

// Replaces the keys with grades. The splats are in the curve's order.
void assign_grades(std::span<RankedSplat> splats) {
  constexpr size_t kNeighbours = 1024;
  // Visitors come closer where a scene has finer splats, so those are partly judged among
  // themselves.
  constexpr double kLocalShare = 0.5;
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
    const double usual = of_scene + kLocalShare * (of_neighbours - of_scene);
    for (size_t i = begin; i < end; ++i) {
      const double below = usual - splats[i].presence;
      splats[i].key = below < kGrade1 ? 0 : below < kGrade2 ? 1 : 2;
    }
  });
}

}  // namespace

SogOrder sog_order(const SogSplats& scene, const PositionGrid& grid) {
  const size_t count = scene.splats.size();
  HostArray<RankedSplat> ranked(count);
  HostArray<RankedSplat> spare(count);
  parallel_pieces(count, 4096, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      const Splat& splat = scene.splats[row];
      UInt3 point{};
      for (size_t axis = 0; axis < 3; ++axis)
        point[axis] = static_cast<uint32_t>(grid.steps(splat.position[axis], axis) + 0.5);
      ranked[row] = {hilbert_key(point), static_cast<uint32_t>(row),
                     presence_of(sorted_log_scales(splat, scene.are_flat), scene.opacity(row))};
    }
  });
  const auto key_of = [](const RankedSplat& splat) { return splat.key; };
  cpu::radix_sort_in(ranked, spare, 48, key_of);
  assign_grades(ranked.span());
  cpu::radix_sort_in(ranked, spare, 2, key_of);
  spare = {};
  SogOrder order{HostArray<uint32_t>(count), HostArray<uint8_t>(count)};
  parallel_pieces(count, 65536, [&](size_t begin, size_t end) {
    for (size_t place = begin; place < end; ++place) {
      order.rows[place] = ranked[place].row;
      order.grades[place] = static_cast<uint8_t>(ranked[place].key);
    }
  });
  return order;
}

}  // namespace splatkiln
