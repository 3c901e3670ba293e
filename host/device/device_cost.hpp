// What `--device auto` weighs: the seconds of this job's threads that a GPU could take over,
// against those that it takes to start. docs/gpu.md says where the rates come from.
#pragma once

#include <span>

#include "device/workload.hpp"

namespace splatkiln {

// From the number of splats alone, so for voxels it is the least that they would save.
double seconds_saved_by_gpu(const Workload& workload, size_t threads);

// From the sizes of a sample of the splats.
double seconds_saved_on_voxels(std::span<const Splat> splats, const VoxelOptions& options,
                               size_t threads);

// A start costs next to nothing if this process has made one before. Throws an Error if
// SPLATKILN_GPU_START_SECONDS, which replaces the usual cost, is no number.
bool is_worth_starting_gpu(int number, double seconds_saved);

}  // namespace splatkiln
