// What a public Scene holds, and the ways from there to splats that can be worked on.
#pragma once

#include "api/call.hpp"
#include "core/strided_splats.hpp"
#include "pipeline/load_scene.hpp"

namespace splatkiln::api {

// A caller's arrays on a GPU.
struct GpuArrays {
  StridedSplats<const float*> splats;  // the GPU's addresses, each with `first` at 0
  int gpu;
  void* stream;  // the caller's cudaStream_t, which gets all the work
  SceneInfo info;
};

// In a scene from a file, broken splats are still there and transforms still pending, so that the
// same steps as in a command drop and round the same.
using Contents = std::variant<Recipe, GpuArrays>;

// `name` is for later messages.
Contents read_contents(const std::string& path, const std::string& name, int level, Call& call);
Contents view_contents(const v1::SplatArrays& arrays);
// In memory of their own, whether the view is of the host's or a GPU's.
Recipe copy_of(const Contents& view, Call& call);

// Copies only what lies on a GPU.
Recipe on_host(const Contents& contents, Call& call);

void apply_action(const Action& action, Recipe& recipe, const Double3& seed, Call& call);

// Contents made ready for one piece of work, and the device that does it. The scene is in the PLY
// frame, with at least one splat and no broken one.
class WorkingScene {
 public:
  // Of the workload, only the tasks count. Without any, the scene comes to the host.
  WorkingScene(const Contents& contents, Workload workload, ScenePlan plan, Call& call);
  WorkingScene(const WorkingScene&) = delete;
  WorkingScene& operator=(const WorkingScene&) = delete;

  Device& device() { return *device_; }
  // A GPU's arrays stay where they lie, until that GPU fails in a run of the device.
  Scene& scene() { return loaded_.scene; }
  [[nodiscard]] uint64_t clipped_splats() const { return loaded_.clipped_splats; }

  // Warns of what `loss` finds. It may read the splats from the GPU.
  void warn_of(const std::function<std::optional<std::string>(SplatView)>& loss);

 private:
  void work_in_place(const GpuArrays& arrays, const Workload& workload);
  void load(Recipe recipe, Device& device);

  const Contents& contents_;
  ScenePlan plan_;
  Call& call_;
  std::optional<Device> device_;
  LoadedScene loaded_;
};

// For messages.
std::string name_of(const Contents& contents);

}  // namespace splatkiln::api

namespace splatkiln::v1 {

struct Scene::State {
  api::Contents contents;
};

}  // namespace splatkiln::v1
