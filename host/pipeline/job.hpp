// One job: read, choose a device, compute, write, report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/demo_scene.hpp"
#include "core/progress.hpp"
#include "core/voxel_grid.hpp"
#include "pipeline/device.hpp"
#include "pipeline/report.hpp"

namespace splatkiln {

struct Job {
  std::vector<std::string> inputs;   // merged in this order
  std::optional<DemoOptions> demo;   // in place of inputs
  std::vector<std::string> outputs;  // each one's suffix picks its format
  std::string report_path;           // empty for none
  VoxelOptions voxels;
  bool voxelizes_dense_part = false;  // in place of the options' box
  DeviceRequest device;
  int threads = 0;   // 0 for all cores
  std::string simd;  // empty for the fastest
  bool overwrite = false;
  bool strict = false;
};

class JobListener : public Progress {
 public:
  virtual void device_chosen(const DeviceChoice& /*choice*/) {}
  virtual void note(const std::string& /*message*/) {}
  virtual void warn(const std::string& /*message*/) {}
};

// Writes all outputs, or throws an Error and writes none.
Report run_job(const Job& job, JobListener& listener);

}  // namespace splatkiln
