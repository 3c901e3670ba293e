#include "commands/job.hpp"

#include <algorithm>
#include <filesystem>

#include "core/parallel.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "io/output_set.hpp"
#include "operations/compare.hpp"
#include "operations/earlier_site.hpp"
#include "operations/inspect.hpp"
#include "operations/preview.hpp"
#include "operations/publish.hpp"
#include "operations/site_page.hpp"

namespace splatkiln {
namespace {

std::string name_of(const Job& job) {
  if (job.inputs.empty()) return job.demo ? "the demo scene" : "";
  return names_text(job.inputs, [](const InputPath& input) { return input.path; });
}

// Before the outputs are opened, so that a bad input is named first.
Source source_of(const Job& job, Context& context) {
  Source source = job.demo ? Source{{{Recipe(make_demo_scene(*job.demo))}}, job.actions}
                           : open_source(job.inputs, job.actions, job.level, context);
  source.seed = job.seed;
  return source;
}

// With -w, a forgotten value would otherwise put the report in place of a scene.
void check_report_name(const Job& job) {
  const auto is_the_report = [&](const InputPath& input) {
    std::error_code absent;
    return std::filesystem::equivalent(input.path, job.report_path, absent);
  };
  if (job.report_path.empty() ||
      (lower_case(job.report_path).ends_with(".json") && format_of(job.report_path) == nullptr &&
       std::ranges::none_of(job.inputs, is_the_report) &&
       !is_the_report({job.sog.extras_path.value_or("")}) &&
       !is_the_report({job.page.settings_path})))
    return;
  throw Error(code::kBadUsage, job.report_path, "this is no name for a report",
              "give --report a name such as report.json");
}

void warn_of_idle_options(const Job& job, const Workload& workload, Context& context) {
  if (job.order && !workload.sorts()) {
    context.warn({code::kOptionIgnored, name_of(job),
                  "--order does nothing without a compressed PLY",
                  "add an output NAME.compressed.ply"});
  }
  if (workload.voxelizes() || (!job.fills.any() && !job.mesh && !job.sets_voxel_model)) return;
  context.warn(
      {code::kOptionIgnored, name_of(job),
       "fills, carve, walk mode, --collision-mesh and --voxel-model do nothing without voxels",
       "add an output NAME.voxel.json"});
}

MadeVoxels voxels_to_convert(const Job& job, const InputPath& input,
                             std::span<const Format* const> formats, Context& context) {
  if (job.inputs.size() > 1) {
    throw Error(
        code::kBadUsage, input.path, "voxels cannot be merged",
        "name them as the only input, or if this is meant as an output, put -o before each output");
  }
  if (!input.actions.empty() || !job.actions.empty() ||
      std::any_of(formats.begin(), formats.end(),
                  [](const Format* format) { return format->write != nullptr; })) {
    throw Error(
        code::kBadUsage, input.path,
        "voxels hold no splats, so they take no action and give no PLY or other scene",
        "name the scene that they were made from, or see splatkiln check and splatkiln query");
  }
  MadeVoxels made = open_voxels(input.path, context);
  if (job.sets_voxel_size && job.voxels.size != made.octree->voxel_size) {
    throw Error(
        code::kBadUsage, input.path,
        fmt::format("its voxels have size {}, not {}", made.octree->voxel_size, job.voxels.size),
        "leave --voxel-size out, or voxelize the scene again");
  }
  if (job.voxels.opacity != VoxelOptions().opacity || job.voxels.box || job.voxelizes_dense_part ||
      job.sets_voxel_model || job.level != 0) {
    context.warn(
        {code::kOptionIgnored, input.path,
         "--voxel-opacity, --voxel-box, --voxel-model and -L do nothing to finished voxels",
         "to change them, voxelize the scene again"});
  }
  return made;
}

void run_convert(const Job& job, Context& context) {
  const auto voxels = std::ranges::find_if(job.inputs, is_voxel_header, &InputPath::path);
  std::optional<Source> source;
  if (voxels == job.inputs.end()) source = source_of(job, context);
  std::vector<std::string> names = job.outputs;
  std::erase_if(names, [](const std::string& name) { return lower_case(name) == "null"; });
  std::vector<const Format*> formats(names.size());
  std::ranges::transform(names, formats.begin(),
                         [](const auto& name) { return &output_format_of(name); });
  warn_of_idle_options(job, workload_of(formats, job), context);
  OutputOptions options = job;
  if (source && std::ranges::count(formats, Format::Needs::kLevels, &Format::needs) > 0) {
    source = with_levels(std::move(*source), job.inputs, job.chosen_levels);
    // Whoever tags a level has made them all.
    if (!options.lod.levels &&
        std::ranges::any_of(job.inputs, [](const InputPath& input) { return input.lod_tag >= 0; }))
      options.lod.levels = 1 + source->coarser_levels.size();
  }
  if (source) return convert(std::move(*source), names, options, context);
  convert(voxels_to_convert(job, *voxels, formats, context), names, job, context);
}

Differences compare_inputs(const Job& job, Context& context) {
  const InputPath& a = job.inputs.at(0);
  const InputPath& b = job.inputs.at(1);
  if (is_voxel_header(a.path) != is_voxel_header(b.path)) {
    throw Error(code::kBadUsage, name_of(job), "splats cannot be compared with voxels",
                "name two scenes, or two .voxel.json files");
  }
  if (!is_voxel_header(a.path)) {
    Source first = source_of(job, context);
    Source second{{std::move(first.inputs[1])}, {}, job.seed};
    first.inputs.pop_back();
    std::optional<ComparedPictures> pictures;
    if (job.compares_pictures) pictures = {job.picture, job.outputs.empty() ? "" : job.outputs[0]};
    return compare(std::move(first), std::move(second), context, pictures);
  }
  if (job.compares_pictures)
    throw Error(code::kBadUsage, name_of(job), "voxels cannot be drawn as splats are",
                "leave --pictures out, or compare the scenes");
  if (!a.actions.empty() || !b.actions.empty())
    throw Error(code::kBadUsage, name_of(job), "voxels take no action",
                "leave it out, or compare the scenes");
  const MadeVoxels first = open_voxels(a.path, context);
  return compare(first, open_voxels(b.path, context), context);
}

// One word for a shell, which no command takes for an option.
std::string shell_word(const std::string& path) {
  std::string word = path.starts_with('-') ? "'./" : "'";
  for (const char letter : path)
    word += letter == '\'' ? std::string("'\\''") : std::string{letter};
  return word + '\'';
}

void run_publish(const Job& job, Context& context) {
  publish(source_of(job, context), job.outputs[0], job, job.choices, context);
  context.listener.note(context.report.walk ? "walkable: " + walk_text(*context.report.walk)
                                            : "it has no floor, so the page orbits it");
  context.listener.note(fmt::format("verdict: {}", context.report.site.value().verdict.name()));
  if (!context.outputs.has_older(std::filesystem::path(job.outputs[0]) / kSitePage)) return;
  context.listener.advise(
      fmt::format("Upload the folder to any web server. To try it here, run\n"
                  "  python3 -m http.server --bind 127.0.0.1 --directory {}\n"
                  "and open http://127.0.0.1:8000/\n",
                  on_one_line(shell_word(job.outputs[0]))));
}

void run_operation(const Job& job, Context& context) {
  const auto print = [&](const auto& found) {
    context.listener.print(job.prints_json ? found.json : found.text);
  };
  std::ranges::for_each(job.warnings, context.warn);
  switch (job.kind) {
    case Job::Kind::kConvert: return run_convert(job, context);
    case Job::Kind::kPublish: return run_publish(job, context);
    case Job::Kind::kCompare: return print(compare_inputs(job, context));
    case Job::Kind::kInspect:
      return print(inspect(source_of(job, context), job.voxels.size, job.ceiling_height, context));
    case Job::Kind::kPreview:
      return write_preview(
          job.inputs.empty() ? std::nullopt : std::optional(source_of(job, context)),
          job.shown_voxels, job.outputs[0], job, context);
  }
}

}  // namespace

Report run_job(const Job& job, JobListener& listener, OutputGroup& outputs) try {
  check_report_name(job);
  Report report;
  with_threads(job.threads > 0 ? job.threads : available_threads(), [&] {
    report = Context::run(job, listener, outputs,
                          [&](Context& context) { run_operation(job, context); });
  });
  return report;
} catch (const std::bad_alloc&) {
  throw Error(code::kOutOfMemory, name_of(job), "there is not enough memory for this job",
              "allow it more, or for voxels raise --voxel-size");
}

Report run_job(const Job& job, JobListener& listener) {
  OutputSet outputs(job.overwrite);
  if (job.kind == Job::Kind::kPublish) {
    outputs.allow_new_folders();
    for (const std::string& file : expendable_files(job.outputs[0], job.report_path, job.page))
      outputs.allow_replacing(file);
  }
  return run_job(job, listener, outputs);
}

}  // namespace splatkiln
