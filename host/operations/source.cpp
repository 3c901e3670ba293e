#include "operations/source.hpp"

#include "core/parallel.hpp"
#include "core/system_limits.hpp"
#include "core/text.hpp"
#include "device/started_gpu.hpp"
#include "edit/scene_source.hpp"
#include "formats/format.hpp"
#include "operations/scene_editor.hpp"

namespace splatkiln {
namespace {

std::shared_ptr<SplatSource> with_all_rows(const std::string& name, Scene scene) {
  HostArray<uint32_t> rows = numbers_below(scene.splats.size());
  return make_scene_source(name, std::move(scene), std::move(rows));
}

bool drops_harmonics(const Actions& actions) {
  return std::ranges::any_of(actions, [](const Action& action) {
    const auto* filter = std::get_if<HarmonicsFilter>(&action);
    return filter != nullptr && filter->degree == 0;
  });
}

Recipe merge(std::vector<Recipe> recipes, Context& context) {
  bool modes_differ = false;
  for (const Recipe& recipe : recipes) {
    modes_differ |= recipe.info.mode != recipes.front().info.mode;
    if (recipe.history.splats_read == 0 && recipes.size() > 1)
      context.warn({code::kEmptyInput, recipe.name(),
                    "the file holds no splats, and adds none to the merge"});
  }
  Recipe merged = Recipe::merged(std::move(recipes));
  if (modes_differ) {
    context.warn({code::kRenderModesDiffer, merged.name(),
                  "their render modes differ, so the merged scene gets the default one",
                  "convert them separately to keep each mode"});
  }
  return merged;
}

}  // namespace

std::string Source::name() const {
  return on_gpu && inputs.empty()
             ? kArraysName
             : names_text(inputs, [](const Input& input) { return input.recipe.name(); });
}

Actions Source::all_actions() const {
  Actions all = actions;
  for (const Input& input : inputs)
    all.insert(all.end(), input.actions.begin(), input.actions.end());
  return all;
}

Workload Source::added_to(Workload workload) const {
  for (const Input& input : inputs) workload.splats += input.recipe.source_splats();
  const bool has_harmonics = std::ranges::any_of(inputs, [&](const Input& input) {
    return input.recipe.info.sh_degree > 0 && !drops_harmonics(input.actions);
  });
  if (!has_harmonics || drops_harmonics(actions)) workload.tasks.reset(Workload::kPalette);
  return with_actions(workload, all_actions());
}

Workload with_actions(Workload workload, const Actions& actions) {
  if (has_action<MortonOrder>(actions)) workload.add(SplatOrder::kMorton);
  if (has_action<VoxelFilter>(actions)) workload.add(VoxelModel::kStandard);
  if (has_action<Decimation>(actions)) workload.tasks.set(Workload::kDecimation);
  return workload;
}

Source open_source(std::span<const InputPath> paths, const Actions& actions, int level,
                   Context& context) {
  Source source{{}, actions};
  for (const InputPath& input : paths)
    source.inputs.push_back({Recipe(open_scene(input.path, level)), input.actions});
  const bool expects_cut_sh = has_action<HarmonicsFilter>(source.all_actions());
  bool has_levels = false;
  for (Source::Input& input : source.inputs) {
    const SplatSource::Description& file = input.recipe.parts.front().source->description();
    input.recipe.history.files = {{file.name, file.format, file.file_bytes, file.count}};
    input.recipe.history.has_own_chunks = file.is_compressed_ply;
    has_levels |= !file.level_counts.empty();
    context.listener.detail(fmt::format("{}: {}, {} splats, SH degree {}", file.name, file.format,
                                        file.count, file.info.sh_degree));
    for (const Diagnostic& warning : file.warnings) context.warn(warning);
    if (file.stored_sh_degree <= kMaxShDegree || expects_cut_sh) continue;
    context.warn(
        {code::kShDegreeCut,
         file.name,
         fmt::format(
             "spherical harmonics of degree {} are cut to degree 3, the most that viewers draw",
             file.stored_sh_degree),
         {"pass -H 3 if that is expected", ""}});
  }
  if (!has_levels && level != 0 && level != -1) {
    context.warn({code::kOptionIgnored, source.name(),
                  phrase("{} {} does nothing, since only a lod-meta.json has levels",
                         setting::kLevel, level)});
  }
  if (source.added_to({}).splats == 0)
    throw Error(code::kEmptyScene, source.name(), "the file holds no splats",
                "export the scene again");
  return source;
}

Recipe edit(Source source, const Workload& later, Context& context) {
  if (source.on_gpu)
    source.inputs = {
        {copy_to_host(*source.on_gpu, *lease_gpu_of(*source.on_gpu, context), context)}};
  context.start_device(source.added_to(later));
  SceneEditor editor(source, context);
  std::vector<Recipe> recipes;
  for (Source::Input& input : source.inputs) {
    editor.apply(input.actions, input.recipe);
    recipes.push_back(std::move(input.recipe));
  }
  Recipe merged = merge(std::move(recipes), context);
  editor.apply(source.actions, merged);
  return merged;
}

void detach_from_source(Recipe& recipe, const std::string& name, Context& context) {
  const ScenePlan plan{
      .all_columns = true, .memory_bytes = available_memory_bytes(), .keeps_broken = true};
  recipe.continue_from(
      with_all_rows(name, load_scene(recipe, plan, context.kernels, context).scene));
}

std::shared_ptr<StartedGpu> lease_gpu_of(const GpuArrays& arrays, Context& context) {
  context.begin(Stage::kDeviceStart);
  try {
    return lease_gpu(arrays.gpu, {context.options.device.gpu_memory, arrays.stream});
  } catch (const DeviceError& error) {
    throw DeviceError(
        error.code(), "means",
        phrase("cannot use GPU {}, where it lies: {}", arrays.gpu, error.diagnostic().message()),
        "copy the arrays to the host first");
  }
}

Recipe copy_to_host(const GpuArrays& arrays, const StartedGpu& gpu, Context& context) {
  Scene scene;
  scene.info = arrays.info;
  try {
    gpu.backend().copy_to_host(arrays.splats, scene, context);
  } catch (const DeviceError& error) {
    throw DeviceError(
        error.code(), kArraysName,
        phrase("cannot copy them from GPU {}: {}", arrays.gpu, error.diagnostic().message()),
        "pass arrays on the host");
  }
  return Recipe(with_all_rows(kArraysName, std::move(scene)));
}

}  // namespace splatkiln
