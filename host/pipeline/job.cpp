#include "pipeline/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <new>

#include "analysis/dense_part.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/system_limits.hpp"
#include "formats/ply_source.hpp"
#include "formats/ply_writer.hpp"
#include "formats/voxel_writer.hpp"
#include "pipeline/job_outputs.hpp"
#include "pipeline/voxel_advice.hpp"

namespace splatkiln {
namespace {

using Clock = std::chrono::steady_clock;

// Times the stages into a report, and passes their progress on.
class StageClock : public Progress {
 public:
  StageClock(Report& report, Progress& next) : report_(report), next_(next) {}

  void begin(Stage stage) override {
    update_report();
    stage_ = stage;
    next_.begin(stage);
  }

  void advance(double share) override { next_.advance(share); }

  void used_gpu(const GpuUse& use) override {
    std::optional<GpuUse>& sum = report_.gpu_use[static_cast<size_t>(stage_.value())];
    sum = sum.value_or(GpuUse{}) + use;
    next_.used_gpu(use);
  }

  void update_report() {
    const Clock::time_point now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    report_.total_seconds += seconds;
    if (!stage_) return;
    std::optional<double>& sum = report_.stage_seconds[static_cast<size_t>(*stage_)];
    sum = sum.value_or(0) + seconds;
  }

 private:
  Report& report_;
  Progress& next_;
  std::optional<Stage> stage_;
  Clock::time_point last_ = Clock::now();
};

std::string describe_faults(const FaultCounts& counts) {
  std::vector<std::string> parts;
  for (size_t fault = 0; fault < counts.size(); ++fault) {
    if (counts[fault] > 0) parts.push_back(fmt::format("{} {}", counts[fault], kFaultNames[fault]));
  }
  return fmt::format("a NaN, an infinity or a zero rotation; by cause: {}", fmt::join(parts, ", "));
}

std::string scene_name(const Job& job) {
  return job.demo ? "the demo scene" : fmt::format("{}", fmt::join(job.inputs, ", "));
}

class JobRun {
 public:
  JobRun(const Job& job, JobListener& listener)
      : job_(job), listener_(listener), clock_(report_, listener) {}

  Report run() {
    const cpu::Kernels& kernels = choose_kernels(job_.simd);
    report_.threads = thread_count();
    report_.simd = kernels.name;
    const Sources sources = open_sources();
    JobOutputs outputs(job_);
    Device device(
        job_.device, {report_.splats_read, !outputs.compressed.empty(), !outputs.voxels.empty()},
        kernels,
        {[&](const DeviceChoice& choice) { listener_.device_chosen(report_.device = choice); },
         [&](const std::string& message) { warn(message); }});

    Scene scene = read(
        sources, {!outputs.compressed.empty(), !outputs.plain.empty(), available_memory_bytes()},
        kernels);
    if (device.is_starting()) {
      clock_.begin(Stage::kDeviceStart);
      device.wait_until_started();
    }
    for (OutputFile* file : outputs.plain) {
      clock_.begin(Stage::kWrite);
      write_plain_ply(scene, *file, clock_);
    }
    scene.sh_floats = {};
    scene.extras = {};
    if (!outputs.compressed.empty()) compress(scene, device, outputs.compressed);
    if (!outputs.voxels.empty()) voxelize(scene, device, outputs.voxels, kernels);
    finish(outputs);
    return report_;
  }

 private:
  void warn(const std::string& message) {
    if (job_.strict) throw Error(message + " (an error under --strict: nothing was written)");
    report_.warnings.push_back(message);
    listener_.warn(message);
  }

  Sources open_sources() {
    Sources sources;
    if (job_.demo) sources.push_back(make_demo_scene(*job_.demo));
    for (const std::string& path : job_.inputs) {
      const SplatSource::Description& file = sources.emplace_back(open_ply(path))->description();
      report_.inputs.push_back({path, file.file_bytes, file.count});
      for (const std::string& message : file.warnings) warn(message);
    }
    for (const auto& source : sources) report_.splats_read += source->description().count;
    return sources;
  }

  Scene read(const Sources& sources, const ScenePlan& plan, const cpu::Kernels& kernels) {
    LoadedScene loaded = load_scene(sources, plan, kernels, clock_);
    report_.splats_kept = loaded.scene.splats.size();
    report_.sh_degree = loaded.scene.info.sh_degree;
    std::vector<std::string> warnings;
    for (size_t i = 0; i < sources.size(); ++i) {
      uint64_t dropped = 0;
      for (size_t fault = 0; fault < kFaultNames.size(); ++fault) {
        dropped += loaded.dropped[i][fault];
        report_.dropped[fault] += loaded.dropped[i][fault];
      }
      if (dropped == 0) continue;
      const SplatSource::Description& source = sources[i]->description();
      warnings.push_back(fmt::format("{}: dropped {} of {} splats as broken ({})", source.name,
                                     dropped, source.count, describe_faults(loaded.dropped[i])));
    }
    if (report_.splats_kept == 0) {
      throw Error(
          fmt::format("{}: no splat is usable: all {} are broken ({}); export the scene "
                      "again from an earlier checkpoint",
                      scene_name(job_), report_.splats_read, describe_faults(report_.dropped)));
    }
    for (const std::string& message : warnings) warn(message);
    return std::move(loaded.scene);
  }

  // The harmonics are most of the file, so they go first: the disk takes them while we pack.
  void compress(Scene& scene, Device& device, const std::vector<OutputFile*>& files) {
    HostArray<uint32_t> order;
    device.run([&](Backend& backend) { order = backend.sort(scene.splats.span(), clock_); });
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
    device.run([&](Backend& backend) {
      chunks = backend.pack(scene.splats.span(), order.span(), sink, clock_);
    });
    clock_.begin(Stage::kWrite);
    for (const CompressedPlyWriter& writer : writers) writer.write_chunks(chunks.span());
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

  void voxelize(const Scene& scene, Device& device, const std::vector<JobOutputs::VoxelPair>& pairs,
                const cpu::Kernels& kernels) {
    const std::string& name = pairs.front().header->name();
    const VoxelOptions options = voxel_options(scene);
    Octree octree;
    try {
      device.run([&](Backend& backend) {
        octree =
            backend.build_octree(*backend.rasterize(scene.splats.span(), options, clock_), clock_);
      });
    } catch (const LimitError& error) {
      throw LimitError(fmt::format("{}: cannot voxelize {} at size {}: {}; {}", name,
                                   scene_name(job_), options.size, error.what(),
                                   advise_on_voxels(scene.splats.span(), options, kernels).text()));
    }
    report_.voxels = {options, octree.depth, octree.nodes.size(), octree.mixed_blocks.size()};
    if (octree.nodes.empty()) {
      warn(
          fmt::format("{}: no voxel is solid, so nothing will collide; lower --voxel-opacity (now "
                      "{}), or change --voxel-size (now {}){}",
                      name, options.opacity, options.size, options.box ? " or --voxel-box" : ""));
    }
    clock_.begin(Stage::kWrite);
    for (const auto& pair : pairs) write_voxels(octree, *pair.header, *pair.data);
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
