// What tests can set and see of the stand-in's make-believe GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <set>

namespace host_cuda {

enum class Kernels { kRunnable, kTooNewForDriver, kForAnotherGpu };

struct Machine {
  int driver_version = 13000;
  int gpus = 1;
  Kernels kernels = Kernels::kRunnable;
  bool has_pools = true;
  bool spoils_downloads = false;  // a bit of each that holds more than a few counts
  uint64_t memory_bytes = uint64_t{8} << 30;
  uint64_t taken_by_others = 0;  // as far as cudaMemGetInfo tells
  // The call with this number fails, and with `stays_broken` so do all after it.
  uint64_t failing_call = std::numeric_limits<uint64_t>::max();
  bool stays_broken = false;
  const void* stream_of_another_gpu = nullptr;

  // Counted here, apart from the back end's own books.
  uint64_t calls = 0;
  uint64_t allocated_bytes = 0;
  uint64_t pooled_bytes = 0;  // freed or not
  uint64_t peak_bytes = 0;
  int64_t open_handles = 0;  // streams, pools, events and pinned buffers
  uint64_t opened_handles = 0;
  uint64_t timer_events = 0;
  uint64_t uploaded_bytes = 0;
  uint64_t downloaded_bytes = 0;
  std::set<const void*> used_streams;
};

// Assign a new Machine to start afresh.
Machine& machine();

// As after cudaDeviceReset, the pinned memory so far is unknown from now on.
void forget_pinned_memory();

// Makes the test's own memory count as that of a GPU, as a trainer's arrays do, and ends that. They
// have C names for the Python tests.
extern "C" void host_cuda_lend(const void* memory, size_t bytes, int gpu);
extern "C" void host_cuda_take_back(const void* memory);

}  // namespace host_cuda
