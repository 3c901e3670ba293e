#include "operations/publish_collision.hpp"

#include "collision/walk_step.hpp"
#include "core/text.hpp"
#include "operations/sealing.hpp"
#include "operations/stored_files.hpp"

namespace splatkiln {
namespace {

// Walk mode leaves one floor, so only what it started from tells that floor's share and kind.
WalkCheck check_published(const CollisionOptions& options, const Filled& filled,
                          const Floors& floors, const ProgressShare& progress) {
  WalkCheck check = check_walk(floors, filled.seed, options.least_area, progress);
  if (!filled.walked) return check;
  const Floors& before = *filled.walked;
  check.floor_area = std::max(check.reachable_area, floor_area_of(before));
  if (!options.seed && before.areas()[before.best_area()].is_roof) {
    check.failure = {code::kNotWalkable, "", "the only floor found seems to be a roof",
                     phrase("{}, or if it is the right floor, pass {} {}", advice_to_inspect(),
                            setting::kSeed, before.voxels().point_text(filled.seed.value()))};
  }
  return check;
}

}  // namespace

const Floors& SiteCollision::captured() const {
  return made.filled->walked ? *made.filled->walked : *floors;
}

double SiteCollision::ground_cut_off() const {
  const std::vector<Area>& areas = captured().areas();
  if (!check.spawn || own_area().is_indoors()) return 0;
  const Area& own = own_area();
  double largest = 0;
  for (AreaId id = 0; id < areas.size(); ++id) {
    const Area& other = areas[id];
    if (id != captured_area && !other.is_indoors() && !other.is_roof &&
        !other.is_hollow_under(own) && (other.may_be_roof ? 1.0F : 2.0F) * other.seen > own.seen &&
        4 * other.stands > own.stands)
      largest = std::max(largest, captured().size_of(id));
  }
  return largest;
}

SiteCollision make_site_collision(const CollisionTask& task, const CollisionOptions& options,
                                  Context& context) {
  SiteCollision site{options, {}};
  site.warnings = context.warnings_held_during([&] {
    site.made = voxelize(task.working, options, task.name, context, task.dense);
    site.is_sealed = !options.sets_voxel_model &&
                     seal_walls(site.made, task.working.scene().splats.span(), options, context);
    run_steps(site.made, options, context);
  });
  context.begin(Stage::kWalk);
  const ProgressShare stage(context);
  const Filled& filled = site.made.filled.value();
  site.floors = std::make_shared<Floors>(
      floors_of(without_lid(filled), options.walker(), task.name, stage.part(0.7),
                filled.walked ? nullptr : options.fills.detail.get()));
  site.check = check_published(options, filled, *site.floors, stage.part(0.3));
  site.captured_area = site.check.area;
  if (const std::shared_ptr<const Floors>& before = filled.walked) {
    site.captured_area =
        before->stand_under(filled.seed.value(), options.walker().height / 2).value().area;
  }
  return site;
}

}  // namespace splatkiln
