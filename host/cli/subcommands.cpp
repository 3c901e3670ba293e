#include <algorithm>

#include "cli/batch_command.hpp"
#include "cli/signals.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "io/output_set.hpp"
#include "io/scratch_folder.hpp"
#include "operations/publish.hpp"
#include "operations/stored_files.hpp"

namespace splatkiln::cli {
namespace {

void require(bool holds, std::string_view what, const Command& command) {
  if (!holds)
    throw UsageError(
        fmt::format("name {}, as in: splatkiln {}", what, command.subcommand->examples[0]));
}

void take_last_as_output(Job& job) {
  if (!job.outputs.empty() || job.inputs.empty()) return;
  if (job.inputs.back().lod_tag)
    throw UsageError(
        "-l (--tag-lod) tags the input before it, but here it follows the output; move it");
  job.outputs.push_back(job.inputs.back().path);
  job.actions = job.inputs.back().actions;
  job.inputs.pop_back();
}

void check_options_for_outputs(const Command& command) {
  std::vector<const Format*> formats(command.job.outputs.size());
  std::ranges::transform(command.job.outputs, formats.begin(), format_of);
  check_options_for(formats, command);
}

void assign_convert_files(Command& command) {
  take_last_as_output(command.job);
  check_options_for_outputs(command);
  if (!command.job.inputs.empty()) return;
  throw UsageError(
      "name an input and an output, as in: splatkiln scene.ply scene.compressed.ply, or null for "
      "no output; see splatkiln --help");
}

void assign_publish_files(Command& command) {
  Job& job = command.job;
  take_last_as_output(job);
  require(!job.inputs.empty() && job.outputs.size() == 1 && is_folder_name(job.outputs[0]),
          "a scene and then one folder", command);
}

void assign_preview_files(Command& command) {
  Job& job = command.job;
  take_last_as_output(job);
  require(!job.inputs.empty() && job.outputs.size() == 1 &&
              lower_case(job.outputs[0]).ends_with(".png"),
          "a scene, its voxels or both, and one .png", command);
  for (const InputPath& input : std::exchange(job.inputs, {})) {
    if (!is_voxel_header(input.path)) {
      job.inputs.push_back(input);
      continue;
    }
    require(job.shown_voxels.empty(), "one .voxel.json at most", command);
    require(input.actions.empty(), "actions after the scene, since voxels take none", command);
    job.shown_voxels = input.path;
  }
  require(!job.inputs.empty() || job.actions.empty(), "a scene for the actions", command);
}

void assign_compare_files(Command& command) {
  const Job& job = command.job;
  if (job.inputs.size() > 2 && (job.compares_pictures || names_picture(job.inputs.back().path)))
    throw UsageError(
        "name two scenes, and any .png right after --pictures, as in: splatkiln compare a.ply "
        "b.ply --pictures difference.png");
  require(job.inputs.size() == 2, "two scenes or two .voxel.json files", command);
  if (job.compares_pictures) check_options_for(std::array{output_format_named("png")}, command);
}

void assign_check_files(Command& command) {
  if (!command.checks_walk && (command.has("seed-pos") || command.job.fills.walk ||
                               command.job.least_area != kLeastWalkableArea))
    throw UsageError("--seed-pos, --voxel-walk and --min-area tune the walk check; add --walk");
  require(!command.job.inputs.empty(), "the files", command);
}

void assign_demo_files(Command& command) {
  for (const InputPath& file : std::exchange(command.job.inputs, {}))
    command.job.outputs.push_back(file.path);
  require(!command.job.outputs.empty(), "an output", command);
  check_options_for_outputs(command);
}

void assign_bench_files(Command& command) {
  if (!command.job.inputs.empty() && (command.has("splats") || command.has("seed")))
    throw UsageError("--splats and --seed shape the demo scene; leave them out, or name no scene");
}

int run_one_job(const Command& command, Console& console) {
  clean_up_on_signals();
  console.summarize(run_job(command.job, console));
  return EXIT_SUCCESS;
}

// Goes on after a bad file, so that one run judges a whole folder.
int run_check(const Command& command, Console& console) {
  int status = EXIT_SUCCESS;
  for (const InputPath& file : command.job.inputs) {
    const CheckedFile checked = check(
        file.path,
        command.checks_walk ? std::optional<CollisionOptions>(command.job) : std::nullopt, console);
    if (command.job.prints_json || !command.quiet)
      console.print(command.job.prints_json ? checked.json : checked.text);
    if (checked.failure.empty()) continue;
    console.fail(checked.failure);
    status = EXIT_FAILURE;
  }
  return status;
}

int run_query(const Command& command, Console& console) {
  const StoredVoxels stored =
      load_voxels(command.job.inputs[0].path, [&](const Diagnostic& flaw) { console.warn(flaw); });
  const Collider collider(stored.octree, command.outside);
  for (const Query& query : command.queries) console.print(answer(collider, query));
  return EXIT_SUCCESS;
}

int run_bench(const Command& command, Console& console) {
  clean_up_on_signals();
  const ScratchFolder scratch;
  OutputSet outputs(command.job.overwrite);
  Sink* chart = command.bench.sweeps ? &outputs.add(command.chart_path) : nullptr;
  const bench::Results results = bench::run(command.job, command.bench, scratch.path(), console);
  console.print(command.job.prints_json ? to_json(results) : to_text(results));
  if (chart == nullptr) return EXIT_SUCCESS;
  chart->write_text(0, to_svg(results));
  outputs.commit();
  console.note("wrote " + chart->name());
  return EXIT_SUCCESS;
}

std::vector<Subcommand> declare_subcommands() {
  const auto as_it_is = [](auto& /*settings*/) {};
  const auto with_demo = [](Job& job) { job.demo.emplace(); };
  return {
      {kConvert,
       "",
       "Turns a Gaussian-splat scene into compressed splats to draw, and voxels to collide with.",
       {"[OPTIONS] INPUT [ACTIONS] [INPUT [ACTIONS]]... OUTPUT [ACTIONS]",
        "[OPTIONS] INPUT [ACTIONS]... -o OUTPUT [-o OUTPUT]... [ACTIONS]", "SUBCOMMAND ..."},
       "Several inputs are merged. A .voxel.json, alone, is an input for the steps on voxels. "
       "Defaults are in brackets; the steps on voxels are off unless they are named.",
       {"scene.ply scene.compressed.ply",
        "scene.ply -r -90,0,0 -o scene.compressed.ply -o scene.voxel.json",
        "publish scene.ply site/", "batch 'scenes/*.ply' --out done/"},
       as_it_is,
       assign_convert_files,
       run_one_job},
      {kPublish,
       "publish",
       "Makes a folder that the SuperSplat viewer can walk, and checks it.",
       {"publish [OPTIONS] SCENE [ACTIONS] FOLDER"},
       "The folder gets a page, the compressed splats, the voxels, two pictures and a report. The "
       "verdict is good, doubtful or failed. If it is failed, only the floor plan and the report "
       "are written, and the exit status is 1. "
       "Walk mode is on; --voxel-walk 0 turns it off. Without --voxel-model, holes in thin walls "
       "are sealed if that costs no floor.",
       {"publish scene.ply site/ --auto", "publish scene.sog -r -90,0,0 --seed-pos 0,2 -w site/"},
       [](Job& job) {
         job.kind = Job::Kind::kPublish;
         set_publish_defaults(job);
       },
       assign_publish_files,
       run_one_job},
      {kBatch,
       "batch",
       "Converts or publishes many scenes, and on a rerun does only what is left.",
       {"batch MANIFEST|GLOB... --out DIR [OPTIONS] [ACTIONS]", "batch --summary DIR [--json]"},
       "It prints a line of JSON for each scene, and exits with 2 if some failed. Scenes that are "
       "done are skipped, even with -w. A manifest "
       "(.jsonl) has a line for each scene, such as "
       R"({"input":"hall.ply","name":"hall","flags":["-r","-90,0,0"]}.)",
       {"batch 'scenes/*.ply' --out done/",
        "batch scenes.jsonl --publish --shard auto --out sites/"},
       as_it_is,
       as_it_is,
       run_batch_command},
      {kInspect,
       "inspect",
       "Describes a scene, and suggests the flags that it needs.",
       {"inspect SCENE [ACTIONS] [OPTIONS]"},
       "It finds broken and very large splats, the part where splats are dense, which way is up, "
       "the floor and the ceiling, and estimates the size of the voxels.",
       {"inspect scene.ply", "inspect scene.spz --ceiling-height 2.6 --json"},
       [](Job& job) { job.kind = Job::Kind::kInspect; },
       [](Command& command) { require(!command.job.inputs.empty(), "a scene", command); },
       run_one_job},
      {kPreview,
       "preview",
       "Draws a floor plan and two sections of a scene, its voxels or both.",
       {"preview [SCENE [ACTIONS]] [FILE.voxel.json] -o OUT.png"},
       "With voxels, the floor that can be reached on foot is green.",
       {"preview scene.ply -r -90,0,0 scene.voxel.json -o scene.png",
        "preview scene.voxel.json --seed-pos 0,1,2 -o floor.png"},
       [](Job& job) {
         job.kind = Job::Kind::kPreview;
         job.seed = std::nullopt;
       },
       assign_preview_files,
       run_one_job},
      {kCompare,
       "compare",
       "Measures how two scenes, or two voxel files, differ.",
       {"compare A [ACTIONS] B [ACTIONS] [OPTIONS]"},
       "Scenes may be in any format and order: it matches their splats, and gives the error of "
       "each attribute. For voxels it counts those that are solid in both, or in only one.",
       {"compare scene.ply scene.compressed.ply",
        "compare scene.ply -r -90,0,0 site/scene.compressed.ply --json",
        "compare scene.ply small.ply --pictures difference.png"},
       [](Job& job) { job.kind = Job::Kind::kCompare; },
       assign_compare_files,
       run_one_job},
      {kCheck,
       "check",
       "Checks that compressed PLYs, SOGs and voxel files follow their formats.",
       {"check FILE... [OPTIONS]"},
       "It names the first rule that each file breaks, and exits with 1 if any does.",
       {"check scene.compressed.ply scene.voxel.json",
        "check scene.voxel.json --walk --min-area 20"},
       [](Job& job) { job.seed = std::nullopt; },
       assign_check_files,
       run_check},
      {kQuery,
       "query",
       "Tests points, rays, spheres and capsules against voxels.",
       {"query FILE.voxel.json QUERY... [OPTIONS]"},
       "Each query is answered with a line of JSON. Coordinates are in the world frame, where Y is "
       "up.",
       {"query scene.voxel.json --ray 0,1,0,0,-1,0",
        "query scene.voxel.json --point 1,0,2 --capsule 0,1,0,0.6,0.2"},
       as_it_is,
       [](Command& command) {
         require(command.job.inputs.size() == 1 && !command.queries.empty(),
                 "one file and a --point, --ray, --sphere or --capsule", command);
       },
       run_query},
      {kDemo,
       "demo",
       "Generates a furnished apartment to try things on.",
       {"demo [OPTIONS] OUTPUT... [ACTIONS]"},
       "The same options give the same scene on every machine, in any output format.",
       {"demo demo.ply", "demo --splats 200000 demo.compressed.ply demo.voxel.json"},
       with_demo,
       assign_demo_files,
       run_one_job},
      {kBench,
       "bench",
       "Times each stage and whole jobs on every device of this machine.",
       {"bench [OPTIONS] [SCENE]..."},
       "Without a scene it measures the demo. It fails if two devices write different bytes.",
       {"bench", "bench scene.ply --order kd --sweep"},
       with_demo,
       assign_bench_files,
       run_bench},
  };
}

}  // namespace

const std::vector<Subcommand>& subcommands() {
  static const std::vector<Subcommand> all = declare_subcommands();
  return all;
}

const Subcommand& subcommand_named(std::string_view name) {
  const auto found = std::ranges::find(subcommands(), name, &Subcommand::name);
  return found != subcommands().end() ? *found : subcommands().front();
}

}  // namespace splatkiln::cli
