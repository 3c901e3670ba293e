#include "collision/walk_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "collision/clearest_stand.hpp"
#include "core/text.hpp"

namespace splatkiln {
namespace {

// Steps off the edges of an area, and off those of each area that one drops onto.
class FallSearch {
 public:
  explicit FallSearch(const Floors& floors)
      : floors_(floors), reader_(floors.stands()), states_(floors.areas().size()) {}

  std::vector<Double3> from(AreaId area, const ProgressShare& progress) {
    states_[area] = State::kLandedOn;
    // Nobody knows how many rounds follow the first.
    ProgressShare round = progress;
    while (std::count(states_.begin(), states_.end(), State::kLandedOn) > 0) {
      VoxelBox searched;
      for (AreaId id = 0; id < states_.size(); ++id) {
        if (states_[id] == State::kUnseen) continue;
        states_[id] = states_[id] == State::kLandedOn ? State::kSearching : State::kDone;
        if (states_[id] == State::kSearching)
          searched = Enclose()(searched, floors_.areas()[id].feet);
      }
      floors_.stands().for_each_around(searched, round, [&](const Stand& stand) {
        if (states_[stand.area] != State::kSearching) return;
        for (const ColumnOffset& way : kFourWays) step_off(stand.foot, way);
      });
      round = progress.part(0);
    }
    std::vector<Double3> places;
    places.reserve(falls_.size());
    for (const auto& [square, place] : falls_) places.push_back(place);
    return places;
  }

 private:
  enum class State : uint8_t { kUnseen, kLandedOn, kSearching, kDone };

  void step_off(const Int3& edge, const ColumnOffset& way) {
    const WalkerShape& shape = floors_.shape();
    Int3 foot = beside(edge, way);
    if (!reader_.is_free(foot[0], foot[2], {foot[1] - shape.step - 1, foot[1] + shape.height}))
      return;
    foot[1] = reader_.gap_at(foot).bottom;
    if (foot[1] == INT32_MIN) {
      const Double3 place = floors_.position_of(edge);
      falls_.try_emplace({std::floor(place[0] / 2), std::floor(place[2] / 2)}, place);
    } else if (const std::optional<Stand> stand = reader_.near(foot)) {
      State& state = states_[stand->area];
      if (state == State::kUnseen) state = State::kLandedOn;
    }
  }

  const Floors& floors_;
  Stands::Reader reader_;
  std::vector<State> states_;  // of the areas
  std::map<std::pair<double, double>, Double3> falls_;
};

std::optional<Diagnostic> failure_of(const WalkCheck& check, const Floors& floors,
                                     const std::optional<Double3>& seed, double least_area,
                                     const ProgressShare& progress) {
  const auto failure = [](const Phrase& cause, const Phrase& remedy) {
    return Diagnostic{code::kNotWalkable, "", cause, remedy};
  };
  const WorldVoxels& voxels = floors.voxels();
  if (!check.spawn && seed)
    return failure(fmt::format("the walker cannot stand at the seed {}", typed_seed(*seed)),
                   seed_advice(floors, progress));
  if (!check.spawn) return failure("there is no place to stand", advice_to_inspect());
  const std::string spawn = voxels.point_text(*check.spawn);
  const AreaId best = floors.best_area();
  if (floors.areas()[check.area].is_roof && !floors.areas()[best].is_roof)
    return failure(fmt::format("the spawn {} is on a roof", spawn), seed_advice(floors, progress));
  if (check.reachable_area < least_area) {
    return failure(fmt::format("only {} can be reached from {}, under the {} asked for",
                               area_text(check.reachable_area), spawn, area_text(least_area)),
                   best != check.area ? seed_advice(floors, progress)
                                      : phrase("no floor is larger, so {}, or lower {}",
                                               advice_to_inspect(), setting::kMinArea));
  }
  if (check.falls.empty()) return std::nullopt;
  return failure("one can fall out of the world, as at " + voxels.point_text(check.falls.front()),
                 phrase("add {}, which puts walls there", setting::kWalk));
}

}  // namespace

// Whole numbers keep the directions the same everywhere.
std::array<Heading, 16> headings_from(const Floors& floors, const Int3& foot) {
  constexpr std::array<ColumnOffset, 4> kQuarter{{{0, -2}, {1, -2}, {2, -2}, {2, -1}}};
  constexpr size_t kLooks = 16;
  const WalkerShape& shape = floors.shape();
  SetReader reader = floors.solids();
  std::array<Double3, kLooks> headings{};
  std::array<int32_t, kLooks> room{};
  for (size_t look = 0; look < kLooks; ++look) {
    ColumnOffset way = kQuarter[look % 4];
    for (size_t turn = 0; turn < look / 4; ++turn) way = {-way.z, way.x};
    const double length = std::sqrt(way.x * way.x + way.z * way.z);
    headings[look] = {way.x / length, 0, way.z / length};
    const auto is_open = [&](int32_t distance) {
      return reader.is_free(
          foot[0] + static_cast<int32_t>(std::lround(distance * headings[look][0])),
          foot[2] + static_cast<int32_t>(std::lround(distance * headings[look][2])),
          {foot[1] + shape.height / 2, foot[1] + shape.height});
    };
    while (room[look] < 10 * shape.height && is_open(room[look])) ++room[look];
  }
  const auto fan = [&](size_t look) {
    return std::sqrt(room[(look + kLooks - 1) % kLooks]) + 2 * std::sqrt(room[look]) +
           std::sqrt(room[(look + 1) % kLooks]);
  };
  std::array<Heading, kLooks> all{};
  for (size_t look = 0; look < kLooks; ++look) all[look] = {headings[look], fan(look)};
  return all;
}

std::string typed_seed(const Double3& seed) {
  return seed[1] == kOnTheGround ? fmt::format("{},{}", seed[0], seed[2])
                                 : fmt::format("{}", fmt::join(seed, ","));
}

WalkCheck check_walk(const Floors& floors, const std::optional<Double3>& seed, double least_area,
                     const ProgressShare& progress) {
  WalkCheck check;
  const std::optional<Stand> start = seed ? floors.stand_under(*seed, floors.walker().radius)
                                          : clearest_stand(floors, progress.part(0.5));
  if (start) {
    const Stand& stand = *start;
    check.spawn = floors.position_of(stand.foot);
    check.heading =
        std::ranges::max(headings_from(floors, stand.foot), {}, &Heading::openness).direction;
    check.foot = stand.foot;
    check.area = stand.area;
    check.reachable_area = floors.size_of(stand.area);
    check.falls = FallSearch(floors).from(stand.area, progress.part(seed ? 1 : 0.5));
  }
  check.floor_area = floor_area_of(floors);
  if (check.spawn && floors.areas()[check.area].is_roof) check.floor_area += check.reachable_area;
  check.failure = failure_of(check, floors, seed, least_area, progress);
  return check;
}

double floor_area_of(const Floors& floors) {
  double sum = 0;
  for (AreaId area = 0; area < floors.areas().size(); ++area)
    sum += floors.areas()[area].is_roof ? 0 : floors.size_of(area);
  return sum;
}

Double3 seed_at(const Floors& floors, const Int3& foot) {
  Int3 voxel = foot;
  voxel[1] += floors.shape().height * 3 / 5;
  return floors.voxels().centre_of(voxel);
}

Phrase advice_to_inspect() {
  return phrase("run {} to check the scene's scale and which way is up", setting::kInspect);
}

Phrase seed_advice(const Floors& floors, const ProgressShare& progress) {
  const std::optional<Stand> stand = clearest_stand(floors, progress.part(0));
  if (!stand) return "there is no place to stand; " + advice_to_inspect();
  return phrase("use {} {}, on a floor of {}", setting::kSeed,
                floors.voxels().point_text(seed_at(floors, stand->foot)),
                area_text(floors.size_of(stand->area)));
}

std::string walk_text(const WalkCheck& check) {
  return fmt::format("{} from {:.2f}, which is {:.0f}% of all floor",
                     area_text(check.reachable_area), fmt::join(check.spawn.value(), ","),
                     100 * check.reachable_area / check.floor_area);
}

std::string area_text(double area) {
  return area < 100 ? fmt::format("{:.3g} m²", area) : fmt::format("{:.0f} m²", area);
}

}  // namespace splatkiln
