#include "collision/floors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "collision/sight.hpp"
#include "core/error.hpp"

namespace splatkiln {
namespace {

constexpr int32_t kWidestRadius = 64;
// 0.3 is six voxels of 0.05, whatever the quotient's last digit says.
constexpr double kRounding = 1e-6;
// With more headroom than this many walkers, one is under the sky.
constexpr int32_t kSkyHeights = 4;
// Ground that is taken for a roof must still beat a speck.
constexpr uint64_t kRoofDiscount = 50;
// The viewer looks no farther for a floor.
constexpr double kLongestDrop = 10;
// The viewer's walker slides off a slope that rises by more voxels than this in one: about 63°.
constexpr int32_t kSteepestSlope = 2;
// So many of the largest areas are weighed by their detail.
constexpr size_t kMostAreasWeighed = 48;

std::pair<uint64_t, uint64_t> rank_of(const Floors::Area& area) {
  return {area.appeal * (area.is_roof ? 1 : kRoofDiscount), area.stands};
}

Floors::Shape shape_of(const Walker& walker, double voxel_size) {
  const double radius = walker.radius / voxel_size;
  if (radius > kWidestRadius)
    throw LimitError(fmt::format("the walker's radius is over {} voxels", kWidestRadius));
  const auto whole = [](double voxels) { return static_cast<int32_t>(clamped(voxels, 1.0, 1e6)); };
  Floors::Shape shape{whole(std::ceil(walker.height / voxel_size - kRounding)), 0, 0, {}};
  if (walker.step > 0)
    shape.step = std::min(shape.height - 1, whole(walker.step / voxel_size + kRounding));
  const auto gap = [](int32_t columns) { return std::max(0.0, std::abs(columns) - 0.5); };
  for (int32_t z = -kWidestRadius; z <= kWidestRadius; ++z) {
    for (int32_t x = -kWidestRadius; x <= kWidestRadius; ++x) {
      const double squared = gap(x) * gap(x) + gap(z) * gap(z);
      if (squared > 0 && squared >= radius * radius - kRounding) continue;
      shape.disc.push_back({x, z});
      shape.radius = std::max(shape.radius, x);
    }
  }
  return shape;
}

}  // namespace

Floors::Floors(const WorldVoxels& voxels, const Walker& walker,
               const std::optional<Box<double>>& dense, const ProgressShare& progress,
               const Detail* detail)
    : voxels_(voxels),
      walker_(walker),
      shape_(shape_of(walker, voxels.voxel_size)),
      blocks_(voxels.solid, widths_of(shape_.disc), progress.part(0.6)),
      stand_of_run_(blocks_.run_count()) {
  find_stands(progress.part(0.1));
  join_areas(progress.part(0.15));
  judge_areas(dense, progress.part(0.15));
  if (detail != nullptr) weigh_areas(*detail, progress.part(0));
}

void Floors::find_stands(const ProgressShare& progress) {
  const std::vector<Columns::Tile>& tiles = blocks_.tiles();
  const auto for_each_stand = [&](size_t tile, const auto& take) {
    Columns::Reader reader = blocks();
    for (int column = 0; column < Columns::kTileColumns; ++column) {
      const int32_t x = tiles[tile].x + column % Columns::kTileSide;
      const int32_t z = tiles[tile].z + column / Columns::kTileSide;
      const std::span<const Run> runs = reader.at(x, z);
      for (size_t i = 0; i < runs.size(); ++i) {
        if (i + 1 == runs.size() || runs[i + 1].bottom - runs[i].top >= shape_.height)
          take(Int3{x, runs[i].top, z}, blocks_.index_of(runs[i]));
      }
    }
    progress.advance(1, 2 * tiles.size());
  };
  // They are counted first, since lists that are joined afterwards take twice the memory.
  std::vector<Id> starts(tiles.size() + 1);
  parallel_for(tiles.size(), [&](size_t tile) {
    Id count = 0;
    for_each_stand(tile, [&](const Int3&, size_t) { ++count; });
    starts[tile + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  stands_ = HostArray<Stand>(starts.back());
  std::ranges::fill(stand_of_run_.span(), kNone);
  parallel_for(tiles.size(), [&](size_t tile) {
    Id next = starts[tile];
    for_each_stand(tile, [&](const Int3& foot, size_t run) {
      stands_[next] = {foot, next};
      stand_of_run_[run] = next++;
    });
  });
}

Floors::Id Floors::stand_near(Columns::Reader& blocks, const Int3& foot) const {
  for (const Run& run : blocks.at(foot[0], foot[2])) {
    if (std::abs(run.top - foot[1]) <= shape_.step && stand_on(run) != kNone) return stand_on(run);
  }
  return kNone;
}

// The slope is taken across the walker's width, so a stair or a kerb is not steep. With the default
// walker it must rise by 0.8, which is also more than the viewer's can jump.
bool Floors::is_too_steep(Columns::Reader& blocks, const Int3& foot) const {
  const int32_t reach = std::max(1, shape_.radius);
  std::array<int64_t, 4> heights{};
  for (size_t way = 0; way < kWays.size(); ++way) {
    Int3 at = foot;
    for (int32_t moved = 0; moved < reach; ++moved) {
      const Id next = stand_near(blocks, beside(at, kWays[way]));
      if (next == kNone) break;
      at = stands_[next].foot;
    }
    heights[way] = at[1];
  }
  const int64_t most = std::max(kSteepestSlope * 2 * reach, shape_.step * 8 / 3);
  const int64_t along_x = heights[0] - heights[2];
  const int64_t along_z = heights[1] - heights[3];
  return along_x * along_x + along_z * along_z > most * most;
}

// A union-find in which `area` is the parent, and a parent comes before its children.
void Floors::join_areas(const ProgressShare& progress) {
  const auto root_of = [&](Id stand) {
    while (stands_[stand].area != stand)
      stand = stands_[stand].area = stands_[stands_[stand].area].area;
    return stand;
  };
  Columns::Reader reader = blocks();
  std::vector<bool> is_steep(stands_.size());
  for (Id stand = 0; stand < stands_.size(); ++stand) {
    progress.part(0.5).at_item(stand, stands_.size());
    const Int3& foot = stands_[stand].foot;
    // Most floor is too level to need the full test.
    is_steep[stand] =
        std::ranges::any_of(std::span(kWays).first<2>(),
                            [&](const Offset& way) {
                              const Id next = stand_near(reader, beside(foot, way));
                              return next != kNone &&
                                     std::abs(stands_[next].foot[1] - foot[1]) >= kSteepestSlope;
                            }) &&
        is_too_steep(reader, foot);
  }
  for (Id stand = 0; stand < stands_.size(); ++stand) {
    progress.part(0.5).at_item(stand, stands_.size());
    for (const Offset& way : std::span(kWays).first<2>()) {
      const Id next = stand_near(reader, beside(stands_[stand].foot, way));
      if (next == kNone || is_steep[next] != is_steep[stand]) continue;
      const Id first = root_of(stand);
      const Id second = root_of(next);
      stands_[std::max(first, second)].area = std::min(first, second);
    }
  }
  for (Id index = 0; index < stands_.size(); ++index) {
    Stand& stand = stands_[index];
    const bool is_root = stand.area == index;
    stand.area = is_root ? static_cast<Id>(areas_.size()) : stands_[stand.area].area;
    Area& area = is_root ? areas_.emplace_back() : areas_[stand.area];
    ++area.stands;
    area.is_roof = is_steep[index];
    area.feet = Enclose()(area.feet, {stand.foot, stand.foot});
  }
}

// A roof is under the sky. Much of it lies over another floor, on a lump or on top of a fill, or
// nearly all between its walls over a hollow. A captured floor is a thin shell, and a filled one
// goes down to the grid's bottom.
void Floors::judge_areas(const std::optional<Box<double>>& dense, const ProgressShare& progress) {
  constexpr uint64_t kShelterAppeal = 4;
  constexpr uint64_t kFloorBelowShare = 10;
  const VoxelBox& grid = voxels_.solid.grid;
  std::vector<uint64_t> suspect_stands(areas_.size());
  std::vector<uint64_t> hollow_stands(areas_.size());
  std::vector<uint64_t> wall_stands(areas_.size());
  Columns::Reader reader = blocks();
  for (const Stand& stand : stands()) {
    progress.at_item(&stand - stands_.data(), stands_.size());
    const int32_t y = stand.foot[1];
    const std::span<const Run> runs = reader.at(stand.foot[0], stand.foot[2]);
    const auto own =
        std::find_if(runs.begin(), runs.end(), [y](const Run& run) { return run.top == y; });
    const bool is_sheltered =
        own + 1 != runs.end() && own[1].bottom - y <= kSkyHeights * shape_.height;
    const Double3 place = position_of(stand.foot);
    if (!dense || contains(*dense, {place, place}))
      areas_[stand.area].appeal += is_sheltered ? kShelterAppeal : 1;
    areas_[stand.area].sheltered += is_sheltered ? 1 : 0;
    if (is_sheltered) continue;

    const bool is_over_floor = std::any_of(runs.begin(), own, [&](const Run& run) {
      if (stand_on(run) == kNone) return false;
      const Id below = stands_[stand_on(run)].area;
      return below != stand.area &&
             kFloorBelowShare * areas_[below].stands >= areas_[stand.area].stands;
    });
    const bool is_on_lump =
        y - own->bottom > shape_.height && (own->bottom > grid.min[1] || y > grid.max[1]);
    suspect_stands[stand.area] += is_over_floor || is_on_lump ? 1 : 0;
    const bool is_over_hollow = own != runs.begin() && own->bottom - own[-1].top > shape_.step;
    hollow_stands[stand.area] += is_over_hollow ? 1 : 0;
    wall_stands[stand.area] += !is_over_hollow && 2 * (y - own->bottom) > shape_.height ? 1 : 0;
  }
  for (size_t area = 0; area < areas_.size(); ++area) {
    const uint64_t all = areas_[area].stands;
    const uint64_t hollow = hollow_stands[area];
    areas_[area].is_roof |= 3 * suspect_stands[area] > all ||
                            (3 * hollow > all && 3 * hollow > 2 * (all - wall_stands[area]));
  }
}

void Floors::weigh_areas(const Detail& detail, const ProgressShare& progress) {
  std::vector<Id> large;
  for (Id area = 0; area < areas_.size(); ++area) {
    if (size_of(area) >= kLeastWalkableArea) large.push_back(area);
  }
  std::ranges::stable_sort(large, std::greater(), [&](Id area) { return areas_[area].stands; });
  large.resize(std::min(large.size(), kMostAreasWeighed));
  std::vector<std::vector<Sight>> sights;
  for (const std::vector<Id>& lookouts : lookouts_on(*this, large))
    sights.push_back(sights_from(*this, lookouts, detail, progress));
  const auto share_where = [&](const auto& counts) {
    double sum = 0;
    for (size_t point = 0; point < detail.size(); ++point)
      sum += counts(point) ? detail[point].share : 0;
    return static_cast<float>(sum);
  };
  for (size_t i = 0; i < large.size(); ++i) {
    Area& area = areas_[large[i]];
    area.seen = share_where([&](size_t point) { return sights[i][point] == Sight::kSeen; });
    area.below = share_where([&](size_t point) { return sights[i][point] == Sight::kBelow; });
    // Ground over hollows or blurs has the shape of a roof, but little of the capture is below it.
    area.is_roof &= area.below >= area.seen;
  }
  if (std::ranges::none_of(large, [&](Id area) { return areas_[area].seen > 0; })) return;

  // A landing or a table may overlook a room, so a floor that is hardly more than a pocket counts
  // less.
  const auto set_appeal = [&](Id area, double share) {
    areas_[area].appeal =
        static_cast<uint64_t>(1e6 * share * size_of(area) / (size_of(area) + kLeastWalkableArea));
  };
  for (Id area = 0; area < areas_.size(); ++area) set_appeal(area, areas_[area].seen);
  const size_t best = std::ranges::find(large, best_area()) - large.begin();
  if (best == large.size()) return;
  std::vector<bool> is_in_other_room(detail.size());
  for (size_t i = 0; i < large.size(); ++i) {
    if (i == best) continue;
    const auto is_new = [&](size_t point) {
      return sights[i][point] == Sight::kSeen && sights[best][point] != Sight::kSeen;
    };
    set_appeal(large[i], share_where(is_new));
    if (!areas_[large[i]].is_indoors()) continue;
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

double Floors::size_of(Id area) const {
  return static_cast<double>(areas_[area].stands) * voxels_.voxel_size * voxels_.voxel_size;
}

Floors::Id Floors::best_area() const {
  return static_cast<Id>(std::ranges::max_element(areas_, {}, rank_of) - areas_.begin());
}

Floors::Id Floors::clearest_stand(const ProgressShare& progress) const {
  if (areas_.empty()) return kNone;
  const Id best = best_area();
  const Area& area = areas_[best];
  std::vector<uint64_t> at_depth(area.feet.max[1] - area.feet.min[1] + 1);
  for (const Stand& stand : stands()) {
    if (stand.area == best) ++at_depth[area.feet.max[1] - stand.foot[1]];
  }
  std::partial_sum(at_depth.begin(), at_depth.end(), at_depth.begin());
  const auto usual_height = static_cast<int32_t>(
      area.feet.max[1] - (std::ranges::upper_bound(at_depth, area.stands / 2) - at_depth.begin()));

  // Inward from what is unfit, then from edges and steps, so that the last is the best.
  Columns::Reader reader = blocks();
  SetReader ground = solids();
  std::vector<Id> queue;
  queue.reserve(area.stands);
  std::vector<bool> is_queued(stands_.size());
  const ProgressShare third = progress.part(1.0 / 3);
  const auto start_from = [&](const auto& is_start) {
    const auto first = std::ssize(queue);
    for (Id stand = 0; stand < stands_.size(); ++stand) {
      third.at_item(stand, stands_.size());
      if (stands_[stand].area != best || is_queued[stand] || !is_start(stands_[stand].foot))
        continue;
      is_queued[stand] = true;
      queue.push_back(stand);
    }
    std::stable_sort(queue.begin() + first, queue.end(),
                     [&](Id a, Id b) { return stands_[a].foot[1] > stands_[b].foot[1]; });
  };
  start_from([&](const Int3& foot) {
    return foot[1] > usual_height + shape_.step ||
           ground.is_free(foot[0], foot[2], {foot[1] - shape_.step - 1, foot[1]});
  });
  start_from([&](const Int3& foot) {
    return std::any_of(kWays.begin(), kWays.end(), [&](const Offset& way) {
      const Id next = stand_near(reader, beside(foot, way));
      return next == kNone || stands_[next].area != best ||
             std::abs(stands_[next].foot[1] - foot[1]) > std::max(1, shape_.step / 2);
    });
  });
  for (size_t done = 0; done < queue.size(); ++done) {
    third.at_item(done, area.stands);
    for (const Offset& way : kWays) {
      const Id next = stand_near(reader, beside(stands_[queue[done]].foot, way));
      if (next == kNone || is_queued[next] || stands_[next].area != best) continue;
      is_queued[next] = true;
      queue.push_back(next);
    }
  }
  return queue.back();
}

// On the best of the areas there, which is neither a tree's top nor a hollow under the ground.
Floors::Id Floors::stand_on_ground(const Double3& point, double reach) const {
  Id best = kNone;
  std::tuple<std::pair<uint64_t, uint64_t>, double, int32_t> best_rank;
  for (Id stand = 0; stand < stands_.size(); ++stand) {
    const Double3 floor = position_of(stands_[stand].foot);
    const double x = point[0] - floor[0];
    const double z = point[2] - floor[2];
    const double aside = std::sqrt(x * x + z * z);
    const std::tuple rank{rank_of(areas_[stands_[stand].area]), -aside, -stands_[stand].foot[1]};
    if (aside > reach + voxels_.voxel_size || (best != kNone && rank <= best_rank)) continue;
    best = stand;
    best_rank = rank;
  }
  return best;
}

Floors::Id Floors::stand_under(const Double3& point, double reach) const {
  if (point[1] == kOnTheGround) return stand_on_ground(point, std::max(reach, walker_.height / 2));
  Id best = kNone;
  std::pair<bool, double> best_rank{true, std::numeric_limits<double>::infinity()};
  Columns::Reader reader = blocks();
  for (Id stand = 0; stand < stands_.size(); ++stand) {
    const Double3 floor = position_of(stands_[stand].foot);
    const double drop = point[1] - floor[1];
    const double x = point[0] - floor[0];
    const double z = point[2] - floor[2];
    const double aside = std::sqrt(x * x + z * z);
    if (aside > reach + voxels_.voxel_size || drop < -walker_.step || drop > kLongestDrop) continue;
    const double headroom = 1.0 * reader.gap_at(stands_[stand].foot).top - stands_[stand].foot[1];
    const Id area = stands_[stand].area;
    // A table's top is no place to start, while there is a floor beside it.
    const std::pair rank{size_of(area) < kLeastWalkableArea || areas_[area].is_roof, aside};
    if (drop >= headroom * voxels_.voxel_size || rank >= best_rank) continue;
    best = stand;
    best_rank = rank;
  }
  return best;
}

}  // namespace splatkiln
