#include "operations/publish.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "analysis/dense_part.hpp"
#include "collision/walk_step.hpp"
#include "core/text.hpp"
#include "formats/viewer_settings.hpp"
#include "operations/inspect.hpp"
#include "operations/preview.hpp"
#include "operations/sealing.hpp"
#include "operations/site_page.hpp"
#include "operations/stored_files.hpp"
#include "preview/preview.hpp"

namespace splatkiln {
namespace {

// Facts of the viewer.
constexpr double kEyeHeight = 1.5;
constexpr double kLeastWidthToWalk = 5;
// No room has it in metres.
constexpr double kAbsurdCeiling = 40;

void warn_of_shape(const std::string& name, std::span<const Splat> splats, const Upright& upright,
                   const Warn& warn) {
  const Phrase find_scale = phrase("add the {} that {} with {} suggests", setting::kScale,
                                   setting::kInspect, setting::kCeilingHeight);
  if (upright.is_tipped() && upright.has_clear_axis) {
    warn({code::kNotUpright, name, fmt::format("the scene seems to {}", posture_text(upright)),
          phrase("if the picture agrees, add {} {}{}", setting::kRotate,
                 fmt::join(upright.rotation(), ","),
                 upright.doubt.empty() ? "" : " (unsure: " + upright.doubt + ")")});
  }
  if (upright.has_clear_axis && upright.ceiling &&
      *upright.ceiling - *upright.floor > kAbsurdCeiling) {
    warn({code::kOddScale, name,
          fmt::format("the ceiling is {:.0f} above the floor, so the units seem not to be metres",
                      *upright.ceiling - *upright.floor),
          find_scale});
  }
  const Box<double> bounds = centre_bounds(splats);
  const double width = std::min(bounds.max[0] - bounds.min[0], bounds.max[2] - bounds.min[2]);
  if (width >= kLeastWidthToWalk) return;
  warn({code::kOddScale, name,
        fmt::format(
            "the scene is {:.2g} units wide, and the viewer offers no walking below {} units",
            width, kLeastWidthToWalk),
        "if its units are not metres, " + find_scale});
}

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

std::string settings_for(const WalkCheck& check, const Walker& walker) {
  Double3 eye = check.spawn.value();
  eye[1] += kEyeHeight * std::min(1.0, walker.height / Walker().height);
  return viewer_settings(eye,
                         {eye[0] + 2 * check.heading[0], eye[1], eye[2] + 2 * check.heading[2]});
}

}  // namespace

bool is_folder_name(const std::string& name) {
  return !name.empty() && (format_of(name) == nullptr || names_picture(name) || names_page(name)) &&
         !lower_case(name).ends_with(".json");
}

void set_publish_defaults(CollisionOptions& options) {
  options.voxelizes_dense_part = true;
  options.seed = std::nullopt;
  options.fills.walk = Walker();
  options.fills.least_island = 0.008;  // a cube of 20 cm
}

Workload workload_of_publish(const OutputOptions& options) {
  Workload workload =
      Workload().add(options.order.value_or(SplatOrder::kKd)).add(options.voxels.model);
  return options.sets_voxel_model ? workload : workload.add(VoxelModel::kWatertight);
}

void publish(Source source, const std::string& folder, const OutputOptions& options,
             Context& context) {
  const auto path_of = [&](const char* name) {
    return (std::filesystem::path(folder) / name).string();
  };
  const OutputFiles files(std::array{path_of(published::kSplats), path_of(published::kVoxels)},
                          options, context.outputs);
  Sink& settings = context.outputs.add(path_of(published::kSettings));
  Sink& picture = context.outputs.add(path_of(published::kPicture));
  context.add_report_file(path_of(published::kReport));
  WorkingScene working(std::move(source), files.plan(options, context),
                       workload_of_publish(options), context);
  working.warn_if_far_from_origin();
  const std::span<const Splat> splats = working.scene().splats.span();
  context.begin(Stage::kEdit);
  const Box<double> dense = find_dense_part(splats).box;
  warn_of_shape(working.name, splats, find_upright(splats, dense), context.warn);

  // A compressed PLY keeps its chunks if it can, or it would be rounded twice.
  const bool keeps_order = !options.order && working.history.has_own_chunks &&
                           working.history.splats_read == splats.size();
  files.encode(working, {options.order.value_or(SplatOrder::kKd), keeps_order}, context);
  MadeVoxels made = voxelize(working, options, path_of(published::kVoxels), context, dense);
  const bool is_sealed = !options.sets_voxel_model && seal_walls(made, splats, options, context);
  run_steps(made, options, context);
  write_voxel_files(made, files.voxels[0], options, context);
  context.report.voxels->is_sealed = is_sealed;
  made.octree = nullptr;

  context.begin(Stage::kWalk);
  const ProgressShare stage(context);
  const Filled& filled = made.filled.value();
  const Floors floors =
      floors_of(without_lid(filled), options.walker(), made.name, stage.part(0.7));
  const WalkCheck& check =
      context.report.walk.emplace(check_published(options, filled, floors, stage.part(0.3)));
  context.begin(Stage::kPreview);
  const preview::Collision collision{floors, check, filled.walked ? *filled.walked : floors};
  picture.write_text(
      0, preview::draw({title_of(context.report), splats, dense, std::nullopt, collision}, stage));

  context.begin(Stage::kWrite);
  if (!check.failure) {
    settings.write_text(0, settings_for(check, options.walker()));
    add_site_page(folder, {published::kSplats, published::kVoxels}, options.page, context);
    return context.commit();
  }
  for (const Sink* file : context.outputs.files()) {
    if (file != &picture && file != context.report_file()) context.outputs.drop(*file);
  }
  context.report.error = code::kNotWalkable;
  context.commit();
  Diagnostic failure = check.failure_about(working.name);
  failure.remedy = phrase(
      "{}; see {} (only that and the report are new: a scene that was there before is unchanged)",
      failure.remedy, picture.name());
  throw Error(failure);
}

}  // namespace splatkiln
