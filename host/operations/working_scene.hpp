#pragma once

#include "operations/scene_editor.hpp"

namespace splatkiln {

// A source, edited and loaded for one piece of work, and counted in the report. The scene is in the
// PLY frame unless the plan says otherwise, with at least one splat and no broken one.
class WorkingScene {
 public:
  // `workload` holds the tasks that will follow. If any reads them, the splats also go to the job's
  // GPU.
  WorkingScene(Source source, ScenePlan plan, const Workload& workload, Context& context);
  WorkingScene(const WorkingScene&) = delete;
  WorkingScene& operator=(const WorkingScene&) = delete;

  // Arrays on a GPU stay there if the plan allows, until that GPU fails in a run of the device.
  Scene& scene() { return loaded_.scene; }
  // The same splats with all columns, in the world frame. Empty unless the plan asks for it.
  Scene& world_scene() { return plan_.only_world_frame ? scene() : world_scene_; }
  [[nodiscard]] uint64_t clipped_splats() const { return loaded_.clipped_splats; }
  // For work that writes positions as floats.
  void warn_if_far_from_origin();

  const std::string name;
  Recipe::History history;

 private:
  void borrow(const GpuArrays& arrays, const Workload& workload);
  void load(Recipe recipe, bool uploads);
  void refuse_if_empty() const;

  ScenePlan plan_;
  Context& context_;
  SceneEditor editor_;
  LoadedScene loaded_;
  Scene world_scene_;
};

}  // namespace splatkiln
