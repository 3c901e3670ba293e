// The steps that every kind of job is made of.
#pragma once

#include "edit/recipe.hpp"
#include "pipeline/compression_meter.hpp"
#include "pipeline/job_outputs.hpp"
#include "pipeline/stage_clock.hpp"

namespace splatkiln {

// The inputs' paths, for a message.
std::string scene_name(const Job& job);

class JobRun {
 public:
  JobRun(const Job& the_job, JobListener& its_listener);

  // Before the outputs are opened, so that a bad input is named first.
  void open_inputs();
  // Starts the device, and runs the actions.
  Scene read(const JobOutputs& outputs);
  // In place of read(): each input apart, with all its columns.
  std::vector<Scene> read_each();
  // Leaves the scene only its splats. Without an `order`, they keep the one that they have.
  void write_plys(Scene& scene, const JobOutputs& outputs, std::optional<SplatOrder> order);
  // Also sets `dense`, if the job needs it.
  VoxelOptions voxel_options(const Scene& scene);
  Octree rasterize(SplatView splats, const VoxelOptions& options);
  // The same, with advice if the result is too large or empty.
  Octree voxelize(const Scene& scene, const VoxelOptions& options, const std::string& name);
  Octree read_voxels(const std::string& path);
  // Writes the report, and gives all outputs their names.
  void finish(JobOutputs& outputs);

  const Job& job;
  JobListener& listener;
  const cpu::Kernels& kernels;
  Report report;
  StageClock clock;
  std::optional<Box<double>> dense;  // the scene's dense part
  const Warn warn;

 private:
  void warn_of(const std::string& name, const std::optional<std::string>& loss) const;
  [[noreturn]] void refuse_empty_scene() const;
  Device& start_device(const Workload& workload);
  void compress(Scene& scene, std::optional<SplatOrder> kind,
                const std::vector<OutputFile*>& files);

  std::vector<Recipe> inputs_;
  std::optional<Device> device_;
  std::optional<CompressionMeter> meter_;
};

}  // namespace splatkiln
