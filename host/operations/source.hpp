// A scene as a front end hands it to an operation: opened, but neither read nor edited yet.
#pragma once

#include "core/strided_splats.hpp"
#include "edit/actions.hpp"
#include "edit/recipe.hpp"
#include "operations/context.hpp"

namespace splatkiln {

// What messages call a trainer's arrays.
inline constexpr const char* kArraysName = "the arrays";

// A trainer's arrays on a GPU.
struct GpuArrays {
  StridedSplats<const float*> splats;  // the GPU's addresses, each with `first` at 0
  int gpu;
  void* stream;  // the caller's cudaStream_t, which gets all the work
  SceneInfo info;
};

struct InputPath {
  std::string path;
  Actions actions = {};
  std::optional<int> lod_tag = std::nullopt;  // its level in a streamed output
};

struct Source {
  struct Input {
    Recipe recipe;
    Actions actions = {};
  };

  std::vector<Input> inputs = {};                  // merged in this order
  Actions actions = {};                            // on the merged scene
  std::optional<Double3> seed = Double3();         // of the cluster filter; none to find one
  std::optional<GpuArrays> on_gpu = std::nullopt;  // in place of inputs
  // For a streamed output. There is at most one environment.
  std::vector<Source> coarser_levels = {};
  std::vector<Source> environment = {};

  // For messages.
  [[nodiscard]] std::string name() const;
  // The inputs' and the merged scene's.
  [[nodiscard]] Actions all_actions() const;
  // Adds its splats, and what its actions ask of a device.
  [[nodiscard]] Workload added_to(Workload workload) const;
};

Workload with_actions(Workload workload, const Actions& actions);

// Checks the files, and warns of their flaws. `level` is as for open_scene.
Source open_source(std::span<const InputPath> paths, const Actions& actions, int level,
                   Context& context);

// Starts the device for the source and the `later` work, runs the actions and merges the inputs.
// Arrays on a GPU are copied to the host.
Recipe edit(Source source, const Workload& later, Context& context);

// Reads the scene into memory of its own, with all columns and its broken splats. It must have no
// edits yet.
void detach_from_source(Recipe& recipe, const std::string& name, Context& context);

// The GPU that holds the arrays, working on their stream.
std::shared_ptr<StartedGpu> lease_gpu_of(const GpuArrays& arrays, Context& context);
Recipe copy_to_host(const GpuArrays& arrays, const StartedGpu& gpu, Context& context);

}  // namespace splatkiln
