// Starting a GPU takes longer than most jobs, so a process keeps those that it has started.
#pragma once

#include <mutex>

#include "cpu/kernels.hpp"
#include "cuda/backend.hpp"
#include "device/workload.hpp"

namespace splatkiln {

class StartedGpu {
 public:
  StartedGpu(int number, std::unique_ptr<cuda::GpuBackend> backend)
      : number_(number), backend_(std::move(backend)) {}

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] cuda::GpuBackend& backend() const { return *backend_; }

  // Runs the self-test of each task that has not passed it yet. Throws DeviceError if the GPU
  // fails, and from then on if its results were wrong.
  void prove(const Workload& workload, const cpu::Kernels& kernels);
  void refuse_if_wrong();

 private:
  int number_;
  std::unique_ptr<cuda::GpuBackend> backend_;
  std::recursive_mutex proving_;
  std::bitset<Workload::kTaskCount> proven_;
  std::string wrong_result_;
};

// An idle GPU of this number, or else a newly started one. It is the holders' alone, and its job
// ends with the last of them. Throws DeviceError.
std::shared_ptr<StartedGpu> lease_gpu(int number, const cuda::JobLimits& limits);

// It makes no CUDA call.
bool has_idle_gpu(int number);

// Frees all that the idle GPUs hold.
void close_idle_gpus();

}  // namespace splatkiln
