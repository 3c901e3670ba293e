#pragma once

#include <filesystem>

#include "bench/results.hpp"
#include "commands/job.hpp"

namespace splatkiln::bench {

struct Plan {
  int repeats = 5;
  bool sweeps = false;
};

// Measures each of the job's inputs alone, or else its demo, on the CPU and on the GPUs that its
// device allows. Throws an Error if any two runs write different bytes.
Results run(const Job& job, const Plan& plan, const std::filesystem::path& scratch,
            JobListener& listener);

// Throws an Error unless each file that was measured in `folder` equals its twin in `expected`.
void require_same_files(const std::filesystem::path& expected, const std::filesystem::path& folder,
                        const Measurement& measurement);

}  // namespace splatkiln::bench
