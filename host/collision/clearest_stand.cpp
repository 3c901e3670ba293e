// A breadth-first search starts from all the places where a visitor should not start: raised floor,
// holes, edges and steps. The stand that it reaches last is the farthest from them.
#include "collision/clearest_stand.hpp"

#include <numeric>

namespace splatkiln {
namespace {

int32_t median_height_of(const Stands& stands, AreaId id, const ProgressShare& progress) {
  const Area& area = stands.areas()[id];
  std::vector<uint64_t> at_depth(area.feet.max[1] - area.feet.min[1] + 1);
  stands.for_each_in(id, progress,
                     [&](const Stand& stand) { ++at_depth[area.feet.max[1] - stand.foot[1]]; });
  std::partial_sum(at_depth.begin(), at_depth.end(), at_depth.begin());
  return static_cast<int32_t>(
      area.feet.max[1] - (std::ranges::upper_bound(at_depth, area.stands / 2) - at_depth.begin()));
}

class InwardSearch {
 public:
  InwardSearch(const Floors& floors, const ProgressShare& progress)
      : floors_(floors),
        stands_(floors.stands()),
        area_(floors.best_area()),
        reader_(stands_),
        progress_(progress),
        is_unfit_(stands_.number_limit()),
        is_reached_(stands_.number_limit()) {}

  Int3 run() {
    Int3 last = mark_unfit();
    std::vector<Int3> front = first_front();
    uint64_t searched = 0;
    const uint64_t all = floors_.areas()[area_].stands;
    const ProgressShare last_part = progress_.part(0.4);
    for (std::vector<Int3> next; !front.empty(); front.swap(next)) {
      next.clear();
      for (const Int3& foot : front) {
        for (const ColumnOffset& way : kFourWays) {
          const std::optional<Stand> inner = reader_.near(beside(foot, way));
          if (!inner || inner->area != area_ || is_reached_[inner->number]) continue;
          is_reached_[inner->number] = true;
          next.push_back(inner->foot);
        }
      }
      searched += front.size();
      last_part.advance(front.size(), all);
      last = front.back();
    }
    last_part.advance(all - searched, all);
    return last;
  }

 private:
  // A stand is unfit if it is raised, as on furniture, or lies over a hole. Returns the lowest one.
  Int3 mark_unfit() {
    const int32_t step = floors_.shape().step;
    const int32_t highest = median_height_of(stands_, area_, progress_.part(0.05)) + step;
    SetReader ground = floors_.solids();
    Int3 lowest{0, INT32_MAX, 0};
    stands_.for_each_in(area_, progress_.part(0.2), [&](const Stand& stand) {
      const auto [x, y, z] = stand.foot;
      if (y <= highest && !ground.is_free(x, z, {y - step - 1, y})) return;
      is_unfit_[stand.number] = true;
      if (y <= lowest[1]) lowest = {x, y, z};
    });
    is_reached_ = is_unfit_;
    return lowest;
  }

  // Half of a hilly area is unfit, so only the stands along the rim of that part are listed.
  std::vector<Int3> first_front() {
    const int32_t most_rise = std::max(1, floors_.shape().step / 2);
    std::vector<bool> is_on_rim(stands_.number_limit());
    std::vector<Int3> edges;
    stands_.for_each_in(area_, progress_.part(0.3), [&](const Stand& stand) {
      if (is_unfit_[stand.number]) return;
      bool is_edge = false;
      for (const ColumnOffset& way : kFourWays) {
        const std::optional<Stand> next = reader_.near(beside(stand.foot, way));
        is_edge |=
            !next || next->area != area_ || std::abs(next->foot[1] - stand.foot[1]) > most_rise;
        if (next && is_unfit_[next->number]) is_on_rim[next->number] = true;
      }
      if (!is_edge) return;
      is_reached_[stand.number] = true;
      edges.push_back(stand.foot);
    });
    std::vector<Int3> front;
    stands_.for_each_in(area_, progress_.part(0.05), [&](const Stand& stand) {
      if (is_on_rim[stand.number]) front.push_back(stand.foot);
    });
    const auto height_of = [](const Int3& foot) { return foot[1]; };
    std::ranges::stable_sort(front, std::greater(), height_of);
    std::ranges::stable_sort(edges, std::greater(), height_of);
    front.insert(front.end(), edges.begin(), edges.end());
    return front;
  }

  const Floors& floors_;
  const Stands& stands_;
  AreaId area_;
  Stands::Reader reader_;
  ProgressShare progress_;
  // By the stands' numbers.
  std::vector<bool> is_unfit_;
  std::vector<bool> is_reached_;
};

}  // namespace

std::optional<Stand> clearest_stand(const Floors& floors, const ProgressShare& progress) {
  if (floors.areas().empty()) return std::nullopt;
  return Stands::Reader(floors.stands()).near(InwardSearch(floors, progress).run());
}

}  // namespace splatkiln
