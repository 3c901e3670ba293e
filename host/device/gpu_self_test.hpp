// A driver or a card can be wrong without any error. So before a GPU is trusted with a job that did
// not insist on it, a tiny scene goes through the job's stages on both back ends.
#pragma once

#include <string>

#include "cpu/kernels.hpp"
#include "cuda/backend.hpp"
#include "device/workload.hpp"

namespace splatkiln {

// Names the first result that is not the CPU's, such as "order of splats". Empty if all are.
std::string first_wrong_result(cuda::GpuBackend& gpu, std::bitset<Workload::kTaskCount> tasks,
                               const cpu::Kernels& kernels);

}  // namespace splatkiln
