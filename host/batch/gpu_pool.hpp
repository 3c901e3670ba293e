#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "operations/context.hpp"

namespace splatkiln::batch {

// The GPUs of a batch. Each is started once, and keeps its context and buffers from scene to scene.
// Several threads may use it at once.
class GpuPool {
  struct Gpu {
    std::shared_ptr<StartedGpu> started;
    int scenes = 0;
    bool is_broken = false;
  };

 public:
  // One scene's device: the GPU that has the fewest scenes, or else the CPU.
  class Lease {
   public:
    // Throws DeviceError if only a GPU will do, and all have broken.
    explicit Lease(GpuPool& pool);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    [[nodiscard]] DeviceRequest request();

    // For a scene that its GPU did not finish. Tells a GPU that is broken from one that the scene
    // was too much for, and gives a broken one no more scenes.
    bool retire_if_broken();

   private:
    GpuPool& pool_;
    Gpu* gpu_ = nullptr;
  };

  // Starts all visible GPUs, or only the request's. Throws DeviceError if only a GPU will do, and
  // none starts. `listener` must take calls from any thread.
  GpuPool(const DeviceRequest& request, bool takes_all, JobListener& listener);

  // Starts none yet. Each scene weighs its own work, as a single job does, until one starts the
  // request's GPU. The later scenes then share that.
  struct OnDemand {};
  GpuPool(const DeviceRequest& request, OnDemand /*tag*/, JobListener& listener);

  [[nodiscard]] size_t size() const { return gpus_.size(); }

 private:
  // Returns why each that is left out did not start.
  std::vector<std::string> start(bool takes_all);
  // Throws DeviceError if it cannot.
  Gpu& start_on_demand();

  DeviceRequest request_;
  JobListener& listener_;
  std::atomic<bool> may_start_on_demand_ = false;
  std::mutex starting_;
  std::deque<Gpu> gpus_;
  std::mutex mutex_;
};

}  // namespace splatkiln::batch
