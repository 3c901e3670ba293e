#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "core/diagnostic.hpp"
#include "cpu/kernels.hpp"
#include "device/workload.hpp"

namespace splatkiln {

namespace cuda {
class GpuBackend;
}
class StartedGpu;

struct DeviceRequest {
  enum class Kind {
    kAuto,        // a GPU if the work is worth starting one
    kCpu,         //
    kCuda,        // this GPU or an error
    kPreferCuda,  // this GPU, or the CPU with a warning
  };
  Kind kind = Kind::kAuto;
  int gpu = 0;
  uint64_t gpu_memory = 0;  // in bytes; 0 for what is free
  // That GPU, if the caller has leased it already. Jobs that run at once may share it.
  std::shared_ptr<StartedGpu> started = nullptr;
  // Or how to lease it once the job wants it, if the caller has a way of its own.
  std::function<std::shared_ptr<StartedGpu>()> lease = nullptr;
  bool names_gpu = false;    // the user gave its number
  std::string subject = {};  // of messages about the GPU
  std::string why_cpu = {};  // with kCpu, unless the user asked for that
};

struct DeviceChoice {
  bool is_cuda = false;
  std::string description;
  std::string reason;  // why it isn't a GPU, unless the CPU was asked for
};

// A line for each GPU. Throws DeviceError, with the cause, if there is none.
std::vector<std::string> describe_gpus();

// The fastest kernels, or those named. Throws if this processor cannot run them.
const cpu::Kernels& choose_kernels(const std::string& name);

// The way out of any error of a GPU.
Phrase advice_to_use_cpu();

// The device of one job. A GPU starts in the background, while the job reads its input. All that
// the job holds on the GPU must be destroyed before this is.
class Device {
 public:
  struct Events {
    std::function<void(const DeviceChoice&)> chosen;
    Warn warn;
    // For a job whose splats lie on the GPU alone: fetches them, before the CPU takes over.
    std::function<void()> leaving_gpu = [] {};
  };

  Device(const DeviceRequest& request, const Workload& workload, const cpu::Kernels& kernels,
         Events events);

  // Whether a GPU is at work or on its way.
  [[nodiscard]] bool has_gpu() const { return is_on_gpu_ || starting_.valid(); }

  // Waits for a GPU that is still starting.
  void wait(Progress& progress);

  // If the GPU fails and the request allows it, runs `work` again on the CPU, and stays there.
  void run(Progress& progress, const std::function<void(Backend&)>& work);

  // For work that only a GPU needs. It does nothing while that is starting.
  void run_if_on_gpu(const std::function<void(cuda::GpuBackend&)>& work);

  // Comes before each run that rasterizes. The number of splats tells too little of that work, so
  // `auto` may start a GPU only now.
  void weigh_voxels(SplatView splats, const VoxelOptions& options);

 private:
  struct Start {
    std::shared_ptr<StartedGpu> gpu;  // null if it did not start
    std::optional<Diagnostic> failure;
  };

  static Start start(const DeviceRequest& request, const Workload& workload,
                     const cpu::Kernels& kernels);
  void start_in_background();
  void adopt(Start start);
  void announce_cpu(const std::string& reason);
  void give_up_gpu(const Diagnostic& failure);

  DeviceRequest request_;
  Workload workload_;
  const cpu::Kernels& kernels_;
  Events events_;
  std::unique_ptr<Backend> cpu_;
  std::future<Start> starting_;
  std::shared_ptr<StartedGpu> gpu_;  // kept after a failure, since it may hold the job's splats
  bool is_on_gpu_ = false;
  bool may_start_for_voxels_ = false;
  bool has_announced_cpu_ = false;
  bool owes_start_stage_ = false;
};

}  // namespace splatkiln
