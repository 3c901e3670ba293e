#pragma once

#include "cuda/backend.hpp"
#include "pipeline/device.hpp"

namespace splatkiln {

// Copies a scene's splats to the job's GPU while they are read, or as soon as it has started.
class SceneUpload {
 public:
  SceneUpload(Device& device, size_t most_splats, Progress& progress)
      : device_(device), most_splats_(most_splats), progress_(progress) {}

  // The splats so far. It never waits for the GPU to start, nor for another job's stage.
  void offer(std::span<const Splat> splats);

  // Null if there is no GPU, or no room on it.
  std::unique_ptr<DeviceSplats> finish(std::span<const Splat> splats);

 private:
  void send(cuda::GpuBackend& gpu, std::span<const Splat> splats);

  Device& device_;
  size_t most_splats_;
  Progress& progress_;
  bool has_reserved_ = false;
  std::unique_ptr<cuda::UploadedSplats> copy_;
};

}  // namespace splatkiln
