#pragma once

#include "commands/job.hpp"

namespace splatkiln::batch {

// Runs a job, and then a preview of that job's outputs, so that the picture shows what a viewer
// would get. The files of both appear together or not at all. They must all lie under `folder`.
Report run_with_preview(const Job& job, Job preview, const std::string& folder,
                        JobListener& listener);

}  // namespace splatkiln::batch
