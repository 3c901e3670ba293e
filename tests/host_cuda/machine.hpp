// What tests can set and see of the stand-in's make-believe GPU.
#pragma once

#include <cstdint>
#include <limits>

namespace host_cuda {

struct Machine {
  int driver_version = 13000;
  int gpus = 1;
  uint64_t memory_bytes = uint64_t{8} << 30;
  // The call with this number fails, and with `stays_broken` so do all after it.
  uint64_t failing_call = std::numeric_limits<uint64_t>::max();
  bool stays_broken = false;

  // Counted here, apart from the back end's own books.
  uint64_t calls = 0;
  uint64_t allocated_bytes = 0;
  uint64_t peak_bytes = 0;
  int64_t open_handles = 0;  // streams, pools, events and pinned buffers
};

// Assign a new Machine to start afresh.
Machine& machine();

}  // namespace host_cuda
