// Stands in for <cuda_runtime.h>, so that the files in cuda/ run on the host. It has only what they
// use, and is stricter than a GPU wherever a mistake could otherwise go unseen.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): NVIDIA chose the names
#define CUDART_VERSION 13000
#define __device__
#define __global__
#define __launch_bounds__(threads)
#ifdef HOST_CUDA_REAL_THREADS
#define __shared__ static
#else
#define __shared__ static thread_local
#endif

enum cudaError_t {
  cudaSuccess,
  cudaErrorMemoryAllocation,
  cudaErrorNoDevice,
  cudaErrorNoKernelImageForDevice,
  cudaErrorUnsupportedPtxVersion,
  cudaErrorUnknown
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaMemoryType {
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeHost,
  cudaMemoryTypeDevice,
  cudaMemoryTypeManaged
};
enum { cudaStreamNonBlocking = 1, cudaEventDisableTiming };
enum {
  cudaMemAllocationTypePinned = 1,
  cudaMemLocationTypeDevice,
  cudaMemPoolAttrReleaseThreshold,
  cudaDevAttrMemoryPoolsSupported
};

using cudaStream_t = struct HostCudaHandle*;
using cudaMemPool_t = struct HostCudaHandle*;
using cudaEvent_t = struct HostCudaHandle*;

#define cudaStreamLegacy (reinterpret_cast<cudaStream_t>(1))

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};

struct cudaDeviceProp {
  const char* name;
  int major;
  int minor;
  size_t totalGlobalMem;
};

struct cudaMemPoolProps {
  int allocType;
  struct {
    int type;
    int id;
  } location;
};

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetLastError();
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu);
cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int gpu);
cudaError_t cudaSetDevice(int gpu);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address);
cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, int attribute, void* value);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaMalloc(void** memory, size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMallocHost(void** memory, size_t bytes);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaEventCreate(cudaEvent_t* event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop);
cudaError_t cudaEventDestroy(cudaEvent_t event);

inline void nvtxRangePushA(const char* /*name*/) {}
inline void nvtxRangePop() {}

struct HostCudaIndex {
  unsigned x;
};
inline thread_local HostCudaIndex threadIdx;
inline thread_local HostCudaIndex blockIdx;

void __syncthreads();

// Relaxed, as on a GPU, so that they hide no race from ThreadSanitizer.
template <class T>
T atomicAdd(T* sum, T value) {
  return std::atomic_ref(*sum).fetch_add(value, std::memory_order_relaxed);
}

template <class T>
T atomicOr(T* bits, T value) {
  return std::atomic_ref(*bits).fetch_or(value, std::memory_order_relaxed);
}

template <class T>
T atomicMax(T* greatest, T value) {
  const std::atomic_ref shared(*greatest);
  T seen = shared.load(std::memory_order_relaxed);
  while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
  return seen;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace host_cuda {

// Ends the process: the code under test has broken one of CUDA's rules.
[[noreturn]] void violation(const char* rule);

inline std::atomic<int> running_kernels = 0;

// Device memory may be touched only while one of these lives. The stream's copies finish first.
class KernelScope {
 public:
  KernelScope();
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;
  ~KernelScope() { --running_kernels; }
};

inline void check_access(size_t index, size_t size) {
  if (index >= size) violation("an index lies outside its span");
  if (running_kernels.load(std::memory_order_relaxed) == 0) {
    violation("the host touched device memory");
  }
}

// A kernel without barriers, whose threads are the numbers [first, end).
template <class Body>
void for_each(size_t first, size_t end, const Body& body) {
  const KernelScope scope;
#pragma omp parallel for if (end - first > 256)
  for (size_t index = first; index < end; ++index) body(index);
}

// Runs `kernel` once for each thread of each block.
void launch(size_t blocks, unsigned threads, const std::function<void()>& kernel);

}  // namespace host_cuda
