// Runs a kernel with a real thread for each CUDA thread, so that sanitizers can follow it and
// ThreadSanitizer finds a missing barrier.
#include <pthread.h>

#include <array>
#include <thread>
#include <vector>

#include "host_cuda/runtime_api.hpp"

namespace host_cuda {
namespace {

pthread_barrier_t barrier;
// Holds the number of the last barrier at which a thread voted no. A thread can be one barrier
// ahead of those that still read it, so odd and even barriers take turns.
std::array<std::atomic<uint64_t>, 2> vetoed;
thread_local uint64_t barriers_passed = 0;

}  // namespace

void launch(size_t blocks, unsigned threads, const std::function<void()>& kernel) {
  const KernelScope scope;
  pthread_barrier_init(&barrier, nullptr, threads);
  for (auto& number : vetoed) number = 0;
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

int __syncthreads_and(int vote) {
  const uint64_t number = ++host_cuda::barriers_passed;
  std::atomic<uint64_t>& vetoed = host_cuda::vetoed[number % 2];
  if (vote == 0) vetoed.store(number, std::memory_order_relaxed);
  pthread_barrier_wait(&host_cuda::barrier);
  return vetoed.load(std::memory_order_relaxed) == number ? 0 : 1;
}
