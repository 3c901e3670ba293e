#include "collision/walk_step.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collision/walk_check.hpp"
#include "collision/walk_space.hpp"

namespace splatkiln {
namespace {

void warn_of_lost_rooms(const Floors& floors, Floors::Id own, const Warn& warn) {
  for (Floors::Id id = 0; id < floors.areas().size(); ++id) {
    const Floors::Area& area = floors.areas()[id];
    if (id == own || 4 * area.sheltered < 3 * area.stands ||
        3 * area.appeal < floors.areas()[own].appeal || floors.size_of(id) < kLeastWalkableArea) {
      continue;
    }
    warn(fmt::format(
        "--voxel-walk closes a floor of {}, from {} to {}, which no way on foot leads to; if one "
        "should, look for the obstacle in the preview",
        area_text(floors.size_of(id)),
        floors.voxels().point_text(floors.position_of(area.feet.min)),
        floors.voxels().point_text(floors.position_of(area.feet.max))));
  }
}

}  // namespace

void keep_walkable(Filled& filled, std::shared_ptr<const Floors> floors, const Warn& warn) {
  const Double3 seed = filled.seed.value();
  const Floors::Id start = floors->stand_under(seed, floors->walker().height / 2);
  if (start == Floors::kNone) {
    return warn(
        fmt::format("--voxel-walk was skipped: the walker cannot stand at or near the seed {}; {}",
                    fmt::join(seed, ","), seed_advice(*floors)));
  }
  if (start != floors->stand_under(seed, floors->walker().radius)) {
    filled.seed = seed_at(*floors, start);
    warn(fmt::format(
        "--voxel-walk moved the seed from {0}, where the walker has no room, to {1}; unless "
        "that is behind a wall, pass --seed-pos {1}",
        fmt::join(seed, ","), filled.voxels.point_text(*filled.seed)));
  }
  const Floors::Id own = floors->stands()[start].area;
  const Floors::Id best = floors->best_area();
  const bool is_roof = floors->areas()[own].is_roof;
  const double size = floors->size_of(own);
  if (is_roof || size < kLeastWalkableArea ||
      10 * floors->areas()[own].appeal < floors->areas()[best].appeal) {
    warn(fmt::format("--voxel-walk leaves only a {} of {} around {}; {}",
                     is_roof ? "roof" : "pocket", area_text(size),
                     filled.voxels.point_text(*filled.seed),
                     own == best ? "no floor is better, so run splatkiln inspect to check the "
                                   "scene's scale and which way is up"
                                 : seed_advice(*floors)));
  } else {
    warn_of_lost_rooms(*floors, own, warn);
  }
  filled.voxels = walk_space(*floors, own);
  filled.walked = std::move(floors);
}

}  // namespace splatkiln
