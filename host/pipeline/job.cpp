#include "pipeline/job.hpp"

#include <fmt/format.h>

#include <new>

#include "analysis/dense_part.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/system_limits.hpp"
#include "formats/open_scene.hpp"
#include "formats/voxel_names.hpp"
#include "pipeline/job_outputs.hpp"
#include "pipeline/loss_warnings.hpp"
#include "pipeline/scene_editor.hpp"
#include "pipeline/stage_clock.hpp"
#include "pipeline/stored_files.hpp"
#include "pipeline/voxel_advice.hpp"
#include "pipeline/voxel_outputs.hpp"

namespace splatkiln {
namespace {

std::string scene_name(const Job& job) {
  std::string names = job.demo ? "the demo scene" : "";
  for (const JobInput& input : job.inputs) names += (names.empty() ? "" : ", ") + input.path;
  return names;
}

class JobRun {
 public:
  JobRun(const Job& job, JobListener& listener)
      : job_(job), listener_(listener), clock_(report_, listener) {}

  Report run() {
    const cpu::Kernels& kernels = choose_kernels(job_.simd);
    report_.threads = thread_count();
    report_.simd = kernels.name;
    const bool starts_from_voxels = job_.inputs.size() == 1 && is_voxel_header(job_.inputs[0].path);
    starts_from_voxels ? run_on_voxels(job_.inputs[0], kernels) : run_on_splats(kernels);
    return report_;
  }

 private:
  void run_on_splats(const cpu::Kernels& kernels) {
    std::vector<Recipe> inputs = open_inputs();
    JobOutputs outputs(job_);
    warn_of_idle_steps(outputs);
    Device device(
        job_.device,
        {report_.splats_read, !outputs.compressed.empty(),
         !outputs.voxels.empty() || job_.has<VoxelFilter>()},
        kernels,
        {[&](const DeviceChoice& choice) { listener_.device_chosen(report_.device = choice); },
         warn_});

    SceneEditor editor({job_, kernels, device, clock_, listener_, warn_});
    Scene scene = read(std::move(inputs), editor, outputs);
    device.wait(clock_);
    for (OutputFile* file : outputs.plain) {
      clock_.begin(Stage::kWrite);
      write_plain_ply(scene, job_.ply_layout, *file, clock_);
    }
    scene.sh_floats = {};
    scene.extras = {};
    scene.opacities = {};
    scene.positions = {};
    if (!outputs.compressed.empty()) compress(scene, device, outputs.compressed);
    if (!outputs.voxels.empty()) {
      const VoxelOptions options = voxel_options(scene);
      Octree octree = voxelize(scene, options, device, outputs.voxels[0].header->name(), kernels);
      scene = {};
      write_voxels(std::move(octree), outputs).rasterized = options;
    }
    finish(outputs);
  }

  void run_on_voxels(const JobInput& input, const cpu::Kernels& kernels) {
    JobOutputs outputs(job_);
    if (!input.actions.empty() || !job_.actions.empty() || !outputs.plain.empty() ||
        !outputs.compressed.empty()) {
      throw Error(input.path +
                  ": voxels hold no splats, so they take no action and give no PLY; name the "
                  "scene that they were made from, or see splatkiln check and splatkiln query");
    }
    warn_of_idle_steps(outputs);
    const Device cpu({DeviceRequest::Kind::kCpu}, {}, kernels,
                     {[&](const DeviceChoice& choice) { report_.device = choice; }, warn_});
    if (job_.device.kind != DeviceRequest::Kind::kCpu)
      report_.device.reason = "fills, carve and mesh run on the CPU";
    listener_.device_chosen(report_.device);
    clock_.begin(Stage::kRead);
    StoredVoxels stored = load_voxels(input.path, warn_);
    report_.inputs.push_back({input.path, "voxel", stored.file_bytes, 0});
    if (job_.sets_voxel_size && job_.voxels.size != stored.octree.voxel_size) {
      throw Error(fmt::format(
          "{}: its voxels have size {}, not {}; leave --voxel-size out, or voxelize the scene anew",
          input.path, stored.octree.voxel_size, job_.voxels.size));
    }
    if (job_.voxels.opacity != VoxelOptions().opacity || job_.voxels.box ||
        job_.voxelizes_dense_part) {
      warn(input.path +
           ": --voxel-opacity and --voxel-box do nothing to finished voxels; to change them, "
           "voxelize the scene anew");
    }
    if (stored.octree.nodes.empty())
      warn(input.path + ": no voxel is solid, so nothing will collide; voxelize the scene anew");
    if (!outputs.voxels.empty()) write_voxels(std::move(stored.octree), outputs);
    finish(outputs);
  }

  void warn_of_idle_steps(const JobOutputs& outputs) {
    if (!outputs.voxels.empty() || (!job_.fills.any() && !job_.mesh)) return;
    warn(scene_name(job_) +
         ": fills, carve and mesh do nothing without voxels; add an output NAME.voxel.json");
  }

  void warn(const std::string& message) {
    if (job_.strict) throw Error(message + " (an error under --strict: nothing was written)");
    report_.warnings.push_back(message);
    listener_.warn(message);
  }

  void warn_of(const std::string& name, const std::optional<std::string>& loss) {
    if (loss) warn(name + ": " + *loss);
  }

  std::vector<Recipe> open_inputs() {
    std::vector<Recipe> recipes;
    if (job_.demo) recipes.emplace_back(make_demo_scene(*job_.demo));
    bool has_levels = false;
    for (const JobInput& input : job_.inputs) {
      const std::shared_ptr<SplatSource> source = open_scene(input.path, job_.level);
      const SplatSource::Description& file = source->description();
      recipes.emplace_back(source);
      report_.inputs.push_back({input.path, file.format, file.file_bytes, file.count});
      has_levels |= !file.level_counts.empty();
      listener_.detail(fmt::format("{}: {}, {} splats, SH degree {}", input.path, file.format,
                                   file.count, file.info.sh_degree));
      for (const std::string& message : file.warnings) warn(message);
      if (file.stored_sh_degree > kMaxShDegree && !job_.has<HarmonicsFilter>()) {
        warn(
            fmt::format("{}: spherical harmonics of degree {} are cut to degree 3, the most that "
                        "viewers draw; pass -H 3 if that is expected",
                        input.path, file.stored_sh_degree));
      }
    }
    if (!has_levels && job_.level != 0 && job_.level != -1) {
      warn(fmt::format("{}: -L {} does nothing, since only a lod-meta.json has levels",
                       scene_name(job_), job_.level));
    }
    for (const Recipe& recipe : recipes) report_.splats_read += recipe.source_splats();
    if (report_.splats_read == 0)
      throw Error(scene_name(job_) + ": the file holds no splats; export the scene again");
    for (const Recipe& recipe : recipes) {
      if (recipe.source_splats() == 0)
        warn(recipe.name() + ": the file holds no splats, and adds none to the merge");
    }
    if (std::any_of(recipes.begin(), recipes.end(),
                    [&](const Recipe& one) { return one.info.mode != recipes[0].info.mode; })) {
      warn(scene_name(job_) +
           ": their render modes differ, so the merged scene gets the default one; write them "
           "apart to keep each");
    }
    return recipes;
  }

  Scene read(std::vector<Recipe> inputs, SceneEditor& editor, const JobOutputs& outputs) {
    for (size_t i = 0; i < job_.inputs.size(); ++i) editor.apply(job_.inputs[i].actions, inputs[i]);
    Recipe recipe = Recipe::merged(std::move(inputs));
    editor.apply(job_.actions, recipe);
    recipe.move_into(Transform::of_ply_frame());
    LoadedScene loaded = editor.load(recipe, {!outputs.compressed.empty(), !outputs.plain.empty()});
    report_.splats_kept = loaded.scene.splats.size();
    report_.sh_degree = loaded.scene.info.sh_degree;
    report_.dropped = editor.dropped();
    if (report_.splats_kept == 0) refuse_empty_scene();
    if (!outputs.set.files().empty())
      warn_of(scene_name(job_), loss_to_floats(loaded.scene.splats.span()));
    if (!outputs.compressed.empty())
      warn_of(outputs.compressed.front()->name(),
              loss_to_clipping(loaded.clipped_splats, report_.splats_kept));
    return std::move(loaded.scene);
  }

  [[noreturn]] void refuse_empty_scene() const {
    if (report_.splats_dropped() == report_.splats_read) {
      throw Error(
          fmt::format("{}: no splat is usable: all {} are broken ({}); {}export the scene again "
                      "from an earlier checkpoint",
                      scene_name(job_), report_.splats_read, describe_faults(report_.dropped),
                      job_.has<Transform>() ? "check -s and -t, or " : ""));
    }
    throw Error(
        fmt::format("{}: no splats are left of {} after the filters; loosen them, and note that "
                    "they work in the world frame, "
                    "where --stats shows the scene",
                    scene_name(job_), report_.splats_read));
  }

  // The harmonics are most of the file, so they go first: the disk takes them while we pack.
  void compress(Scene& scene, Device& device, const std::vector<OutputFile*>& files) {
    HostArray<uint32_t> order;
    device.run(clock_,
               [&](Backend& backend) { order = backend.sort(scene.splats.span(), clock_); });
    std::vector<CompressedPlyWriter> writers;
    for (OutputFile* file : files) {
      clock_.begin(Stage::kWrite);
      writers.emplace_back(scene, *file).write_harmonics(order.span(), clock_);
    }
    scene.sh_bytes = {};

    const PackedSink sink = [&](size_t first, std::span<const PackedSplat> packed) {
      for (const CompressedPlyWriter& writer : writers) writer.write_packed(first, packed);
    };
    HostArray<ChunkRanges> chunks;
    device.run(clock_, [&](Backend& backend) {
      chunks = backend.pack(scene.splats.span(), order.span(), sink, clock_);
    });
    clock_.begin(Stage::kWrite);
    for (const CompressedPlyWriter& writer : writers) writer.write_chunks(chunks.span());
    warn_of(files.front()->name(),
            loss_to_chunks(scene.splats.span(), order.span(), chunks.span()));
  }

  VoxelOptions voxel_options(const Scene& scene) {
    VoxelOptions options = job_.voxels;
    options.memory_bytes = std::min(options.memory_bytes, available_memory_bytes());
    if (job_.voxelizes_dense_part) {
      clock_.begin(Stage::kRasterize);
      options.box = rounded_outward(find_dense_part(scene.splats.span()).box);
      listener_.note("voxel box: " + box_text(*options.box));
    }
    return options;
  }

  Octree voxelize(const Scene& scene, const VoxelOptions& options, Device& device,
                  const std::string& name, const cpu::Kernels& kernels) {
    Octree octree;
    try {
      device.run(clock_, [&](Backend& backend) {
        octree =
            backend.build_octree(*backend.rasterize(scene.splats.span(), options, clock_), clock_);
      });
    } catch (const LimitError& error) {
      throw LimitError(fmt::format("{}: cannot voxelize {} at size {}: {}; {}", name,
                                   scene_name(job_), options.size, error.what(),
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

  Report::Voxels& write_voxels(Octree octree, const JobOutputs& outputs) {
    return report_.voxels.emplace(
        write_voxel_outputs(std::move(octree), scene_name(job_), job_, outputs, clock_, warn_));
  }

  void finish(JobOutputs& outputs) {
    for (const auto& file : outputs.set.files()) {
      if (file.get() == outputs.report) continue;
      // Syncing here lets the report include the wait.
      if (outputs.report != nullptr) file->sync();
      report_.outputs.push_back({file->name(), file->size()});
    }
    report_.peak_memory_bytes = peak_resident_bytes();
    clock_.update_report();
    if (outputs.report != nullptr) outputs.report->write_text(0, to_json(report_));
    outputs.set.commit();
    clock_.update_report();
  }

  const Job& job_;
  JobListener& listener_;
  Report report_;
  StageClock clock_;
  const Warn warn_ = [this](const std::string& message) { warn(message); };
};

}  // namespace

Report run_job(const Job& job, JobListener& listener) {
  Report report;
  try {
    with_threads(job.threads > 0 ? job.threads : available_threads(),
                 [&] { report = JobRun(job, listener).run(); });
  } catch (const std::bad_alloc&) {
    throw Error(
        fmt::format("{}: there is not enough memory for this job; allow it more, or for "
                    "voxels raise --voxel-size",
                    scene_name(job)));
  }
  return report;
}

}  // namespace splatkiln
