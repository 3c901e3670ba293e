// The two jobs that draw a picture.
#pragma once

#include "pipeline/job_run.hpp"

namespace splatkiln {

void write_preview(JobRun& run);

// If the scene is not walkable, it writes only the picture and the report, and throws an Error.
void publish(JobRun& run);

}  // namespace splatkiln
