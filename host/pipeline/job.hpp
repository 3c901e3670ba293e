// One job: read, choose a device, compute, write, report.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "analysis/demo_scene.hpp"
#include "collision/fills.hpp"
#include "collision/mesh.hpp"
#include "core/progress.hpp"
#include "core/voxel_grid.hpp"
#include "edit/actions.hpp"
#include "formats/ply_writer.hpp"
#include "pipeline/device.hpp"
#include "pipeline/report.hpp"

namespace splatkiln {

struct JobInput {
  std::string path;
  Actions actions = {};
};

struct Job {
  enum class Kind { kConvert, kInspect, kPreview, kPublish, kCompare };

  Kind kind = Kind::kConvert;
  std::vector<JobInput> inputs;             // merged in this order; or one .voxel.json
  std::optional<DemoOptions> demo;          // in place of inputs
  int level = 0;                            // of streamed inputs; -1 is the coarsest
  Actions actions;                          // on the merged scene
  std::optional<Double3> seed = Double3();  // none for auto
  std::vector<std::string>
      outputs;  // each one's suffix picks its format; "null" is none; or a folder
  PlyLayout ply_layout = PlyLayout::kUsual;
  std::optional<SplatOrder> order;  // none for Morton, or for what publish picks
  std::string report_path;          // empty for none
  VoxelOptions voxels;
  bool voxelizes_dense_part = false;  // in place of the options' box
  bool sets_voxel_size = false;
  bool sets_voxel_model = false;
  FillOptions fills;
  std::optional<MeshShape> mesh;
  DeviceRequest device;
  int threads = 0;   // 0 for all cores
  std::string simd;  // empty for the fastest
  bool overwrite = false;
  bool strict = false;
  bool prints_json = false;
  std::optional<double> ceiling_height;    // the true one, for inspect
  std::string shown_voxels;                // for preview; empty for none
  double least_area = kLeastWalkableArea;  // for the walk check

  [[nodiscard]] Walker walker() const { return fills.walk.value_or(Walker()); }

  // Whether any input or the merged scene has an action of this kind.
  template <class Wanted>
  [[nodiscard]] bool has() const {
    const auto any_in = [](const Actions& list) {
      return std::any_of(list.begin(), list.end(), [](const Action& action) {
        return std::holds_alternative<Wanted>(action);
      });
    };
    return any_in(actions) || std::any_of(inputs.begin(), inputs.end(), [&](const JobInput& input) {
             return any_in(input.actions);
           });
  }
};

class JobListener : public Progress {
 public:
  virtual void device_chosen(const DeviceChoice& /*choice*/) {}
  virtual void note(const std::string& /*message*/) {}
  virtual void detail(const std::string& /*message*/) {}
  virtual void warn(const std::string& /*message*/) {}
  // Whole lines that say what to do next.
  virtual void advise(const std::string& /*text*/) {}
  // Whole lines that an action was asked for.
  virtual void print(const std::string& /*text*/) {}
};

// What a job asks of its device, given whether it writes a compressed PLY and voxels.
Workload workload_of(const Job& job, uint64_t splats, bool compresses, bool voxelizes);

// Writes all outputs, or throws an Error and writes none.
Report run_job(const Job& job, JobListener& listener);

}  // namespace splatkiln
