#include "collision/walk_step.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collision/set_search.hpp"
#include "collision/walk_check.hpp"
#include "collision/walk_space.hpp"
#include "core/text.hpp"

namespace splatkiln {
namespace {

void warn_of_lost_rooms(const Floors& floors, AreaId own, const Warn& warn) {
  for (AreaId id = 0; id < floors.areas().size(); ++id) {
    const Area& area = floors.areas()[id];
    if (id == own || 4 * area.sheltered < 3 * area.stands ||
        3 * area.appeal < floors.areas()[own].appeal || floors.size_of(id) < kLeastWalkableArea) {
      continue;
    }
    warn({code::kFloorCutOff, "",
          phrase("{} closes a floor of {}, from {} to {}, since no way on foot leads there",
                 setting::kWalk, area_text(floors.size_of(id)),
                 floors.voxels().point_text(floors.position_of(area.feet.min)),
                 floors.voxels().point_text(floors.position_of(area.feet.max))),
          "if it should be reachable, look for the obstacle in the preview"});
  }
}

}  // namespace

void keep_walkable(Filled& filled, std::shared_ptr<const Floors> floors, const Warn& warn,
                   const ProgressShare& progress) {
  const Double3 seed = filled.seed.value();
  const std::optional<Stand> start = floors->stand_under(seed, floors->walker().height / 2);
  if (!start) {
    return warn({code::kStepSkipped, "",
                 phrase("{} was skipped: the walker cannot stand at or near the seed {}",
                        setting::kWalk, fmt::join(seed, ",")),
                 seed_advice(*floors, progress)});
  }
  const std::optional<Stand> near = floors->stand_under(seed, floors->walker().radius);
  if (!near || near->foot != start->foot) {
    filled.seed = seed_at(*floors, start->foot);
    const std::string place = filled.voxels.point_text(*filled.seed);
    warn({code::kSeedMoved, "",
          phrase("{} moved the seed from {}, where the walker has no room, to {}", setting::kWalk,
                 fmt::join(seed, ","), place),
          phrase("unless that is behind a wall, pass {} {}", setting::kSeed, place)});
  }
  const AreaId own = start->area;
  const AreaId best = floors->best_area();
  const bool is_roof = floors->areas()[own].is_roof;
  const double size = floors->size_of(own);
  // A floor that shows the same as the best one has little appeal, but is no mistake.
  const bool is_outdone = 10 * floors->areas()[own].appeal < floors->areas()[best].appeal &&
                          2 * floors->areas()[own].seen <= floors->areas()[best].seen;
  if (is_roof || size < kLeastWalkableArea || is_outdone) {
    const bool is_small = size < kLeastWalkableArea || size < floors->size_of(best);
    const char* kind = is_roof ? "roof" : is_small ? "pocket" : "poor floor";
    warn({code::kSmallSpace, "",
          phrase("{} leaves only a {} of {} around {}", setting::kWalk, kind, area_text(size),
                 filled.voxels.point_text(*filled.seed)),
          own == best ? "no floor is better, so " + advice_to_inspect()
                      : seed_advice(*floors, progress)});
  } else {
    warn_of_lost_rooms(*floors, own, warn);
  }
  filled.voxels = walk_space(*floors, own, progress);
  filled.has_lid = has_open_sky(floors->areas()[own]);
  filled.walked = std::move(floors);
}

WorldVoxels without_lid(const Filled& filled) {
  WorldVoxels voxels = filled.voxels;
  if (!filled.has_lid) return voxels;
  VoxelBox kept = voxels.solid.grid;
  kept.max[1] = bounds_of(voxels.solid, Side::kOut).max[1];
  voxels.crop(kept);
  return voxels;
}

}  // namespace splatkiln
