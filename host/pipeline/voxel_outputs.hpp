#pragma once

#include "pipeline/job_run.hpp"

namespace splatkiln {

// Takes plain voxels through the job's steps, and writes and reports them and their mesh.
// `rasterized` is how they were made, if by this job. Returns what the steps made, if any ran.
std::optional<Filled> write_voxel_outputs(JobRun& run, Octree octree,
                                          const std::optional<VoxelOptions>& rasterized,
                                          const JobOutputs& outputs);

}  // namespace splatkiln
