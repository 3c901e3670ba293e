// For tests of jobs on tests/host_cuda.
#pragma once

#include <cstdlib>

#include "device/started_gpu.hpp"
#include "host_cuda/machine.hpp"
#include "support/files.hpp"

namespace splatkiln::test {

using host_cuda::machine;

// As in a new process, on a new machine.
inline void reset_stand_in() {
  close_idle_gpus();
  machine() = {};
}

// Null restores the usual cost.
inline void set_gpu_start_seconds(const char* seconds) {
  constexpr const char* kName = "SPLATKILN_GPU_START_SECONDS";
  static_cast<void>(seconds != nullptr ? setenv(kName, seconds, 1) : unsetenv(kName));
}

class OnStandIn : public InFolder {
 protected:
  OnStandIn() { reset_stand_in(); }
  ~OnStandIn() override {
    reset_stand_in();
    set_gpu_start_seconds(nullptr);
  }
};

}  // namespace splatkiln::test
