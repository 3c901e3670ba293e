#include "cpu/morton_sort.hpp"

#include <vector>

#include "core/morton.hpp"
#include "cpu/radix_sort.hpp"
#include "cpu/thread_machine.hpp"

namespace splatkiln::cpu {
namespace {

struct Coded {
  uint32_t code;
  uint32_t splat;
};

// Sorts `order` in place. The two scratch spans are as long as it is.
void sort_run(const Splat* splats, std::span<uint32_t> order, std::span<Coded> coded,
              std::span<Coded> spare) {
  ThreadMachine machine;
  const size_t count = order.size();
  const MortonFrame frame = MortonFrame::around(machine.reduce(
      count,
      [=](size_t i) {
        // The splats of a long run lie anywhere in the scene.
        fetch_early(&splats[order[std::min(i + kFetchAhead, count - 1)]].position);
        const Float3& position = splats[order[i]].position;
        return Box<float>{position, position};
      },
      Box<float>{}, Enclose{}));
  if (frame.is_point()) return;

  machine.for_each(count, [=](size_t i) {
    coded[i] = {frame.code(splats[order[i]].position), order[i]};
  });
  const std::span<const Coded> sorted =
      radix_sort(coded, spare, kMortonBits, [](const Coded& item) { return item.code; });
  machine.for_each(count, [=](size_t i) { order[i] = sorted[i].splat; });

  // Every long run holds two consecutive multiples of this stride.
  constexpr size_t kStride = kLongestFinalRun / 2;
  std::vector<std::pair<size_t, size_t>> long_runs;
  for (size_t probe = 0, done = 0; probe + kStride < count; probe += kStride) {
    const uint32_t code = sorted[probe].code;
    if (probe < done || sorted[probe + kStride].code != code) continue;
    const size_t begin = first_where(done, probe, [&](size_t i) { return sorted[i].code == code; });
    done = first_where(probe, count, [&](size_t i) { return sorted[i].code != code; });
    if (done - begin > kLongestFinalRun) long_runs.emplace_back(begin, done - begin);
  }
  parallel_for(long_runs.size(), [&](size_t run) {
    const auto [begin, length] = long_runs[run];
    sort_run(splats, order.subspan(begin, length), coded.subspan(begin, length),
             spare.subspan(begin, length));
  });
}

}  // namespace

void sort_by_morton_code(std::span<const Splat> splats, std::span<uint32_t> order) {
  if (order.empty()) return;
  HostArray<Coded> coded(order.size());
  HostArray<Coded> spare(order.size());
  sort_run(splats.data(), order, coded.span(), spare.span());
}

HostArray<uint32_t> morton_order(std::span<const Splat> splats) {
  HostArray<uint32_t> order = numbers_below(splats.size());
  sort_by_morton_code(splats, order.span());
  return order;
}

}  // namespace splatkiln::cpu
