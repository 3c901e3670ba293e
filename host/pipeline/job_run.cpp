#include "pipeline/job_run.hpp"

#include <fmt/format.h>

#include "analysis/dense_part.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/system_limits.hpp"
#include "formats/open_scene.hpp"
#include "pipeline/compress_scene.hpp"
#include "pipeline/loss_warnings.hpp"
#include "pipeline/scene_editor.hpp"
#include "pipeline/stored_files.hpp"
#include "pipeline/voxel_advice.hpp"

namespace splatkiln {

std::string scene_name(const Job& job) {
  std::string names = job.demo ? "the demo scene" : "";
  for (const JobInput& input : job.inputs) names += (names.empty() ? "" : ", ") + input.path;
  return names;
}

JobRun::JobRun(const Job& the_job, JobListener& its_listener)
    : job(the_job),
      listener(its_listener),
      kernels(choose_kernels(job.simd)),
      clock(report, listener),
      warn([this](const std::string& message) {
        if (job.strict) throw Error(message + " (an error under --strict: nothing was written)");
        report.warnings.push_back(message);
        listener.warn(message);
      }) {
  report.threads = thread_count();
  report.simd = kernels.name;
}

void JobRun::warn_of(const std::string& name, const std::optional<std::string>& loss) const {
  if (loss) warn(name + ": " + *loss);
}

void JobRun::open_inputs() {
  if (job.demo) inputs_.emplace_back(make_demo_scene(*job.demo));
  bool has_levels = false;
  for (const JobInput& input : job.inputs) {
    const std::shared_ptr<SplatSource> source = open_scene(input.path, job.level);
    const SplatSource::Description& file = source->description();
    inputs_.emplace_back(source);
    report.inputs.push_back(
        {input.path, file.format, file.file_bytes, file.count, is_compressed_ply(*source)});
    has_levels |= !file.level_counts.empty();
    listener.detail(fmt::format("{}: {}, {} splats, SH degree {}", input.path, file.format,
                                file.count, file.info.sh_degree));
    for (const std::string& message : file.warnings) warn(message);
    if (file.stored_sh_degree > kMaxShDegree && !job.has<HarmonicsFilter>()) {
      warn(
          fmt::format("{}: spherical harmonics of degree {} are cut to degree 3, the most that "
                      "viewers draw; pass -H 3 if that is expected",
                      input.path, file.stored_sh_degree));
    }
  }
  if (!has_levels && job.level != 0 && job.level != -1) {
    warn(fmt::format("{}: -L {} does nothing, since only a lod-meta.json has levels",
                     scene_name(job), job.level));
  }
  for (const Recipe& recipe : inputs_) report.splats_read += recipe.source_splats();
  if (report.splats_read == 0)
    throw Error(scene_name(job) + ": the file holds no splats; export the scene again");
  if (job.kind == Job::Kind::kCompare) return;
  for (const Recipe& recipe : inputs_) {
    if (recipe.source_splats() == 0)
      warn(recipe.name() + ": the file holds no splats, and adds none to the merge");
  }
  if (std::any_of(inputs_.begin(), inputs_.end(),
                  [&](const Recipe& one) { return one.info.mode != inputs_[0].info.mode; })) {
    warn(scene_name(job) +
         ": their render modes differ, so the merged scene gets the default one; write them "
         "apart to keep each");
  }
}

Device& JobRun::start_device(const Workload& workload) {
  const auto chosen = [this](const DeviceChoice& choice) {
    listener.device_chosen(report.device = choice);
  };
  return device_.emplace(job.device, workload, kernels, Device::Events{chosen, warn});
}

std::vector<Scene> JobRun::read_each() {
  Device& device = start_device(workload_of(job, report.splats_read, false, false));
  SceneEditor editor({job, kernels, device, clock, listener, warn});
  std::vector<Scene> scenes;
  for (const JobInput& input : job.inputs) {
    Recipe recipe = std::move(inputs_[scenes.size()]);
    editor.apply(input.actions, recipe);
    recipe.move_into(Transform::of_ply_frame());
    scenes.push_back(editor.load(recipe, {false, true}).scene);
    report.splats_kept += scenes.back().splats.size();
    if (scenes.back().splats.empty())
      throw Error(input.path +
                  ": it has no usable splats; loosen its filters, or export the scene again");
  }
  device.wait(clock);
  return scenes;
}

Scene JobRun::read(const JobOutputs& outputs) {
  if (outputs.report != nullptr) clock.time_the_gpu();
  const bool compresses = !outputs.compressed.empty();
  const bool voxelizes = !outputs.voxels.empty();
  Device& device = start_device(workload_of(job, report.splats_read, compresses, voxelizes));
  SceneEditor editor({job, kernels, device, clock, listener, warn});
  for (size_t i = 0; i < job.inputs.size(); ++i) editor.apply(job.inputs[i].actions, inputs_[i]);
  Recipe recipe = Recipe::merged(std::move(inputs_));
  editor.apply(job.actions, recipe);
  recipe.move_into(Transform::of_ply_frame());
  if (outputs.report != nullptr && !outputs.compressed.empty()) meter_.emplace(recipe, kernels);
  const bool keeps_all = !outputs.plain.empty() || (meter_ && recipe.info.has_exact_positions);
  const ScenePlan plan{compresses, keeps_all};
  LoadedScene loaded =
      compresses || voxelizes ? editor.load_onto_device(recipe, plan) : editor.load(recipe, plan);
  report.splats_kept = loaded.scene.splats.size();
  report.sh_degree = loaded.scene.info.sh_degree;
  report.dropped = editor.dropped();
  if (report.splats_kept == 0) refuse_empty_scene();
  if (!outputs.set.files().empty())
    warn_of(scene_name(job), loss_to_floats(loaded.scene.splats.span()));
  if (!outputs.compressed.empty())
    warn_of(outputs.compressed.front()->name(),
            loss_to_clipping(loaded.clipped_splats, report.splats_kept));
  device_->wait(clock);
  return std::move(loaded.scene);
}

void JobRun::refuse_empty_scene() const {
  if (report.splats_dropped() == report.splats_read) {
    throw Error(
        fmt::format("{}: no splat is usable: all {} are broken ({}); {}export the scene again "
                    "from an earlier checkpoint",
                    scene_name(job), report.splats_read, describe_faults(report.dropped),
                    job.has<Transform>() ? "check -s and -t, or " : ""));
  }
  throw Error(
      fmt::format("{}: no splats are left of {} after the filters; loosen them, and note that "
                  "they work in the world frame, "
                  "where --stats shows the scene",
                  scene_name(job), report.splats_read));
}

void JobRun::write_plys(Scene& scene, const JobOutputs& outputs, std::optional<SplatOrder> order) {
  for (OutputFile* file : outputs.plain) {
    clock.begin(Stage::kWrite);
    write_plain_ply(scene, job.ply_layout, *file, clock);
  }
  scene.sh_floats = {};
  scene.extras = {};
  scene.opacities = {};
  if (!meter_) scene.positions = {};
  if (!outputs.compressed.empty()) compress(scene, order, outputs.compressed);
  scene.positions = {};
}

void JobRun::compress(Scene& scene, std::optional<SplatOrder> kind,
                      const std::vector<OutputFile*>& files) {
  std::vector<ByteSink> sinks;
  sinks.reserve(files.size());
  for (OutputFile* file : files) sinks.emplace_back(*file);
  HostArray<PackedSplat> measured(meter_ ? scene.splats.size() : 0);
  const auto [order, chunks] = compress_scene(scene, kind, sinks, *device_, clock, measured.span());
  warn_of(files.front()->name(), loss_to_chunks(scene.view(), order.rows.span(), chunks.span()));
  report.compression = {kind};
  if (!meter_) return;
  clock.begin(Stage::kCompare);
  report.compression = {
      kind, std::move(*meter_).errors(scene, order.rows.span(), measured.span(), chunks.span())};
}

VoxelOptions JobRun::voxel_options(const Scene& scene) {
  VoxelOptions options = job.voxels;
  options.memory_bytes = std::min(options.memory_bytes, available_memory_bytes());
  if (!dense && (job.voxelizes_dense_part || job.fills.walk || !job.seed)) {
    clock.begin(Stage::kRasterize);
    dense = find_dense_part(scene.splats.span()).box;
  }
  if (job.voxelizes_dense_part) {
    options.box = rounded_outward(dense.value());
    listener.note("voxel box: " + box_text(*options.box));
  }
  return options;
}

Octree JobRun::rasterize(SplatView splats, const VoxelOptions& options) {
  device_->weigh_voxels(splats, options);
  Octree octree;
  device_->run(clock, [&](Backend& backend) {
    octree = backend.build_octree(*backend.rasterize(splats, options, clock), clock);
  });
  return octree;
}

Octree JobRun::voxelize(const Scene& scene, const VoxelOptions& options, const std::string& name) {
  Octree octree;
  try {
    octree = rasterize(scene.view(), options);
  } catch (const LimitError& error) {
    throw LimitError(fmt::format("{}: cannot voxelize {} at size {}: {}; {}", name, scene_name(job),
                                 options.size, error.what(),
                                 advise_on_voxels(scene.splats.span(), options, kernels).text()));
  }
  if (octree.nodes.empty()) {
    warn(
        fmt::format("{}: no voxel is solid, so nothing will collide; lower --voxel-opacity (now "
                    "{}), or change --voxel-size (now {}){}",
                    name, options.opacity, options.size, options.box ? " or --voxel-box" : ""));
  }
  return octree;
}

Octree JobRun::read_voxels(const std::string& path) {
  if (!device_) {
    device_.emplace(
        DeviceRequest{DeviceRequest::Kind::kCpu}, Workload(), kernels,
        Device::Events{[this](const DeviceChoice& choice) { report.device = choice; }, warn});
    if (job.device.kind != DeviceRequest::Kind::kCpu)
      report.device.reason = "finished voxels need no GPU";
    listener.device_chosen(report.device);
  }
  clock.begin(Stage::kRead);
  StoredVoxels stored = load_voxels(path, warn);
  report.inputs.push_back({path, "voxel", stored.file_bytes, 0});
  if (stored.octree.nodes.empty())
    warn(path + ": no voxel is solid, so nothing will collide; voxelize the scene anew");
  return std::move(stored.octree);
}

void JobRun::finish(JobOutputs& outputs) {
  for (const auto& file : outputs.set.files()) {
    if (file.get() == outputs.report) continue;
    // Syncing here lets the report include the wait.
    if (outputs.report != nullptr) file->sync();
    report.outputs.push_back({file->name(), file->size()});
  }
  report.peak_memory_bytes = peak_resident_bytes();
  clock.update_report();
  if (outputs.report != nullptr) outputs.report->write_text(0, to_json(report));
  outputs.set.commit();
  clock.update_report();
}

}  // namespace splatkiln
