// The one door to the CUDA runtime. The tests' host build puts a stand-in behind it, so that every
// file in this folder also runs, under sanitizers, on a machine without a GPU.
#pragma once

#ifdef SPLATKILN_HOST_CUDA
#include "host_cuda/runtime_api.hpp"
#else
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#endif
