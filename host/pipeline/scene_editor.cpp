#include "pipeline/scene_editor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "analysis/dense_part.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/system_limits.hpp"
#include "edit/broken_splats.hpp"
#include "edit/filters.hpp"
#include "edit/mover.hpp"
#include "edit/scene_source.hpp"
#include "edit/voxel_filters.hpp"
#include "pipeline/scene_text.hpp"
#include "pipeline/scene_upload.hpp"
#include "pipeline/voxel_advice.hpp"

namespace splatkiln {
namespace {

// The recipe goes on from some rows of the scene that it made.
void continue_from(Scene scene, HostArray<uint32_t> rows, Recipe& recipe) {
  Recipe next(make_scene_source(recipe.name(), std::move(scene), std::move(rows)));
  next.to_world = recipe.to_world;
  next.has_cut_sh = recipe.has_cut_sh;
  recipe = std::move(next);
}

// As the back ends take them.
HostArray<Splat> splats_in_ply_frame(const Scene& scene, const Recipe& recipe) {
  const Mover mover(Transform::of_ply_frame().turned_back().after(recipe.to_world));
  HostArray<Splat> splats(scene.splats.size());
  parallel_pieces(splats.size(), 4096, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Float3& position = (splats[i] = scene.splats[i]).position;
      mover.move(splats[i], scene.positions.empty() ? Double3{position[0], position[1], position[2]}
                                                    : scene.positions[i]);
    }
    if (none_has_fault(splats.span().subspan(begin, end - begin))) return;
    throw Error(
        fmt::format("{}: the transform before -F or -C gives the splats a negative size, or values "
                    "too large for floats; check -s and -t",
                    recipe.name()));
  });
  return splats;
}

}  // namespace

std::string describe_faults(const FaultCounts& counts) {
  std::vector<std::string> parts;
  for (size_t fault = 0; fault < counts.size(); ++fault) {
    if (counts[fault] > 0) parts.push_back(fmt::format("{} {}", counts[fault], kFaultNames[fault]));
  }
  return fmt::format("a NaN, an infinity or a zero rotation; by cause: {}", fmt::join(parts, ", "));
}

std::string describe_dropped(const std::string& name, uint64_t splats, const FaultCounts& counts) {
  return fmt::format("{}: dropped {} of {} splats as broken ({})", name,
                     std::accumulate(counts.begin(), counts.end(), uint64_t{0}), splats,
                     describe_faults(counts));
}

LoadedScene SceneEditor::load(const Recipe& recipe, ScenePlan plan) {
  plan.memory_bytes = available_memory_bytes();
  LoadedScene loaded = load_scene(recipe, plan, context_.kernels, context_.progress);
  for (size_t part = 0; part < recipe.parts.size(); ++part) {
    const FaultCounts& counts = loaded.dropped[part];
    const uint64_t dropped = std::accumulate(counts.begin(), counts.end(), uint64_t{0});
    for (size_t fault = 0; fault < counts.size(); ++fault) dropped_[fault] += counts[fault];
    // The job's error says it all.
    if (dropped == 0 ||
        (loaded.scene.splats.empty() && recipe.parts.size() == context_.job.inputs.size()))
      continue;
    const SplatSource::Description& source = recipe.parts[part].source->description();
    const std::string message = describe_dropped(source.name, source.count, counts);
    if (context_.job.has<BrokenFilter>()) {
      context_.listener.note(message);
    } else {
      context_.warn(message + "; pass -N if that is expected");
    }
  }
  return loaded;
}

LoadedScene SceneEditor::load_onto_device(const Recipe& recipe, ScenePlan plan) {
  if (!context_.device.has_gpu()) return load(recipe, std::move(plan));
  SceneUpload upload(context_.device, recipe.source_splats(), context_.progress);
  plan.on_splats_read = [&](std::span<const Splat> splats) { upload.offer(splats); };
  LoadedScene loaded = load(recipe, std::move(plan));
  loaded.scene.on_device = upload.finish(loaded.scene.splats.span());
  return loaded;
}

template <class Filter>
void SceneEditor::apply(const Filter& filter, Recipe& recipe) {
  add_filter(recipe, filter);
}

void SceneEditor::apply(const Actions& actions, Recipe& recipe) {
  for (const Action& action : actions)
    std::visit([&](const auto& one) { this->apply(one, recipe); }, action);
}

void SceneEditor::apply(const Transform& transform, Recipe& recipe) {
  recipe.to_world = transform.after(recipe.to_world);
}

void SceneEditor::apply(const BrokenFilter& filter, Recipe& recipe) {
  add_filter(recipe, filter, context_.kernels);
}

void SceneEditor::apply(const HarmonicsFilter& filter, Recipe& recipe) {
  if (filter.degree <= kMaxShDegree) recipe.has_cut_sh = false;
  recipe.set_sh_degree(std::min(filter.degree, recipe.info.sh_degree));
}

void SceneEditor::apply(const MortonOrder& /*order*/, Recipe& recipe) {
  Scene scene = load(recipe, {false, true}).scene;
  HostArray<uint32_t> order;
  context_.device.run(context_.progress, [&](Backend& backend) {
    order = backend.sort(scene.splats.span(), SplatOrder::kMorton, context_.progress).rows;
  });
  continue_from(std::move(scene), std::move(order), recipe);
}

HostArray<uint32_t> SceneEditor::rows_passing(const VoxelFilter& filter, const Scene& scene,
                                              const Recipe& recipe) {
  if (scene.splats.empty()) return {};
  Progress& progress = context_.progress;
  progress.begin(Stage::kEdit);
  const HostArray<Splat> splats = splats_in_ply_frame(scene, recipe);
  const Double3 seed =
      context_.job.seed ? *context_.job.seed : find_dense_part(splats.span()).heart;
  VoxelOptions options = voxel_options_for(filter, splats.span(), seed);
  options.memory_bytes = available_memory_bytes();
  context_.device.weigh_voxels(splats.span(), options);
  HostCells cells{};
  try {
    context_.device.run(progress, [&](Backend& backend) {
      cells = backend.to_host(backend.rasterize(splats.span(), options, progress), progress);
    });
  } catch (const LimitError& error) {
    const char* option = filter.wants_cluster ? "-C" : "-F";
    const std::optional<double> size =
        advise_on_voxels(splats.span(), options, context_.kernels).size;
    throw LimitError(fmt::format(
        "{}: cannot voxelize it at size {} for {}: {}; {}put -B or -V scale_0,lt,SIZE before it to "
        "drop distant or giant splats",
        recipe.name(), options.size, option, error.what(),
        size
            ? fmt::format("use {} {},{},{}, or ", option, *size, filter.opacity, filter.least_share)
            : ""));
  }
  progress.begin(Stage::kEdit);
  return splats_passing(filter, splats.span(), seed, std::move(cells));
}

void SceneEditor::apply(const VoxelFilter& filter, Recipe& recipe) {
  Scene scene = load(recipe, {false, true}).scene;
  HostArray<uint32_t> rows = rows_passing(filter, scene, recipe);
  context_.listener.detail(fmt::format("{}: {} keeps {} of {} splats", recipe.name(),
                                       filter.wants_cluster ? "-C" : "-F", rows.size(),
                                       scene.splats.size()));
  // The reference's opacities pass through their logits here, which a later -V can tell.
  scene.info.has_linear_opacity = scene.info.opacity_may_exceed_one = false;
  scene.opacities = {};
  continue_from(std::move(scene), std::move(rows), recipe);
}

void SceneEditor::apply(const Describe& describe, Recipe& recipe) {
  SceneSummary summary;
  summary.count = recipe.source_splats();
  summary.info = recipe.info;
  if (describe.with_statistics || recipe.has_filters) {
    Recipe in_world = recipe;
    if (describe.with_statistics) in_world.move_into({});
    const Scene scene =
        load_scene(in_world, {false, describe.with_statistics, available_memory_bytes(), true},
                   context_.kernels, context_.progress)
            .scene;
    context_.progress.begin(Stage::kEdit);
    summary.count = scene.splats.size();
    if (describe.with_statistics) summary.statistics = statistics_of(scene);
  }
  summary.level_counts = {summary.count};
  if (const SplatSource::Description& source = recipe.parts.front().source->description();
      recipe.parts.size() == 1) {
    summary.format = source.format;
    summary.level = source.level;
    if (!source.level_counts.empty()) summary.level_counts = source.level_counts;
  }
  context_.listener.print(describe.as_json ? to_json(summary) : to_text(summary));
}

}  // namespace splatkiln
