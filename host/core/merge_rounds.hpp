// Merges groups of splats in rounds until a given number are left. In each round, every group finds
// its cheapest partner, and the cheapest of those merges are made. Written once over a `Machine`
// (see core/cells.hpp), which must also have sort_pairs.
#pragma once

#include <algorithm>
#include <utility>

#include "core/merge_partners.hpp"
#include "core/merge_task.hpp"

namespace splatkiln {
namespace merging {

// A round considers so many of the groups: those whose best merge is cheapest. From 30% to 20%
// gains 0.1 dB, for a third more time.
inline constexpr size_t kConsideredPercent = 35;
inline constexpr size_t kRankSamples = 4096;

template <class Machine>
struct NumberRows {
  SpanOn<Machine, uint32_t> rows;

  SPLATKILN_HD void operator()(size_t i) const { rows[i] = static_cast<uint32_t>(i); }
};

template <class Machine>
struct KeyByCurve {
  MergeCurve curve;
  SpanOn<Machine, const SplatGroup> groups;
  SpanOn<Machine, const uint32_t> remaining;
  SpanOn<Machine, uint64_t> keys;
  SpanOn<Machine, uint32_t> rows;

  SPLATKILN_HD void operator()(size_t i) const {
    rows[i] = remaining[i];
    keys[i] = curve.key(groups[remaining[i]].position);
  }
};

template <class Machine>
struct StoreContrast {
  SpanOn<Machine, const uint32_t> rows;
  SpanOn<Machine, const float> contrasts;
  SpanOn<Machine, SplatGroup> groups;

  SPLATKILN_HD void operator()(size_t place) const {
    groups[rows[place]].contrast = contrasts[place];
  }
};

template <class Machine>
struct SampleRank {
  SpanOn<Machine, const uint32_t> ranks;
  SpanOn<Machine, uint32_t> samples;

  SPLATKILN_HD void operator()(size_t i) const {
    samples[i] = ranks[i * ranks.size() / samples.size()];
  }
};

// Whether its best merge is cheap enough, and with a heavier partner. Either half is a toss-up for
// the CPU's branch predictor, so this and its callers use & where && would branch.
SPLATKILN_HD inline bool wants_to_join(uint32_t place, uint32_t rank, uint32_t worst_rank) {
  return (static_cast<int>(rank <= worst_rank) &
          static_cast<int>(partner_of(place, rank).is_heavier)) != 0;
}

// A group may join a partner that stays where it is. So a large splat can take in many small ones
// in one round.
template <class Machine>
struct ChooseJoiners {
  SpanOn<Machine, const uint32_t> ranks;
  uint32_t worst_rank;
  SpanOn<Machine, int8_t> steps;  // from a place to the one that it joins; 0 if it stays

  SPLATKILN_HD void operator()(size_t index) const {
    const auto place = static_cast<uint32_t>(index);
    const int32_t step = partner_of(place, ranks[place]).step;
    const uint32_t other = place + step;
    const int joins = static_cast<int>(wants_to_join(place, ranks[place], worst_rank)) &
                      static_cast<int>(!wants_to_join(other, ranks[other], worst_rank));
    steps[place] = static_cast<int8_t>(joins * step);
  }
};

template <class Machine>
struct CountJoiner {
  SpanOn<Machine, const int8_t> steps;

  SPLATKILN_HD uint64_t operator()(size_t place) const { return steps[place] != 0 ? 1 : 0; }
};

template <class Machine>
struct KeyByRank {
  SpanOn<Machine, const uint32_t> ranks;
  SpanOn<Machine, const int8_t> steps;
  SpanOn<Machine, uint64_t> keys;
  SpanOn<Machine, uint32_t> places;

  SPLATKILN_HD void operator()(size_t place) const {
    keys[place] = steps[place] != 0 ? ranks[place] : kNoRank;
    places[place] = static_cast<uint32_t>(place);
  }
};

template <class Machine>
struct HoldBack {
  SpanOn<Machine, const uint32_t> places;
  size_t first;
  SpanOn<Machine, int8_t> steps;

  SPLATKILN_HD void operator()(size_t i) const { steps[places[first + i]] = 0; }
};

// Each group that stays takes in its joiners, in the order of their places.
template <class Machine>
struct TakeInJoiners {
  GroupsOnCurve<Machine> curve;
  SpanOn<Machine, const uint32_t> ranks;
  uint32_t worst_rank;
  SpanOn<Machine, const int8_t> steps;
  SpanOn<Machine, SplatGroup> groups;
  SpanOn<Machine, uint32_t> joined;

  SPLATKILN_HD void operator()(size_t index) const {
    const auto place = static_cast<uint32_t>(index);
    // Its best rank is no worse than that of its pair with any joiner.
    if (ranks[place] > worst_rank || wants_to_join(place, ranks[place], worst_rank)) return;
    const uint32_t begin = curve.begin_near(place);
    uint64_t joiners = 0;  // bit i stands for the place begin + i
    for (uint32_t other = curve.end_near(place); other-- > begin;)
      joiners = 2 * joiners + (other + steps[other] == place ? 1 : 0);
    joiners &= ~(uint64_t{1} << (place - begin));
    const uint32_t row = curve.rows[place];
    for (; joiners != 0; joiners &= joiners - 1) {
      const uint32_t other = begin + lowest_bit(joiners);
      groups[row] = merged(groups[row], curve[other]);
      joined[curve.rows[other]] = row;
    }
  }
};

template <class Machine>
struct MarkRemaining {
  SpanOn<Machine, const uint32_t> rows;
  SpanOn<Machine, const uint32_t> joined;
  SpanOn<Machine, uint32_t> marks;

  SPLATKILN_HD void operator()(size_t i) const { marks[i] = joined[rows[i]] == rows[i] ? 1 : 0; }
};

template <class Machine>
struct KeepRemaining {
  SpanOn<Machine, const uint32_t> rows;
  SpanOn<Machine, const uint32_t> joined;
  SpanOn<Machine, const uint32_t> new_indices;
  SpanOn<Machine, uint32_t> kept;

  SPLATKILN_HD void operator()(size_t i) const {
    if (joined[rows[i]] == rows[i]) kept[new_indices[i]] = rows[i];
  }
};

template <class Machine>
struct KeyByFinalGroup {
  SpanOn<Machine, const uint32_t> joined;
  SpanOn<Machine, uint64_t> keys;

  SPLATKILN_HD void operator()(size_t row) const {
    size_t last = row;
    while (joined[last] != last) last = joined[last];
    keys[row] = last;
  }
};

template <class Machine>
struct MarkFirstMember {
  SpanOn<Machine, const uint64_t> keys;
  SpanOn<Machine, uint32_t> marks;

  SPLATKILN_HD void operator()(size_t i) const { marks[i] = i == 0 || keys[i] != keys[i - 1]; }
};

template <class Machine>
struct CollectGroup {
  SpanOn<Machine, const uint64_t> keys;
  SpanOn<Machine, const uint32_t> new_indices;
  SpanOn<Machine, const SplatGroup> groups;
  SpanOn<Machine, SplatGroup> collected;
  SpanOn<Machine, uint32_t> first_members;

  SPLATKILN_HD void operator()(size_t i) const {
    if (i > 0 && keys[i] == keys[i - 1]) return;
    collected[new_indices[i]] = groups[keys[i]];
    first_members[new_indices[i]] = static_cast<uint32_t>(i);
  }
};

// `Search` has measure_contrasts(curve, contrasts) and find_best_ranks(curve, ranks).
template <class Machine, class Search>
class Rounds {
 public:
  Rounds(Machine& machine, const Search& search, ArrayOn<Machine, SplatGroup> groups)
      : machine_(machine),
        search_(search),
        groups_(std::move(groups)),
        remaining_(numbered_rows()),
        joined_(numbered_rows()) {}

  MergedGroups run(const MergeTask& task) {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): every run must give the same scene
    std::minstd_rand numbers(1);
    while (remaining_.size() > task.count) {
      const size_t before = remaining_.size();
      const Rows rows = sorted_along(MergeCurve::random(numbers, task.radius));
      if (before == groups_.size()) measure_contrasts(rows);
      merge_cheapest(rows, before - task.count);
      task.progress.advance(before - remaining_.size(), groups_.size() - task.count);
    }
    return collect();
  }

 private:
  using Rows = ArrayOn<Machine, uint32_t>;
  using Steps = ArrayOn<Machine, int8_t>;

  template <class T>
  ArrayOn<Machine, T> array(size_t count) {
    return machine_.template array<T>(count);
  }

  Rows numbered_rows() {
    Rows rows = array<uint32_t>(groups_.size());
    machine_.for_each(rows.size(), NumberRows<Machine>{rows.span()});
    return rows;
  }

  Rows sorted_along(const MergeCurve& curve) {
    auto keys = array<uint64_t>(remaining_.size());
    Rows rows = array<uint32_t>(remaining_.size());
    machine_.for_each(rows.size(), KeyByCurve<Machine>{curve, groups_.span(), remaining_.span(),
                                                       keys.span(), rows.span()});
    machine_.sort_pairs(keys, rows, MergeCurve::kKeyBits);
    return rows;
  }

  void measure_contrasts(const Rows& rows) {
    auto contrasts = array<float>(rows.size());
    search_.measure_contrasts({groups_.span(), rows.span()}, contrasts.span());
    machine_.for_each(rows.size(),
                      StoreContrast<Machine>{rows.span(), contrasts.span(), groups_.span()});
  }

  // It always removes a group, since the cheapest pair of all is the best of both its members.
  void merge_cheapest(const Rows& rows, size_t most_merges) {
    const GroupsOnCurve<Machine> curve{groups_.span(), rows.span()};
    Rows ranks = array<uint32_t>(rows.size());
    search_.find_best_ranks(curve, ranks.span());
    const uint32_t worst_rank = worst_rank_considered(ranks);
    Steps steps = array<int8_t>(rows.size());
    machine_.for_each(rows.size(), ChooseJoiners<Machine>{ranks.span(), worst_rank, steps.span()});
    const size_t joiners =
        machine_.reduce(rows.size(), CountJoiner<Machine>{steps.span()}, uint64_t{0}, Add{});
    if (joiners > most_merges) hold_back_dearest(ranks, steps, most_merges);
    machine_.for_each(rows.size(),
                      TakeInJoiners<Machine>{curve, ranks.span(), worst_rank, steps.span(),
                                             groups_.span(), joined_.span()});
    forget_joiners(std::min(joiners, most_merges));
  }

  uint32_t worst_rank_considered(const Rows& ranks) {
    Rows samples = array<uint32_t>(std::min(ranks.size(), kRankSamples));
    machine_.for_each(samples.size(), SampleRank<Machine>{ranks.span(), samples.span()});
    HostArray<uint32_t> on_host = machine_.to_host(std::move(samples));
    uint32_t* const worst = on_host.data() + on_host.size() * kConsideredPercent / 100;
    std::nth_element(on_host.data(), worst, on_host.data() + on_host.size());
    return *worst;
  }

  void hold_back_dearest(const Rows& ranks, Steps& steps, size_t allowed) {
    auto keys = array<uint64_t>(steps.size());
    Rows places = array<uint32_t>(steps.size());
    machine_.for_each(steps.size(),
                      KeyByRank<Machine>{ranks.span(), steps.span(), keys.span(), places.span()});
    machine_.sort_pairs(keys, places, kRankBits);
    machine_.for_each(steps.size() - allowed,
                      HoldBack<Machine>{places.span(), allowed, steps.span()});
  }

  void forget_joiners(size_t joiners) {
    Rows indices = array<uint32_t>(remaining_.size());
    machine_.for_each(indices.size(),
                      MarkRemaining<Machine>{remaining_.span(), joined_.span(), indices.span()});
    machine_.scan(indices);
    Rows kept = array<uint32_t>(remaining_.size() - joiners);
    machine_.for_each(indices.size(), KeepRemaining<Machine>{remaining_.span(), joined_.span(),
                                                             indices.span(), kept.span()});
    remaining_ = std::move(kept);
  }

  MergedGroups collect() {
    auto keys = array<uint64_t>(groups_.size());
    machine_.for_each(keys.size(), KeyByFinalGroup<Machine>{joined_.span(), keys.span()});
    Rows members = numbered_rows();
    machine_.sort_pairs(keys, members, highest_bit(groups_.size()) + 1);

    Rows indices = std::move(joined_);
    machine_.for_each(keys.size(), MarkFirstMember<Machine>{keys.span(), indices.span()});
    machine_.scan(indices);
    auto collected = array<SplatGroup>(remaining_.size());
    Rows first_members = std::move(remaining_);
    machine_.for_each(keys.size(),
                      CollectGroup<Machine>{keys.span(), indices.span(), groups_.span(),
                                            collected.span(), first_members.span()});
    return {machine_.to_host(std::move(collected)), machine_.to_host(std::move(members)),
            machine_.to_host(std::move(first_members))};
  }

  Machine& machine_;
  const Search& search_;
  // A group keeps the row of the splat that all its other members have joined.
  ArrayOn<Machine, SplatGroup> groups_;
  Rows remaining_;  // the rows that have joined no other, ascending
  Rows joined_;     // for each row, the one that it has joined, or itself
};

}  // namespace merging

template <class Machine, class Search>
MergedGroups merge_groups_on(Machine& machine, const Search& search,
                             ArrayOn<Machine, SplatGroup> groups, const MergeTask& task) {
  return merging::Rounds<Machine, Search>(machine, search, std::move(groups)).run(task);
}

}  // namespace splatkiln
