// The CPU's search for merges. It copies a stretch of the curve into columns, so that the compiler
// can vectorize plain loops over the functions of core/merge_cost.hpp, with the same bits.
#include "cpu/merge_groups.hpp"

#include "core/merge_rounds.hpp"
#include "cpu/thread_machine.hpp"

namespace splatkiln::merging {
namespace {

using Curve = GroupsOnCurve<cpu::ThreadMachine>;

// With the neighbours on both sides, the columns take 25 kB of the first-level cache.
constexpr size_t kStretchPlaces = 384 - kMergeReach;
constexpr size_t kStretchesPerTask = 8;

class Stretch {
 public:
  // Lane kMergeReach holds the place `first`. Lanes beyond the curve's ends hold a massless group.
  static constexpr size_t kLanes = kStretchPlaces + 2 * kMergeReach;

  Stretch(const Curve& curve, size_t first) {
    constexpr size_t kAhead = 24;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const size_t place = first + lane - kMergeReach;  // wraps around before the start
      if (place + kAhead < curve.size()) __builtin_prefetch(&curve[place + kAhead]);
      const Fields fields = place < curve.size() ? bits_as<Fields>(curve[place]) : Fields{};
#pragma GCC unroll 16
      for (size_t field = 0; field < fields.size(); ++field) columns_[field][lane] = fields[field];
    }
  }

  [[gnu::always_inline]] SplatGroup operator[](size_t lane) const {
    const auto& c = columns_;
    return {{c[0][lane], c[1][lane], c[2][lane]},
            {c[3][lane], c[4][lane], c[5][lane], c[6][lane], c[7][lane], c[8][lane]},
            c[9][lane],
            {c[10][lane], c[11][lane], c[12][lane]},
            c[13][lane],
            c[14][lane],
            c[15][lane]};
  }

 private:
  using Fields = std::array<float, sizeof(SplatGroup) / sizeof(float)>;

  alignas(64) std::array<std::array<float, kLanes>, Fields().size()> columns_;
};

[[gnu::always_inline]] inline void search_stretch(const Curve& curve, size_t first,
                                                  std::span<float> contrasts) {
  const Stretch stretch(curve, first);
  std::array<float, kStretchPlaces> differences{};
  std::array<float, kStretchPlaces> weights{};
  for (size_t offset = 0; offset <= size_t{2} * kMergeReach; ++offset) {
    if (offset == kMergeReach) continue;
    for (size_t i = 0; i < kStretchPlaces; ++i) {
      const SplatGroup own = stretch[i + kMergeReach];
      const SplatGroup neighbour = stretch[i + offset];
      const float weight = neighbour_weight(own, neighbour);
      differences[i] += weight * squared_distance(own.colour, neighbour.colour);
      weights[i] += weight;
    }
  }
  for (size_t i = 0; i < std::min(kStretchPlaces, curve.size() - first); ++i)
    contrasts[first + i] = contrast_of_sums(differences[i], weights[i]);
}

// Each pair is costed once, for both of its members.
[[gnu::always_inline]] inline void search_stretch(const Curve& curve, size_t first,
                                                  std::span<uint32_t> ranks) {
  constexpr size_t kPairs = Stretch::kLanes - kMergeReach;
  const Stretch stretch(curve, first);
  const auto first_place = static_cast<uint32_t>(first - kMergeReach);
  const uint32_t places = curve.size();
  std::array<uint32_t, kStretchPlaces> best;
  best.fill(kNoRank);
  for (uint32_t distance = 1; distance <= kMergeReach; ++distance) {
    std::array<uint32_t, kPairs> pairs;
    for (size_t lane = 0; lane < kPairs; ++lane) {
      const uint32_t place = first_place + static_cast<uint32_t>(lane);
      const SplatGroup a = stretch[lane];
      const SplatGroup b = stretch[lane + distance];
      const float cost = merge_cost(a, b);
      const uint32_t beyond_ends = greater(place, place + distance) < places ? 0 : kNoRank;
      pairs[lane] = rank_of_pair(cost, place, distance, a.mass < b.mass) | beyond_ends;
    }
    for (size_t i = 0; i < kStretchPlaces; ++i)
      best[i] = lesser(best[i], lesser(pairs[i + kMergeReach], pairs[i + kMergeReach - distance]));
  }
  std::copy_n(best.begin(), std::min(kStretchPlaces, places - first), &ranks[first]);
}

template <class T>
[[gnu::flatten]] void search_with_baseline(const Curve& curve, size_t first, std::span<T> results) {
  search_stretch(curve, first, results);
}

#ifdef __x86_64__
template <class T>
[[gnu::flatten, gnu::target("avx2")]] void search_with_avx2(const Curve& curve, size_t first,
                                                            std::span<T> results) {
  search_stretch(curve, first, results);
}
#endif

struct StretchSearch {
  const cpu::Kernels& kernels;
  ProgressShare progress;

  void measure_contrasts(const Curve& curve, std::span<float> contrasts) const {
    search(curve, contrasts);
  }
  void find_best_ranks(const Curve& curve, std::span<uint32_t> ranks) const {
    search(curve, ranks);
  }

  template <class T>
  void search(const Curve& curve, std::span<T> results) const {
    auto* search_from = search_with_baseline<T>;
#ifdef __x86_64__
    if (&kernels != &cpu::portable_kernels()) search_from = search_with_avx2<T>;
#endif
    parallel_pieces(curve.size(), kStretchesPerTask * kStretchPlaces,
                    [&](size_t begin, size_t end) {
                      for (size_t first = begin; first < end; first += kStretchPlaces)
                        search_from(curve, first, results);
                      progress.keep_alive();
                    });
  }
};

}  // namespace
}  // namespace splatkiln::merging

namespace splatkiln::cpu {

MergedGroups merge_groups(HostArray<SplatGroup> groups, const MergeTask& task,
                          const Kernels& kernels) {
  ThreadMachine machine;
  return merge_groups_on(machine, merging::StretchSearch{kernels, task.progress}, std::move(groups),
                         task);
}

}  // namespace splatkiln::cpu
