#include "operations/scene_editor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/dense_part.hpp"
#include "core/parallel.hpp"
#include "core/system_limits.hpp"
#include "core/text.hpp"
#include "edit/broken_splats.hpp"
#include "edit/decimate.hpp"
#include "edit/filters.hpp"
#include "edit/mover.hpp"
#include "edit/scene_source.hpp"
#include "edit/voxel_filters.hpp"
#include "operations/scene_text.hpp"
#include "operations/voxel_advice.hpp"

namespace splatkiln {
namespace {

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
    throw Error(code::kBadTransform, recipe.name(),
                phrase("the transform before {} or {} gives the splats a negative size, or values "
                       "too large for floats",
                       setting::kFilterFloaters, setting::kFilterCluster),
                phrase("check {} and {}", setting::kScale, setting::kTranslate));
  });
  return splats;
}

setting::Name setting_of(const VoxelFilter& filter) {
  return filter.wants_cluster ? setting::kFilterCluster : setting::kFilterFloaters;
}

void check_can_decimate(const Scene& scene, const Decimation& decimation, const std::string& name) {
  const size_t splats = scene.splats.size();
  const size_t count = decimation.splats_left(splats);
  if (count == 0) {
    throw Error(code::kEmptyScene, name,
                fmt::format("{}% of its {} splats is less than one", decimation.amount, splats),
                phrase("give {} a larger percentage, or a number of splats", setting::kDecimate));
  }
  refuse_to_decimate_beyond_memory(scene, count, name);
}

}  // namespace

std::string describe_faults(const FaultCounts& counts) {
  std::vector<std::string> parts;
  for (size_t fault = 0; fault < counts.size(); ++fault) {
    if (counts[fault] > 0) parts.push_back(fmt::format("{} {}", counts[fault], kFaultNames[fault]));
  }
  return fmt::format("a NaN, an infinity or a zero rotation; by cause: {}", fmt::join(parts, ", "));
}

void SceneEditor::tell_of_broken(const std::string& name, uint64_t splats,
                                 const FaultCounts& dropped) const {
  if (total_of(dropped) == 0) return;
  const std::string cause = fmt::format("dropped {} of {} splats as broken ({})", total_of(dropped),
                                        splats, describe_faults(dropped));
  if (expects_broken_) return context_.listener.note(name + ": " + cause);
  context_.warn({code::kBrokenSplats, name, cause, {"pass -N if that is expected", ""}});
}

void SceneEditor::tell_of_filter(const Recipe::FilterName& filter, uint64_t splats,
                                 uint64_t removed) const {
  context_.listener.note(fmt::format("{}: {} removed {} of {} splats", filter.scene,
                                     filter.setting.command, removed, splats));
}

void SceneEditor::tell_of_removed(const Recipe& recipe, const LoadedScene& loaded) const {
  for (const FilterEffect& effect : loaded.filtered)
    tell_of_filter(*effect.filter, effect.splats_before, effect.removed);
  for (size_t part = 0; part < recipe.parts.size(); ++part) {
    const SplatSource::Description& source = recipe.parts[part].source->description();
    tell_of_broken(source.name, source.count, loaded.dropped[part]);
  }
}

Scene SceneEditor::load_valid_splats(Recipe& recipe) const {
  LoadedScene loaded =
      load_scene(recipe, {.all_columns = true, .memory_bytes = available_memory_bytes()},
                 context_.kernels, context_);
  for (const FaultCounts& counts : loaded.dropped) add_to(recipe.history.dropped, counts);
  tell_of_removed(recipe, loaded);
  return std::move(loaded.scene);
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
  if (!transform.rotates()) return;
  recipe.history.has_own_chunks = false;
  // Brush and nerfstudio write this comment, and some viewers obey it.
  std::erase_if(recipe.info.comments, [](const std::string& comment) {
    return lower_case(comment).find("vertical axis") != std::string::npos;
  });
}

void SceneEditor::apply(const BrokenFilter& filter, Recipe& recipe) {
  add_filter(recipe, filter, context_.kernels);
}

void SceneEditor::apply(const HarmonicsFilter& filter, Recipe& recipe) {
  if (filter.degree <= kMaxShDegree) recipe.has_cut_sh = false;
  recipe.set_sh_degree(std::min(filter.degree, recipe.info.sh_degree));
}

void SceneEditor::apply(const MortonOrder& /*order*/, Recipe& recipe) {
  Scene scene = load_valid_splats(recipe);
  HostArray<uint32_t> order;
  context_.device().run(context_, [&](Backend& backend) {
    order = backend.sort(scene.splats.span(), SplatOrder::kMorton, context_).rows;
  });
  recipe.continue_from(make_scene_source(recipe.name(), std::move(scene), std::move(order)));
  recipe.history.has_own_chunks = false;
}

HostArray<uint32_t> SceneEditor::rows_passing(const VoxelFilter& filter, const Scene& scene,
                                              const Recipe& recipe) {
  if (scene.splats.empty()) return {};
  context_.begin(Stage::kEdit);
  const HostArray<Splat> splats = splats_in_ply_frame(scene, recipe);
  Double3 seed = seed_ ? *seed_ : find_dense_part(splats.span()).middle;
  if (seed[1] == kOnTheGround) seed[1] = find_dense_part(splats.span()).middle[1];
  VoxelOptions options = voxel_options_for(filter, splats.span(), seed);
  options.memory_bytes = available_memory_bytes();
  context_.device().weigh_voxels(splats.span(), options);
  HostCells cells{};
  try {
    context_.device().run(context_, [&](Backend& backend) {
      cells = backend.to_host(backend.rasterize(splats.span(), options, context_), context_);
    });
  } catch (const LimitError& error) {
    const setting::Name name = setting_of(filter);
    const std::optional<double> size =
        advise_on_voxels(splats.span(), options, context_.kernels, ProgressShare(context_)).size;
    throw LimitError(
        error.code(), recipe.name(),
        phrase("cannot voxelize it at size {} for {}: {}", options.size, name,
               error.diagnostic().cause),
        (size ? phrase("use {} {},{},{}, or ", name, *size, filter.opacity, filter.least_share)
              : "") +
            phrase("drop distant or very large splats before it, with {} or {} scale_0,lt,SIZE",
                   setting::kFilterBox, setting::kFilterValue));
  }
  context_.begin(Stage::kEdit);
  return splats_passing(filter, splats.span(), seed, std::move(cells));
}

void SceneEditor::apply(const VoxelFilter& filter, Recipe& recipe) {
  widen_merged_splats(recipe);
  Scene scene = load_valid_splats(recipe);
  HostArray<uint32_t> rows = rows_passing(filter, scene, recipe);
  tell_of_filter({recipe.name(), setting_of(filter)}, scene.splats.size(),
                 scene.splats.size() - rows.size());
  // The reference's opacities pass through their logits here, which a later -V can tell.
  scene.info.has_linear_opacity = scene.info.opacity_may_exceed_one = false;
  scene.opacities = {};
  recipe.continue_from(make_scene_source(recipe.name(), std::move(scene), std::move(rows)));
}

void SceneEditor::apply(const Decimation& decimation, Recipe& recipe) {
  Scene scene = load_valid_splats(recipe);
  const size_t splats = scene.splats.size();
  if (const size_t count = decimation.splats_left(splats); count < splats) {
    check_can_decimate(scene, decimation, recipe.name());
    context_.device().run(
        context_, [&](Backend& backend) { scene = decimate(scene, {count}, backend, context_); });
    recipe.history.has_own_chunks = false;
    context_.listener.note(fmt::format("{}: {} merged {} splats into {}", recipe.name(),
                                       setting::kDecimate.command, splats, count));
  }
  HostArray<uint32_t> rows = numbers_below(scene.splats.size());
  recipe.continue_from(make_scene_source(recipe.name(), std::move(scene), std::move(rows)));
}

void SceneEditor::apply(const Describe& describe, Recipe& recipe) {
  SceneSummary summary;
  summary.count = recipe.source_splats();
  summary.info = recipe.info;
  if (describe.with_statistics || recipe.has_filters) {
    Recipe in_world = recipe;
    if (describe.with_statistics) in_world.move_into({});
    const Scene scene = load_scene(in_world,
                                   {.all_columns = describe.with_statistics,
                                    .memory_bytes = available_memory_bytes(),
                                    .keeps_broken = true},
                                   context_.kernels, context_)
                            .scene;
    context_.begin(Stage::kEdit);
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
