#include "collision/floors.hpp"

#include <algorithm>
#include <cmath>

#include "collision/sight.hpp"

namespace splatkiln {
namespace {

// With more headroom than this many walkers, one is under the sky.
constexpr int32_t kSkyHeights = 4;
// Ground that is taken for a roof must still beat a speck.
constexpr uint64_t kRoofDiscount = 50;
// The viewer looks no farther for a floor.
constexpr double kLongestDrop = 10;
// So many of the largest areas are weighed by their detail.
constexpr size_t kMostAreasWeighed = 48;

// A floor that holds this share of the detail counts half. A hollow's, made of blurs, holds none.
constexpr double kDetailOfPoorFloor = 0.01;

std::pair<uint64_t, uint64_t> rank_of(const Area& area) {
  return {area.appeal * (area.is_roof ? 1 : kRoofDiscount), area.stands};
}

// The median, over one floor's lookouts, of the height above the other's nearest. In voxels.
int32_t rise_over(std::span<const Int3> upper, std::span<const Int3> lower) {
  constexpr size_t kMostCompared = 64;
  if (upper.empty() || lower.empty()) return 0;
  std::vector<int32_t> rises;
  for (size_t i = 0; i < upper.size(); i += ceil_div(upper.size(), kMostCompared)) {
    const Int3& own = upper[i];
    const auto squared_distance = [&](const Int3& other) {
      const int64_t x = own[0] - other[0];
      const int64_t z = own[2] - other[2];
      return x * x + z * z;
    };
    rises.push_back(own[1] - std::ranges::min(lower, {}, squared_distance)[1]);
  }
  std::ranges::sort(rises);
  return rises[rises.size() / 2];
}

// Whether an open floor lies a storey or more above well captured ground that is larger, or lies
// around it and is half as large.
bool overlooks(const Area& upper, std::span<const Int3> upper_lookouts, const Area& lower,
               std::span<const Int3> lower_lookouts, int32_t walker_height) {
  const auto spans_middle = [&](int axis) {
    const int32_t middle = (upper.feet.min[axis] + upper.feet.max[axis]) / 2;
    return lower.feet.min[axis] < middle && middle < lower.feet.max[axis];
  };
  const bool lies_around = spans_middle(0) && spans_middle(2);
  return !upper.is_indoors() && !lower.is_indoors() &&
         (lies_around ? 2 : 1) * lower.stands > upper.stands &&
         lower.underfoot >= 5 * kDetailOfPoorFloor &&
         2 * rise_over(upper_lookouts, lower_lookouts) >= 3 * walker_height;
}

}  // namespace

Floors::Floors(const WorldVoxels& voxels, const Walker& walker,
               const std::optional<Box<double>>& dense, const ProgressShare& progress,
               const Detail* detail)
    : voxels_(voxels),
      walker_(walker),
      stands_(voxels.solid, WalkerShape(walker, voxels.voxel_size), progress.part(0.85)) {
  judge_areas(dense, progress.part(0.15));
  if (detail != nullptr) weigh_areas(*detail, progress.part(0));
}

// A roof is under the sky. Much of it lies over another floor, on a lump or on top of a fill, or
// nearly all between its walls over a hollow. A captured floor is a thin shell, and a filled one
// goes down to the grid's bottom.
void Floors::judge_areas(const std::optional<Box<double>>& dense, const ProgressShare& progress) {
  constexpr uint64_t kShelterAppeal = 4;
  constexpr uint64_t kFloorBelowShare = 10;
  const VoxelBox& grid = voxels_.solid.grid;
  const WalkerShape& body = shape();
  std::vector<Area>& areas = stands_.areas();
  struct Counts {
    uint64_t suspect = 0;
    uint64_t over_hollow = 0;
    uint64_t on_wall = 0;
  };
  std::vector<Counts> counts(areas.size());
  const auto judge_stand = [&](const Stands::Column& column, size_t run) {
    const Stand stand = column.stand_on(run);
    Area& area = areas[stand.area];
    const auto [bottom, y] = column.runs[run];
    const bool is_sheltered = run + 1 < column.runs.size() &&
                              column.runs[run + 1].bottom - y <= kSkyHeights * body.height;
    const Double3 place = position_of(stand.foot);
    if (!dense || contains(*dense, {place, place}))
      area.appeal += is_sheltered ? kShelterAppeal : 1;
    area.sheltered += is_sheltered ? 1 : 0;
    if (is_sheltered) return;

    const bool is_over_floor = std::ranges::any_of(column.areas.first(run), [&](AreaId below) {
      return below != kNoArea && below != stand.area &&
             kFloorBelowShare * areas[below].stands >= area.stands;
    });
    const bool is_on_lump = y - bottom > body.height && (bottom > grid.min[1] || y > grid.max[1]);
    const bool is_over_hollow = run > 0 && bottom - column.runs[run - 1].top > body.step;
    Counts& count = counts[stand.area];
    count.suspect += is_over_floor || is_on_lump ? 1 : 0;
    count.over_hollow += is_over_hollow ? 1 : 0;
    count.on_wall += !is_over_hollow && 2 * (y - bottom) > body.height ? 1 : 0;
  };
  stands_.for_each_column(grid, progress, [&](const Stands::Column& column) {
    for (size_t run = 0; run < column.runs.size(); ++run) {
      if (column.areas[run] != kNoArea) judge_stand(column, run);
    }
  });
  for (size_t area = 0; area < areas.size(); ++area) {
    const uint64_t all = areas[area].stands;
    const auto [suspect, over_hollow, on_wall] = counts[area];
    areas[area].is_roof |=
        3 * suspect > all || (3 * over_hollow > all && 3 * over_hollow > 2 * (all - on_wall));
  }
}

void Floors::weigh_areas(const Detail& detail, const ProgressShare& progress) {
  std::vector<Area>& areas = stands_.areas();
  std::vector<AreaId> large;
  for (AreaId area = 0; area < areas.size(); ++area) {
    if (size_of(area) >= kLeastWalkableArea) large.push_back(area);
  }
  std::ranges::stable_sort(large, std::greater(), [&](AreaId area) { return areas[area].stands; });
  large.resize(std::min(large.size(), kMostAreasWeighed));
  Stands::Reader reader(stands_);
  for (const DetailPoint& point : detail) {
    if (const AreaId area = area_on(point, *this, reader); area != kNoArea)
      areas[area].underfoot += static_cast<float>(point.share);
  }
  std::vector<std::vector<Sight>> sights;
  const std::vector<std::vector<Int3>> lookouts = lookouts_on(*this, large);
  sights.reserve(large.size());
  for (const std::vector<Int3>& own : lookouts)
    sights.push_back(sights_from(*this, own, detail, progress));
  const auto share_where = [&](const auto& counts) {
    double sum = 0;
    for (size_t point = 0; point < detail.size(); ++point)
      sum += counts(point) ? detail[point].share : 0;
    return static_cast<float>(sum);
  };
  for (size_t i = 0; i < large.size(); ++i) {
    Area& area = areas[large[i]];
    area.seen = share_where([&](size_t point) { return sights[i][point] == Sight::kSeen; });
    area.below = share_where([&](size_t point) { return sights[i][point] == Sight::kBelow; });
    // Ground over hollows or blurs has the shape of a roof, but little of the capture is below it.
    area.is_roof &= area.below >= area.seen;
    for (size_t other = 0; other < large.size() && !area.may_be_roof; ++other) {
      area.may_be_roof =
          overlooks(area, lookouts[i], areas[large[other]], lookouts[other], shape().height);
    }
  }
  if (std::ranges::none_of(large, [&](AreaId area) { return areas[area].seen > 0; })) return;

  // A landing or a table may overlook a room, so a floor that is hardly more than a pocket counts
  // less. So does a floor of blurs, from which one may see the back of a thin road.
  const auto set_appeal = [&](AreaId area, double share) {
    const double roominess = size_of(area) / (size_of(area) + kLeastWalkableArea);
    const double underfoot = areas[area].underfoot + kDetailOfPoorFloor / 10;
    const double sharpness = underfoot / (underfoot + kDetailOfPoorFloor);
    areas[area].appeal = static_cast<uint64_t>(1e9 * share * roominess * sharpness /
                                               (areas[area].may_be_roof ? 2 : 1));
  };
  for (AreaId area = 0; area < areas.size(); ++area) set_appeal(area, areas[area].seen);
  const size_t best = std::ranges::find(large, best_area()) - large.begin();
  if (best == large.size()) return;
  std::vector<bool> is_in_other_room(detail.size());
  for (size_t i = 0; i < large.size(); ++i) {
    if (i == best) continue;
    const auto is_new = [&](size_t point) {
      return sights[i][point] == Sight::kSeen && sights[best][point] != Sight::kSeen;
    };
    set_appeal(large[i], share_where(is_new));
    if (!areas[large[i]].is_indoors() || areas[large[i]].is_hollow_under(areas[large[best]]))
      continue;
    for (size_t point = 0; point < detail.size(); ++point)
      is_in_other_room[point] = is_in_other_room[point] || is_new(point);
  }
  detail_in_other_rooms_ = share_where([&](size_t point) { return is_in_other_room[point]; });
}

Double3 Floors::position_of(const Int3& foot) const {
  Double3 position = voxels_.centre_of(foot);
  position[1] -= voxels_.voxel_size / 2;
  return position;
}

double Floors::detail_on_roofs() const {
  double sum = 0;
  for (const Area& area : areas()) sum += area.is_roof ? area.underfoot : 0;
  return sum;
}

double Floors::size_of(AreaId area) const {
  return static_cast<double>(areas()[area].stands) * voxels_.voxel_size * voxels_.voxel_size;
}

AreaId Floors::best_area() const {
  return static_cast<AreaId>(std::ranges::max_element(areas(), {}, rank_of) - areas().begin());
}

template <class Visit>
void Floors::for_each_stand_beside(const Double3& point, double reach, const Visit& visit) const {
  const double farthest = reach + voxels_.voxel_size;
  const VoxelBox around{voxels_.voxel_at({point[0] - farthest, 0, point[2] - farthest}),
                        voxels_.voxel_at({point[0] + farthest, 0, point[2] + farthest})};
  stands_.for_each_around(around, {}, [&](const Stand& stand) {
    const Double3 floor = position_of(stand.foot);
    const double x = point[0] - floor[0];
    const double z = point[2] - floor[2];
    if (const double aside = std::sqrt(x * x + z * z); aside <= farthest) visit(stand, aside);
  });
}

// On the best of the areas there, which is neither a tree's top nor a hollow under the ground.
std::optional<Stand> Floors::stand_on_ground(const Double3& point, double reach) const {
  std::optional<Stand> best;
  std::tuple<std::pair<uint64_t, uint64_t>, double, int32_t> best_rank;
  for_each_stand_beside(point, reach, [&](const Stand& stand, double aside) {
    const std::tuple rank{rank_of(areas()[stand.area]), -aside, -stand.foot[1]};
    if (best && rank <= best_rank) return;
    best = stand;
    best_rank = rank;
  });
  return best;
}

std::optional<Stand> Floors::stand_under(const Double3& point, double reach) const {
  if (point[1] == kOnTheGround) return stand_on_ground(point, std::max(reach, walker_.height / 2));
  std::optional<Stand> best;
  std::pair<bool, double> best_rank{true, std::numeric_limits<double>::infinity()};
  Stands::Reader reader(stands_);
  for_each_stand_beside(point, reach, [&](const Stand& stand, double aside) {
    const double drop = point[1] - position_of(stand.foot)[1];
    if (drop < -walker_.step || drop > kLongestDrop) return;
    const double headroom = 1.0 * reader.gap_at(stand.foot).top - stand.foot[1];
    // A table's top is no place to start, while there is a floor beside it.
    const std::pair rank{size_of(stand.area) < kLeastWalkableArea || areas()[stand.area].is_roof,
                         aside};
    if (drop >= headroom * voxels_.voxel_size || rank >= best_rank) return;
    best = stand;
    best_rank = rank;
  });
  return best;
}

}  // namespace splatkiln
