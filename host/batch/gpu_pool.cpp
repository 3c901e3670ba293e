#include "batch/gpu_pool.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "device/started_gpu.hpp"

namespace splatkiln::batch {
namespace {

using Kind = DeviceRequest::Kind;

}  // namespace

GpuPool::GpuPool(const DeviceRequest& request, bool takes_all, JobListener& listener)
    : request_(request), listener_(listener) {
  std::vector<std::string> problems;
  if (request.kind != Kind::kCpu) problems = start(takes_all);
  if (gpus_.empty()) {
    if (request.kind == Kind::kCuda)
      throw DeviceError(code::kGpuFailed, "", problems.at(0), advice_to_use_cpu());
    if (request.kind == Kind::kPreferCuda)
      listener.warn({code::kGpuNotUsed, "", problems.at(0), "continuing on the CPU"});
    listener.device_chosen({false, "CPU", problems.empty() ? "" : problems[0]});
    return;
  }
  for (const std::string& problem : problems)
    listener.warn({code::kGpuNotUsed, "", problem, "continuing without it"});
  for (const Gpu& gpu : gpus_)
    listener.device_chosen({true, gpu.started->backend().description(), ""});
}

GpuPool::GpuPool(const DeviceRequest& request, OnDemand /*tag*/, JobListener& listener)
    : request_(request), listener_(listener), may_start_on_demand_(true) {
  listener.device_chosen({false, "CPU", "a GPU starts only for a scene that is worth it"});
}

GpuPool::Gpu& GpuPool::start_on_demand() {
  const std::lock_guard starting(starting_);
  if (!gpus_.empty()) return gpus_.front();
  std::shared_ptr<StartedGpu> started;
  try {
    started = lease_gpu(request_.gpu, {request_.gpu_memory});
  } catch (const DeviceError&) {
    may_start_on_demand_ = false;
    throw;
  }
  listener_.device_chosen({true, started->backend().description(), ""});
  const std::lock_guard lock(mutex_);
  may_start_on_demand_ = false;
  return gpus_.emplace_back(Gpu{std::move(started)});
}

std::vector<std::string> GpuPool::start(bool takes_all) {
  const int first = takes_all ? 0 : request_.gpu;
  std::vector<std::future<std::shared_ptr<StartedGpu>>> starting;
  try {
    starting.resize(takes_all ? cuda::find_gpus().size() : 1);
  } catch (const DeviceError& error) {
    return {fmt::format("no usable GPU: {}", error.what())};
  }
  int number = first;
  for (auto& gpu : starting)
    gpu = std::async(std::launch::async, lease_gpu, number++, cuda::JobLimits{request_.gpu_memory});
  std::vector<std::string> problems;
  number = first;
  for (auto& gpu : starting) {
    try {
      gpus_.push_back({gpu.get()});
    } catch (const DeviceError& error) {
      problems.push_back(fmt::format("cannot use GPU {}: {}", number, error.what()));
    }
    ++number;
  }
  return problems;
}

GpuPool::Lease::Lease(GpuPool& pool) : pool_(pool) {
  const std::lock_guard lock(pool.mutex_);
  for (Gpu& gpu : pool.gpus_) {
    if (!gpu.is_broken && (gpu_ == nullptr || gpu.scenes < gpu_->scenes)) gpu_ = &gpu;
  }
  if (gpu_ != nullptr) {
    ++gpu_->scenes;
  } else if (pool.request_.kind == Kind::kCuda) {
    throw DeviceError("no GPU works any more; run the batch again for the rest, or: " +
                      advice_to_use_cpu());
  }
}

GpuPool::Lease::~Lease() {
  const std::lock_guard lock(pool_.mutex_);
  if (gpu_ != nullptr) --gpu_->scenes;
}

DeviceRequest GpuPool::Lease::request() {
  DeviceRequest request = pool_.request_;
  if (gpu_ != nullptr) {
    request.gpu = gpu_->started->number();
    request.started = gpu_->started;
    return request;
  }
  if (!pool_.may_start_on_demand_) return {Kind::kCpu};
  request.lease = [this] {
    Gpu& gpu = pool_.start_on_demand();
    const std::lock_guard lock(pool_.mutex_);
    gpu_ = &gpu;
    ++gpu.scenes;
    return gpu.started;
  };
  return request;
}

bool GpuPool::Lease::retire_if_broken() {
  if (gpu_ == nullptr) return false;
  try {
    const std::vector probe{Splat{{}, {1, 0, 0, 0}, {}, 0, {}}};
    Progress unheard;
    gpu_->started->backend().sort(probe, SplatOrder::kMorton, unheard);
    gpu_->started->refuse_if_wrong();
    return false;
  } catch (const DeviceError& error) {
    const std::lock_guard lock(pool_.mutex_);
    if (!std::exchange(gpu_->is_broken, true)) {
      pool_.listener_.warn(
          {code::kGpuNotUsed, "",
           fmt::format("GPU {} gets no more scenes: {}", gpu_->started->number(), error.what())});
    }
    return true;
  }
}

}  // namespace splatkiln::batch
