#include "cuda/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "core/text.hpp"
#include "cuda/tuning.hpp"

namespace splatkiln::cuda {
namespace {

// One thread cannot keep up with the bus, so all of them fill and drain a staging buffer.
constexpr size_t kBytesPerThread = size_t{256} << 10;
constexpr size_t kMostTimers = 1024;
// The pinned memory starts with its owner's address. This much keeps the buffers after it aligned.
constexpr size_t kMarkBytes = 4096;

const char* cure_for(cudaError_t status) {
  if (status == cudaErrorUnsupportedPtxVersion)
    return " (update the driver, or build with CUDAARCHS set to this GPU's architecture)";
  if (status == cudaErrorNoKernelImageForDevice)
    return " (build with CUDAARCHS set to this GPU's architecture)";
  return "";
}

}  // namespace

void fail(cudaError_t status, const char* action) {
  // Clears the error, which would otherwise be blamed on this thread's next launch.
  static_cast<void>(cudaGetLastError());
  const std::string message =
      fmt::format("{} while {}{}", cudaGetErrorString(status), action, cure_for(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfGpuMemory(message);
  throw DeviceError(message);
}

Runtime::Runtime(int gpu) : gpu_(gpu) {
  try {
    open();
  } catch (...) {
    close();
    throw;
  }
}

Runtime::~Runtime() { close(); }

void Runtime::open() {
  const auto turn = take_turn();
  check(cudaStreamCreateWithFlags(&own_stream_, cudaStreamNonBlocking), "creating a stream");
  stream_ = own_stream_;
  open_pool();
  check(cudaMallocHost(&pinned_, kMarkBytes + staging_.size() * kStagingBytes),
        "allocating pinned memory");
  *static_cast<const Runtime**>(pinned_) = this;
  for (size_t i = 0; i < staging_.size(); ++i) {
    staging_[i].memory = static_cast<std::byte*>(pinned_) + kMarkBytes + i * kStagingBytes;
    check(cudaEventCreateWithFlags(&staging_[i].copied, cudaEventDisableTiming),
          "creating an event");
  }
}

// A pool of our own keeps freed memory for the next stage, and leaves the process's pool alone.
void Runtime::open_pool() {
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, gpu_),
        "asking for memory pools");
  if (has_pools == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu_;
  check(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  // The pool rounds up, so with the budget as its threshold it would unmap memory at every wait.
  uint64_t keep_all = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "setting up the memory pool");
}

// The results have been delivered or an error is on its way, so a failure here changes nothing.
void Runtime::close() noexcept {
  if (own_stream_ == nullptr) return;
  remember(cudaSetDevice(gpu_));
  if (!is_idle_) remember(cudaStreamSynchronize(stream_));
  for (const Timer& timer : timers_) {
    if (timer.start != nullptr) remember(cudaEventDestroy(timer.start));
    if (timer.stop != nullptr) remember(cudaEventDestroy(timer.stop));
  }
  for (const Staging& staging : staging_) {
    if (staging.copied != nullptr) remember(cudaEventDestroy(staging.copied));
  }
  if (pinned_ != nullptr) remember(cudaFreeHost(pinned_));
  if (pool_ != nullptr) remember(cudaMemPoolDestroy(pool_));
  remember(cudaStreamDestroy(own_stream_));
}

// The driver counts what the pool has kept as taken, though it is ours to use.
uint64_t Runtime::free_bytes() {
  const auto ask_driver = [this] {
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for the free memory");
    total_bytes_ = total;
    return free;
  };
  const uint64_t free = ask_driver();
  if (pooled_bytes_ <= free / 8) return free + pooled_bytes_;
  // Where memory is short, the driver may have taken some back from the pool, so start afresh.
  check(cudaMemPoolTrimTo(pool_, 0), "giving memory back");
  pooled_bytes_ = 0;
  return ask_driver();
}

void Runtime::begin_job(uint64_t memory_budget, std::optional<cudaStream_t> callers) {
  const auto turn = take_turn();
  const uint64_t free = free_bytes();
  // The rest is for kernels that are loaded later, and for gaps in the pool.
  const uint64_t usable = free - free / 8;
  is_callers_budget_ = memory_budget != 0 && memory_budget < usable;
  budget_ = is_callers_budget_ ? memory_budget : usable;
  if (!callers) return;
  wait_for_all();
  cudaStream_t stream = *callers == nullptr ? cudaStreamLegacy : *callers;
  // An event can be recorded only on a stream of its own GPU.
  check(cudaEventRecord(staging_[0].copied, stream), "trying the stream (pass one of this GPU)");
  stream_ = stream;
}

void Runtime::end_job() {
  const auto turn = take_turn();
  wait_for_all();
  take_use();
  stream_ = own_stream_;
  if (pool_ == nullptr) return;
  const uint64_t kept = total_bytes_ / kMemoryPerKeptByte;
  check(cudaMemPoolTrimTo(pool_, kept), "giving memory back");
  pooled_bytes_ = std::min(pooled_bytes_, kept);
}

// A reset frees all that the context owned. Our pinned memory is then unknown to the driver, or has
// gone to a new owner.
bool Runtime::was_reset() const {
  check(cudaSetDevice(gpu_), "selecting the GPU");
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pinned_), "looking for pinned memory");
  return attributes.type != cudaMemoryTypeHost || *static_cast<const Runtime**>(pinned_) != this;
}

void Runtime::remember(cudaError_t status) noexcept {
  if (remembered_ == cudaSuccess) remembered_ = status;
}

std::unique_lock<std::recursive_mutex> Runtime::take_turn() {
  std::unique_lock turn(turn_);
  check(cudaSetDevice(gpu_), "selecting the GPU");
  return turn;
}

bool Runtime::holds(const void* address) const {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "asking where an array lies");
  return attributes.type == cudaMemoryTypeManaged ||
         (attributes.type == cudaMemoryTypeDevice && attributes.device == gpu_);
}

void* Runtime::allocate(size_t bytes) {
  if (bytes == 0) return nullptr;
  if (bytes > available_bytes()) {
    throw OutOfGpuMemory(
        phrase("the job needs more than the {:.3g} MB of GPU memory it may use{}",
               static_cast<double>(budget_) / 1e6,
               is_callers_budget_ ? phrase(" (raise {})", setting::kGpuMemory) : ""));
  }
  void* memory = nullptr;
  is_idle_ = false;
  check(pool_ != nullptr ? cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_)
                         : cudaMalloc(&memory, bytes),
        "allocating GPU memory");
  allocated_ += bytes;
  if (pool_ != nullptr) pooled_bytes_ = std::max(pooled_bytes_, allocated_);
  use_.peak_memory_bytes = std::max(use_.peak_memory_bytes, allocated_);
  return memory;
}

void Runtime::release(void* memory, size_t bytes) noexcept {
  const std::lock_guard turn(turn_);
  allocated_ -= bytes;
  if (pool_ != nullptr) {
    is_idle_ = false;
    return remember(cudaFreeAsync(memory, stream_));
  }
  // Kernels that are still queued may use it.
  remember(cudaStreamSynchronize(stream_));
  remember(cudaFree(memory));
}

void Runtime::wait_for_all() {
  if (is_idle_) return;
  check(cudaStreamSynchronize(stream_), "running kernels");
  is_idle_ = true;
  for (Staging& staging : staging_) staging.is_in_use = false;
}

GpuUse Runtime::take_use() {
  read_timers();
  check(std::exchange(remembered_, cudaSuccess), "freeing GPU memory");
  return std::exchange(use_, {0, 0, allocated_});
}

void Runtime::read_timers() {
  const size_t count = std::exchange(running_timers_, 0);
  if (count > 0) wait_for_all();
  for (size_t i = 0; i < count; ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, timers_[i].start, timers_[i].stop),
          "reading a timer");
    (timers_[i].work == Work::kKernel ? use_.kernel_seconds : use_.transfer_seconds) +=
        milliseconds / 1e3;
  }
}

void Runtime::enqueue(Work work, const std::function<void()>& add_work) {
  if (running_timers_ == kMostTimers) read_timers();
  is_idle_ = false;
  if (!is_timing_) {
    add_work();
    return check(cudaGetLastError(), "launching a kernel");
  }
  if (running_timers_ == timers_.size()) timers_.emplace_back();
  Timer& timer = timers_[running_timers_];
  if (timer.start == nullptr) check(cudaEventCreate(&timer.start), "creating a timer");
  if (timer.stop == nullptr) check(cudaEventCreate(&timer.stop), "creating a timer");
  timer.work = work;
  check(cudaEventRecord(timer.start, stream_), "starting a timer");
  add_work();
  check(cudaGetLastError(), "launching a kernel");
  check(cudaEventRecord(timer.stop, stream_), "stopping a timer");
  ++running_timers_;
}

void Runtime::set_to_zero(void* device, size_t bytes) {
  if (bytes == 0) return;
  enqueue(Work::kKernel,
          [&] { check(cudaMemsetAsync(device, 0, bytes, stream_), "clearing memory"); });
}

void Runtime::copy_on_device(void* to, const void* from, size_t bytes) {
  if (bytes == 0) return;
  enqueue(Work::kKernel, [&] {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream_),
          "copying on the GPU");
  });
}

void Runtime::copy_staged(Staging& staging, void* to, const void* from, size_t bytes,
                          cudaMemcpyKind kind) {
  const char* action =
      kind == cudaMemcpyHostToDevice ? "copying to the GPU" : "copying from the GPU";
  enqueue(Work::kTransfer, [&] {
    check(cudaMemcpyAsync(to, from, bytes, kind, stream_), action);
    staging.is_in_use = true;
    check(cudaEventRecord(staging.copied, stream_), action);
  });
}

void Runtime::wait_for(Staging& staging) {
  if (!staging.is_in_use) return;
  check(cudaEventSynchronize(staging.copied), "running kernels");
  staging.is_in_use = false;
}

void Runtime::upload_items(void* device, size_t count, size_t item_bytes, const VisitPiece& fill) {
  const size_t piece_items = kStagingBytes / item_bytes;
  for (size_t first = 0; first < count; first += piece_items) {
    const size_t items = std::min(piece_items, count - first);
    std::swap(staging_[0], staging_[1]);
    Staging& staging = staging_[0];
    wait_for(staging);
    parallel_pieces(items, ceil_div(kBytesPerThread, item_bytes), [&](size_t begin, size_t end) {
      fill(first + begin, first + end, staging.memory + begin * item_bytes);
    });
    copy_staged(staging, static_cast<std::byte*>(device) + first * item_bytes, staging.memory,
                items * item_bytes, cudaMemcpyHostToDevice);
  }
}

void Runtime::download_items(const void* device, size_t count, size_t item_bytes,
                             const VisitPiece& drain) {
  const size_t piece_items = kStagingBytes / item_bytes;
  const auto staging_for = [&](size_t first) -> Staging& {
    return staging_[first / piece_items % 2];
  };
  const auto request = [&](size_t first) {
    copy_staged(staging_for(first), staging_for(first).memory,
                static_cast<const std::byte*>(device) + first * item_bytes,
                std::min(piece_items, count - first) * item_bytes, cudaMemcpyDeviceToHost);
  };
  if (count > 0) request(0);
  for (size_t first = 0; first < count; first += piece_items) {
    Staging& staging = staging_for(first);
    if (first + piece_items < count) {
      request(first + piece_items);
      wait_for(staging);
    } else {
      wait_for_all();
    }
    parallel_pieces(std::min(piece_items, count - first), ceil_div(kBytesPerThread, item_bytes),
                    [&](size_t begin, size_t end) {
                      drain(first + begin, first + end, staging.memory + begin * item_bytes);
                    });
  }
}

}  // namespace splatkiln::cuda
