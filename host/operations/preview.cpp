#include "operations/preview.hpp"

#include <fmt/ranges.h>

#include <filesystem>

#include "analysis/dense_part.hpp"
#include "analysis/upright.hpp"
#include "operations/stored_files.hpp"
#include "preview/preview.hpp"

namespace splatkiln {

std::vector<std::string> scene_names(const Report& report) {
  namespace fs = std::filesystem;
  std::vector<std::string> names;
  for (const Recipe::InputFile& input : report.inputs) {
    fs::path path = input.path;
    if (path.filename() == "environment.sog" && !names.empty()) continue;
    // Only its folder tells such a scene from others. A streamed scene's parts are named like 2_0.
    if (path.filename() == "meta.json" || path.filename() == "lod-meta.json") {
      path = fs::absolute(path).lexically_normal().parent_path();
      if (path.filename().string().find_first_not_of("0123456789_") == std::string::npos &&
          report.inputs.size() > 1)
        path = path.parent_path();
    }
    if (std::ranges::count(names, path.filename().string()) == 0) names.push_back(path.filename());
  }
  return names;
}

std::string title_of(const Report& report) {
  return fmt::to_string(fmt::join(scene_names(report), ", "));
}

void write_preview(std::optional<Source> source, const std::string& voxels_path,
                   const std::string& name, const CollisionOptions& options, Context& context) {
  Sink& picture = context.outputs.add(name);
  context.add_report_file();
  std::optional<WorkingScene> working;
  if (source)
    working.emplace(std::move(*source), ScenePlan(), Workload(), context).warn_if_far_from_origin();
  std::optional<Floors> floors;
  const ProgressShare stage(context);
  std::shared_ptr<const Octree> octree;
  if (!voxels_path.empty()) octree = open_voxels(voxels_path, context).octree;

  context.begin(Stage::kPreview);
  if (octree)
    floors.emplace(
        floors_of(*std::exchange(octree, nullptr), options.walker(), voxels_path, stage.part(0.4)));
  preview::Subject subject{title_of(context.report), {}, {}, std::nullopt};
  if (working) {
    subject.splats = working->scene().splats.span();
    subject.dense = find_dense_part(subject.splats).box;
    const Upright upright = find_upright(subject.splats, subject.dense);
    if (upright.up == Upright().up) subject.floor = upright.floor;
  }
  if (floors) {
    const WalkCheck& check = context.report.walk.emplace(
        check_walk(*floors, options.seed, options.least_area, stage.part(0.1)));
    if (check.failure) context.warn(check.failure_about(voxels_path));
    if (working && overlap(subject.dense, floors->voxels().bounds).empty()) {
      context.warn({code::kScenesDiffer, voxels_path, "these voxels are not where the scene is",
                    "give the scene the transforms that the voxels were made with"});
    }
    subject.collision.emplace(preview::Collision{*floors, check, *floors});
  }
  picture.write_text(0, preview::draw(subject, stage.part(floors ? 0.5 : 1)));
  context.commit();
}

}  // namespace splatkiln
