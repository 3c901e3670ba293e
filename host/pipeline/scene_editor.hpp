// Runs a job's actions. Those on single splats only add to a recipe, and cost no memory; those on
// the whole scene load it.
#pragma once

#include "pipeline/job.hpp"
#include "pipeline/load_scene.hpp"

namespace splatkiln {

class SceneEditor {
 public:
  struct Context {
    const Job& job;
    const cpu::Kernels& kernels;
    Device& device;
    Progress& progress;
    JobListener& listener;
    std::function<void(const std::string&)> warn;
  };

  explicit SceneEditor(Context context) : context_(std::move(context)) {}

  void apply(const Actions& actions, Recipe& recipe);

  // Without broken splats, of which it warns.
  LoadedScene load(const Recipe& recipe, ScenePlan plan);

  // The same, and if the job has a GPU, with a copy of the splats on it.
  LoadedScene load_onto_device(const Recipe& recipe, ScenePlan plan);

  // Over all loads.
  [[nodiscard]] const FaultCounts& dropped() const { return dropped_; }

 private:
  void apply(const Transform& transform, Recipe& recipe);
  void apply(const BrokenFilter& filter, Recipe& recipe);
  void apply(const HarmonicsFilter& filter, Recipe& recipe);
  void apply(const MortonOrder& order, Recipe& recipe);
  void apply(const VoxelFilter& filter, Recipe& recipe);
  void apply(const Describe& describe, Recipe& recipe);
  template <class Filter>
  void apply(const Filter& filter, Recipe& recipe);

  HostArray<uint32_t> rows_passing(const VoxelFilter& filter, const Scene& scene,
                                   const Recipe& recipe);

  Context context_;
  FaultCounts dropped_{};
};

// As in "2 position, 1 scale".
std::string describe_faults(const FaultCounts& counts);

// As in "a.ply: dropped 3 of 100 splats as broken (...)".
std::string describe_dropped(const std::string& name, uint64_t splats, const FaultCounts& counts);

}  // namespace splatkiln
