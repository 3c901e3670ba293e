// Copies are queued, and happen as late as CUDA allows. A buffer that is read or reused without
// waiting for its event therefore holds the wrong bytes every time, not once in a while.
#include "host_cuda/runtime_api.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "host_cuda/machine.hpp"

struct HostCudaHandle {
  uint64_t after_copies = 0;  // of an event
  bool is_recorded = false;
  bool keeps_time = false;
};

namespace host_cuda {
namespace {

constexpr std::align_val_t kAlignment{256};

class Allocations {
 public:
  void* add(size_t bytes) {
    auto* memory = static_cast<char*>(operator new(bytes, kAlignment));
    // New memory is never zero by luck.
    memset(memory, 0xcd, bytes);
    sizes_[memory] = bytes;
    return memory;
  }

  // Returns its size.
  size_t remove(void* memory) {
    const auto found = sizes_.extract(static_cast<char*>(memory));
    if (found.empty()) violation("memory was freed that was not allocated this way");
    operator delete(memory, kAlignment);
    return found.mapped();
  }

  [[nodiscard]] bool has(const void* memory) const {
    return sizes_.contains(static_cast<const char*>(memory));
  }

  void require(const void* memory, size_t bytes) const {
    const auto* first = static_cast<const char*>(memory);
    auto after = sizes_.upper_bound(first);
    if (after == sizes_.begin() ||
        first + bytes > std::prev(after)->first + std::prev(after)->second) {
      violation("a copy leaves its buffer, or uses memory of the wrong kind");
    }
  }

 private:
  std::map<const char*, size_t> sizes_;
};

struct Loan {
  size_t bytes;
  int gpu;
};

struct State {
  std::mutex mutex;
  Allocations device;
  Allocations pinned;
  std::vector<Allocations> forgotten;
  std::map<const char*, Loan> lent;
  std::deque<std::function<void()>> queued;
  uint64_t copies_done = 0;

  [[nodiscard]] uint64_t copies_asked() const { return copies_done + queued.size(); }

  void finish_copies(uint64_t count) {
    for (; copies_done < count; ++copies_done, queued.pop_front()) queued.front()();
  }
  void finish_all() { finish_copies(copies_asked()); }
};

State& state() {
  static State shared;
  return shared;
}

bool next_call_fails() {
  const uint64_t number = machine().calls++;
  return machine().stays_broken ? number >= machine().failing_call
                                : number == machine().failing_call;
}

// A call that has no effect when it fails.
cudaError_t call(const std::function<void()>& effect) {
  const std::lock_guard lock(state().mutex);
  if (next_call_fails()) return cudaErrorUnknown;
  effect();
  return cudaSuccess;
}

// A call that takes effect even when it reports a failure, so that only real leaks are counted.
cudaError_t final_call(const std::function<void()>& effect) {
  const std::lock_guard lock(state().mutex);
  state().finish_all();
  effect();
  return next_call_fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t open_handle(HostCudaHandle** handle, bool keeps_time = false) {
  return call([&] {
    *handle = new HostCudaHandle{0, false, keeps_time};
    ++machine().open_handles;
    ++machine().opened_handles;
  });
}

cudaError_t close_handle(HostCudaHandle* handle) {
  return final_call([&] {
    delete handle;
    --machine().open_handles;
  });
}

cudaError_t allocate(void** memory, size_t bytes) {
  const std::lock_guard lock(state().mutex);
  if (machine().allocated_bytes + bytes > machine().memory_bytes) return cudaErrorMemoryAllocation;
  if (next_call_fails()) return cudaErrorUnknown;
  *memory = state().device.add(bytes);
  machine().allocated_bytes += bytes;
  if (machine().has_pools)
    machine().pooled_bytes = std::max(machine().pooled_bytes, machine().allocated_bytes);
  machine().peak_bytes = std::max(machine().peak_bytes, machine().allocated_bytes);
  return cudaSuccess;
}

}  // namespace

void forget_pinned_memory() {
  const std::lock_guard lock(state().mutex);
  state().forgotten.push_back(std::exchange(state().pinned, {}));
}

Machine& machine() {
  static Machine shared;
  return shared;
}

void host_cuda_lend(const void* memory, size_t bytes, int gpu) {
  const std::lock_guard lock(state().mutex);
  state().lent[static_cast<const char*>(memory)] = {bytes, gpu};
}

void host_cuda_take_back(const void* memory) {
  const std::lock_guard lock(state().mutex);
  state().lent.erase(static_cast<const char*>(memory));
}

void violation(const char* rule) {
  std::fprintf(stderr, "host CUDA: %s\n", rule);
  std::abort();
}

KernelScope::KernelScope() {
  const std::lock_guard lock(state().mutex);
  state().finish_all();
  ++running_kernels;
}

}  // namespace host_cuda

using host_cuda::call;
using host_cuda::final_call;
using host_cuda::machine;
using host_cuda::state;

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory"
         : status == cudaErrorNoDevice       ? "no CUDA-capable device is detected"
                                             : "unknown error";
}

cudaError_t cudaGetLastError() {
  if (machine().kernels == host_cuda::Kernels::kTooNewForDriver)
    return cudaErrorUnsupportedPtxVersion;
  if (machine().kernels == host_cuda::Kernels::kForAnotherGpu)
    return cudaErrorNoKernelImageForDevice;
  return call([] {});
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call([&] { *version = machine().driver_version; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return machine().gpus == 0 ? cudaErrorNoDevice : call([&] { *count = machine().gpus; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*gpu*/) {
  return call([&] { *properties = {"host stand-in", 0, 0, machine().memory_bytes}; });
}

cudaError_t cudaDeviceGetAttribute(int* value, int /*attribute*/, int /*gpu*/) {
  return call([&] { *value = machine().has_pools ? 1 : 0; });
}

cudaError_t cudaSetDevice(int /*gpu*/) {
  return call([] {});
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return call([&] {
    *attributes = {state().pinned.has(address) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered,
                   -1};
    const auto* byte = static_cast<const char*>(address);
    for (const auto& [first, loan] : state().lent) {
      if (first <= byte && byte < first + loan.bytes)
        *attributes = {cudaMemoryTypeDevice, loan.gpu};
    }
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return call([&] {
    *total_bytes = machine().memory_bytes;
    *free_bytes = machine().memory_bytes - machine().taken_by_others -
                  std::max(machine().allocated_bytes, machine().pooled_bytes);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return host_cuda::open_handle(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return final_call([] {});
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return host_cuda::close_handle(stream); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*properties*/) {
  if (!machine().has_pools) host_cuda::violation("this device has no memory pools");
  return host_cuda::open_handle(pool);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, int /*attribute*/, void* /*value*/) {
  return call([] {});
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, size_t bytes) {
  return call([&] { machine().pooled_bytes = std::min(machine().pooled_bytes, bytes); });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  machine().pooled_bytes = 0;
  return host_cuda::close_handle(pool);
}

cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t /*pool*/,
                                    cudaStream_t stream) {
  const cudaError_t status = call([&] { machine().used_streams.insert(stream); });
  return status == cudaSuccess ? host_cuda::allocate(memory, bytes) : status;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t /*stream*/) {
  if (!machine().has_pools) host_cuda::violation("this device has no memory pools");
  return final_call([&] { machine().allocated_bytes -= state().device.remove(memory); });
}

cudaError_t cudaMalloc(void** memory, size_t bytes) { return host_cuda::allocate(memory, bytes); }

cudaError_t cudaFree(void* memory) {
  return final_call([&] { machine().allocated_bytes -= state().device.remove(memory); });
}

cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  return call([&] {
    *memory = state().pinned.add(bytes);
    ++machine().open_handles;
    ++machine().opened_handles;
  });
}

cudaError_t cudaFreeHost(void* memory) {
  return final_call([&] {
    state().pinned.remove(memory);
    --machine().open_handles;
  });
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t /*stream*/) {
  return call([&] {
    state().device.require(memory, bytes);
    state().queued.emplace_back([=] { memset(memory, value, bytes); });
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&] {
    machine().used_streams.insert(stream);
    if (kind == cudaMemcpyHostToDevice) machine().uploaded_bytes += bytes;
    if (kind == cudaMemcpyDeviceToHost) machine().downloaded_bytes += bytes;
    (kind == cudaMemcpyDeviceToHost ? state().pinned : state().device).require(to, bytes);
    (kind == cudaMemcpyHostToDevice ? state().pinned : state().device).require(from, bytes);
    const bool spoils =
        machine().spoils_downloads && kind == cudaMemcpyDeviceToHost && bytes > 1000;
    state().queued.emplace_back([=] {
      memcpy(to, from, bytes);
      if (spoils) *static_cast<uint8_t*>(to) ^= 1;
    });
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return host_cuda::open_handle(event, true); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return host_cuda::open_handle(event, flags != cudaEventDisableTiming);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (stream == machine().stream_of_another_gpu) return cudaErrorUnknown;
  return call([&] {
    machine().used_streams.insert(stream);
    machine().timer_events += event->keeps_time ? 1 : 0;
    *event = {state().copies_asked(), true, event->keeps_time};
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&] { state().finish_copies(event->after_copies); });
}

// There is no GPU to time, so no time passes.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return call([&] {
    for (const HostCudaHandle* event : {start, stop}) {
      if (event->keeps_time && event->is_recorded && event->after_copies <= state().copies_done) {
        continue;
      }
      host_cuda::violation("a time was asked of an event that has none yet");
    }
    *milliseconds = 0;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) { return host_cuda::close_handle(event); }
