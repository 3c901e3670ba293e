#pragma once

#include "analysis/upright.hpp"
#include "pipeline/job_run.hpp"

namespace splatkiln {

// Prints what a scene is like, and the flags that it needs. docs/publish.md has the JSON's keys.
void inspect(JobRun& run);

// As in "lie on its side". The scene must not be upright.
const char* posture_text(const Upright& upright);

}  // namespace splatkiln
