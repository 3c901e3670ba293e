#include "device/started_gpu.hpp"

#include <unistd.h>

#include <algorithm>
#include <list>

#include "device/gpu_self_test.hpp"

namespace splatkiln {
namespace {

// A GPU moves between lists, so that giving one back allocates nothing and cannot fail.
using GpuList = std::list<StartedGpu>;

class IdleGpus {
 public:
  // Never destroyed: at exit, the CUDA runtime may be gone already.
  static IdleGpus& of_process() {
    static auto* const idle = new IdleGpus;
    return *idle;
  }

  bool has(int number) {
    const std::lock_guard lock(mutex_);
    return find(number) != idle_.end();
  }

  // A list of one, or of none.
  GpuList take(int number) {
    const std::lock_guard lock(mutex_);
    GpuList taken;
    if (const auto gpu = find(number); gpu != idle_.end()) taken.splice(taken.end(), idle_, gpu);
    return taken;
  }

  GpuList take_all() {
    const std::lock_guard lock(mutex_);
    notice_fork();
    return std::exchange(idle_, {});
  }

  void give_back(GpuList& gpus) {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.end(), gpus);
  }

  void abandon(GpuList& gpus) {
    const std::lock_guard lock(mutex_);
    abandoned_.splice(abandoned_.end(), gpus);
  }

 private:
  GpuList::iterator find(int number) {
    notice_fork();
    return std::find_if(idle_.begin(), idle_.end(),
                        [number](const StartedGpu& gpu) { return gpu.number() == number; });
  }

  void notice_fork() {
    if (std::exchange(process_, getpid()) != getpid()) abandoned_.splice(abandoned_.end(), idle_);
  }

  std::mutex mutex_;
  pid_t process_ = getpid();
  GpuList idle_;
  // Their handles mean nothing after a fork or a reset, so they are neither used nor freed.
  GpuList abandoned_;
};

class Lease {
 public:
  Lease(int number, const cuda::JobLimits& limits) {
    while (!(own_ = IdleGpus::of_process().take(number)).empty()) {
      if (!gpu().backend().was_reset()) {
        gpu().backend().begin_job(limits);
        return;
      }
      IdleGpus::of_process().abandon(own_);
    }
    own_.emplace_back(number, cuda::make_backend(number, limits));
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    try {
      gpu().backend().end_job();
      IdleGpus::of_process().give_back(own_);
    } catch (const DeviceError&) {
      // The job has its results or its own error. The next one starts the GPU anew.
      own_.clear();
    }
  }

  StartedGpu& gpu() { return own_.front(); }

 private:
  GpuList own_;
};

}  // namespace

void StartedGpu::prove(const Workload& workload, const cpu::Kernels& kernels) {
  const std::lock_guard lock(proving_);
  const auto unproven = workload.tasks & ~proven_;
  if (wrong_result_.empty() && unproven.any())
    wrong_result_ = first_wrong_result(*backend_, unproven, kernels);
  refuse_if_wrong();
  proven_ |= unproven;
}

void StartedGpu::refuse_if_wrong() {
  const std::lock_guard lock(proving_);
  if (wrong_result_.empty()) return;
  throw DeviceError("in a self-test, its " + wrong_result_ +
                    " differed from the CPU's (update the driver, and report the fault)");
}

std::shared_ptr<StartedGpu> lease_gpu(int number, const cuda::JobLimits& limits) {
  const auto lease = std::make_shared<Lease>(number, limits);
  return {lease, &lease->gpu()};
}

bool has_idle_gpu(int number) { return IdleGpus::of_process().has(number); }

void close_idle_gpus() { IdleGpus::of_process().take_all(); }

}  // namespace splatkiln
