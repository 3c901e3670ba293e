#pragma once

#include "cuda/backend.hpp"

namespace splatkiln::cuda {

// As in find_gpus(), without asking the driver about the others.
Gpu find_gpu(int number);

}  // namespace splatkiln::cuda
