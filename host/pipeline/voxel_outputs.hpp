#pragma once

#include "pipeline/job_outputs.hpp"

namespace splatkiln {

// Takes plain voxels through the job's fills and carve, and writes them and their mesh. `source`
// names where they came from. The result lacks what only rasterizing knows.
Report::Voxels write_voxel_outputs(Octree octree, const std::string& source, const Job& job,
                                   const JobOutputs& outputs, Progress& progress, const Warn& warn);

}  // namespace splatkiln
