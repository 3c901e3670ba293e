#include "operations/convert.hpp"

#include <algorithm>

#include "edit/high_opacity.hpp"
#include "formats/loss_warnings.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "formats/voxel/voxel_writer.hpp"

namespace splatkiln {
namespace {

using Needs = Format::Needs;

bool any_needs(std::span<const Format* const> formats, Needs needs) {
  return std::any_of(formats.begin(), formats.end(),
                     [&](const Format* one) { return one->needs == needs; });
}

bool is_in_world_frame(const Format* format) { return format->needs == Needs::kWorldFrame; }

bool holds_high_opacity(const Format& format, const EncodeOptions& options) {
  return format.holds_high_opacity != nullptr && format.holds_high_opacity(options);
}

void write_voxels(MadeVoxels made, const OutputFiles& files, const CollisionOptions& options,
                  Context& context) {
  if (options.fills.any() || options.mesh) run_steps(made, options, context);
  for (const VoxelFiles& one : files.voxels) write_voxel_files(made, one, options, context);
}

}  // namespace

OutputFiles::OutputFiles(std::span<const std::string> names, const CollisionOptions& options,
                         OutputGroup& outputs) {
  for (const std::string& name : names) {
    const Format* format = formats.emplace_back(&output_format_of(name));
    if (format->needs == Needs::kVoxels) {
      if (outputs.has_older(name) || outputs.has_older(companion_of(name))) check_voxel_links(name);
      voxels.emplace_back(name, options, outputs);
    } else {
      scenes_.push_back({format, &outputs.add(name, format->role)});
    }
  }
  std::ranges::stable_sort(scenes_, {}, [](const SceneFile& file) { return file.format->needs; });
}

ScenePlan OutputFiles::plan(const EncodeOptions& options, const Context& context) const {
  const bool sh_bytes = any_needs(formats, Needs::kShBytes);
  const bool palette = any_needs(formats, Needs::kPalette);
  const bool has_report = context.report_file() != nullptr;
  return {.sh_bytes = sh_bytes,
          .all_columns = any_needs(formats, Needs::kAllColumns) ||
                         any_needs(formats, Needs::kLevels) || (palette && has_report),
          .opacities = any_needs(formats, Needs::kOpacities),
          .measures_errors = sh_bytes && has_report,
          .high_opacities = std::ranges::any_of(
              formats, [&](const Format* one) { return holds_high_opacity(*one, options); }),
          .all_columns_of_files = palette,
          .world_frame = any_needs(formats, Needs::kWorldFrame),
          .only_world_frame = !formats.empty() && std::ranges::all_of(formats, is_in_world_frame)};
}

void OutputFiles::encode(WorkingScene& working, const EncodeOptions& options, Context& context,
                         LoadedLevels levels) const {
  Scene& scene = working.scene();
  const auto on_device = std::bind_front(&Device::run, &context.device(), std::ref(context));
  const bool measures_errors = context.report_file() != nullptr;
  std::vector<SceneFile> files = scenes_;
  // Widening cannot be undone, so the files that don't need it come first.
  if (scene.info.has_merged_opacities) {
    std::stable_partition(files.begin(), files.end(), [&](const SceneFile& file) {
      return holds_high_opacity(*file.format, options);
    });
  }
  for (const SceneFile& file : files) {
    if (!holds_high_opacity(*file.format, options)) widen_merged_splats(scene);
    if (file.format->needs == Needs::kShBytes) {
      scene.free_float_columns();
      warn_of_clipped_sh(working.clipped_splats(), scene.view().size(), file.sink->name(),
                         context.warn);
    }
    // The scene may yet have to be widened for the voxels, which takes its opacities.
    const bool is_last = &file == &files.back() && !scene.info.has_merged_opacities;
    Scene& written = is_in_world_frame(file.format) ? working.world_scene() : scene;
    context.report.written[file.sink->name()] =
        file.format->write({written, is_last, options, measures_errors, *file.sink, context.outputs,
                            context, context.warn, on_device, context.kernels, levels.coarser,
                            levels.environment ? &*levels.environment : nullptr});
  }
  widen_merged_splats(scene);
  scene.free_float_columns();
  scene.positions = {};
  working.world_scene() = {};
}

Workload workload_of(std::span<const Format* const> formats, const OutputOptions& options) {
  Workload workload;
  if (any_needs(formats, Needs::kShBytes))
    workload.add(options.order.value_or(SplatOrder::kMorton));
  const bool has_levels = any_needs(formats, Needs::kLevels);
  workload.tasks[Workload::kPalette] = has_levels || any_needs(formats, Needs::kPalette);
  workload.tasks[Workload::kDecimation] = has_levels && options.lod.levels != 1;
  if (any_needs(formats, Needs::kVoxels)) workload.add(options.voxels.model);
  return workload;
}

void convert(Source source, std::span<const std::string> names, const OutputOptions& options,
             Context& context) {
  const OutputFiles files(names, options, context.outputs);
  context.add_report_file();
  std::vector<Source> coarser_levels = std::move(source.coarser_levels);
  std::vector<Source> environment = std::move(source.environment);
  WorkingScene working(std::move(source), files.plan(options, context),
                       workload_of(files.formats, options), context);
  if (!context.outputs.files().empty()) working.warn_if_far_from_origin();
  LoadedLevels levels;
  if (any_needs(files.formats, Needs::kLevels))
    levels = load_levels(std::move(coarser_levels), std::move(environment), options.sog.version > 2,
                         context);
  files.encode(working, options, context, std::move(levels));
  if (!files.voxels.empty()) {
    MadeVoxels made = voxelize(working, options, files.voxels[0].header.name(), context);
    working.scene() = {};
    write_voxels(std::move(made), files, options, context);
  }
  context.commit();
}

MadeVoxels make_voxels(Source source, const CollisionOptions& options, Context& context) {
  WorkingScene working(std::move(source), {}, Workload().add(options.voxels.model), context);
  working.warn_if_far_from_origin();
  MadeVoxels made = voxelize(working, options, working.name, context);
  working.scene() = {};
  if (options.fills.any()) run_steps(made, options, context);
  return made;
}

void convert(MadeVoxels made, std::span<const std::string> names, const CollisionOptions& options,
             Context& context) {
  const OutputFiles files(names, options, context.outputs);
  context.add_report_file();
  if (!files.voxels.empty()) {
    made.name = files.voxels[0].header.name();
    write_voxels(std::move(made), files, options, context);
  }
  context.commit();
}

}  // namespace splatkiln
