// Runs a kernel with a real thread for each CUDA thread, so that sanitizers can follow it and
// ThreadSanitizer finds a missing barrier.
#include <pthread.h>

#include <thread>
#include <vector>

#include "host_cuda/runtime_api.hpp"

namespace host_cuda {
namespace {

pthread_barrier_t barrier;

}  // namespace

void launch(size_t blocks, unsigned threads, const std::function<void()>& kernel) {
  const KernelScope scope;
  pthread_barrier_init(&barrier, nullptr, threads);
  std::vector<std::thread> running;
  running.reserve(threads);
  for (unsigned thread = 0; thread < threads; ++thread) {
    running.emplace_back([&, thread] {
      threadIdx.x = thread;
      for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        kernel();
        // The next block takes over the shared memory.
        __syncthreads();
      }
    });
  }
  for (std::thread& thread : running) thread.join();
  pthread_barrier_destroy(&barrier);
}

}  // namespace host_cuda

void __syncthreads() { pthread_barrier_wait(&host_cuda::barrier); }
