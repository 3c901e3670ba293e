// All that the rest of the program sees of CUDA. Each function throws a DeviceError that names
// the cause if there is no usable GPU.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/backend.hpp"

namespace splatkiln::cuda {

struct Gpu {
  std::string name;
  int architecture = 0;  // 90 for sm_90
  uint64_t memory_bytes = 0;
};

// Checks for a recent enough driver without creating a context.
void require_driver();

std::vector<Gpu> find_gpus();

// The back end may then be used from any one thread at a time. Its buffers take at most
// `memory_budget` bytes of the GPU, or with 0 nearly all that is free.
std::unique_ptr<Backend> make_backend(int gpu, uint64_t memory_budget);

}  // namespace splatkiln::cuda
