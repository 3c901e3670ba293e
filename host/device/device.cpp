#include "device/device.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "cpu/backend.hpp"
#include "device/device_cost.hpp"
#include "device/started_gpu.hpp"

namespace splatkiln {
namespace {

using Kind = DeviceRequest::Kind;

constexpr const char* kTooSmall = "this job is too small to be worth starting a GPU";

}  // namespace

std::vector<std::string> describe_gpus() {
  std::vector<std::string> lines;
  for (const cuda::Gpu& gpu : cuda::find_gpus()) {
    lines.push_back(fmt::format("[{}] {} (sm_{}, {} MiB)", lines.size(), gpu.name, gpu.architecture,
                                gpu.memory_bytes >> 20));
  }
  return lines;
}

const cpu::Kernels& choose_kernels(const std::string& name) {
  std::vector<std::string_view> names;
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
    if (name.empty() || kernels->name == name) return *kernels;
    names.push_back(kernels->name);
  }
  throw UsageError(
      fmt::format("SPLATKILN_SIMD is '{}', but this processor offers {}; use one of those", name,
                  fmt::join(names, ", ")));
}

Phrase advice_to_use_cpu() {
  return phrase("{} cpu writes the same files without one", setting::kDevice);
}

Device::Device(const DeviceRequest& request, const Workload& workload, const cpu::Kernels& kernels,
               Events events)
    : request_(request),
      workload_(workload),
      kernels_(kernels),
      events_(std::move(events)),
      cpu_(cpu::make_backend(kernels)) {
  if (request.kind == Kind::kCpu) {
    announce_cpu(request.why_cpu);
  } else if (request.started || !cuda::is_built()) {
    adopt(start(request, workload, kernels));
  } else if (request.kind != Kind::kAuto ||
             (workload.tasks.any() &&
              is_worth_starting_gpu(request.gpu, seconds_saved_by_gpu(workload, thread_count())))) {
    start_in_background();
  } else if (workload.voxelizes()) {
    may_start_for_voxels_ = true;
  } else {
    announce_cpu(kTooSmall);
  }
}

Device::Start Device::start(const DeviceRequest& request, const Workload& workload,
                            const cpu::Kernels& kernels) {
  Start made{request.started, std::nullopt};
  try {
    if (!made.gpu)
      made.gpu = request.lease ? request.lease() : lease_gpu(request.gpu, {request.gpu_memory});
    if (request.kind != Kind::kCuda) made.gpu->prove(workload, kernels);
  } catch (const DeviceError& error) {
    made.failure = error.diagnostic();
  }
  return made;
}

void Device::start_in_background() {
  starting_ = std::async(std::launch::async, start, request_, workload_, std::cref(kernels_));
  owes_start_stage_ = true;
}

void Device::adopt(Start start) {
  gpu_ = std::move(start.gpu);
  if (start.failure) return give_up_gpu(*start.failure);
  is_on_gpu_ = true;
  events_.chosen({true, gpu_->backend().description(), ""});
}

void Device::weigh_voxels(SplatView splats, const VoxelOptions& options) {
  if (!may_start_for_voxels_) return;
  if (is_worth_starting_gpu(request_.gpu,
                            seconds_saved_on_voxels(splats.host, options, thread_count()))) {
    may_start_for_voxels_ = false;
    start_in_background();
  } else if (!has_announced_cpu_) {
    announce_cpu(kTooSmall);
  }
}

void Device::wait(Progress& progress) {
  if (std::exchange(owes_start_stage_, false)) progress.begin(Stage::kDeviceStart);
  if (starting_.valid()) adopt(starting_.get());
}

void Device::run(Progress& progress, const std::function<void(Backend&)>& work) {
  wait(progress);
  run_if_on_gpu(work);
  if (!is_on_gpu_) work(*cpu_);
}

void Device::run_if_on_gpu(const std::function<void(cuda::GpuBackend&)>& work) {
  if (starting_.valid() && starting_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    adopt(starting_.get());
  if (!is_on_gpu_) return;
  try {
    work(gpu_->backend());
  } catch (const DeviceError& error) {
    give_up_gpu(error.diagnostic());
  }
}

void Device::announce_cpu(const std::string& reason) {
  has_announced_cpu_ = true;
  events_.chosen({false, cpu_->description(), reason});
}

void Device::give_up_gpu(const Diagnostic& failure) {
  is_on_gpu_ = false;
  const bool had_started = gpu_ != nullptr;
  const Phrase problem = had_started ? phrase("GPU {} failed: {}", request_.gpu, failure.cause)
                                     : phrase("cannot use GPU {}: {}", request_.gpu, failure.cause);
  if (request_.kind == Kind::kCuda)
    throw DeviceError(failure.code, request_.subject, problem, advice_to_use_cpu());
  events_.leaving_gpu();
  if (had_started || request_.kind == Kind::kPreferCuda)
    events_.warn({code::kGpuNotUsed, request_.subject, problem, "continuing on the CPU"});
  announce_cpu(had_started ? problem.command : "no usable GPU: " + failure.cause.command);
}

}  // namespace splatkiln
