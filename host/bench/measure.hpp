#pragma once

#include <filesystem>
#include <vector>

#include "bench/results.hpp"
#include "commands/job.hpp"

namespace splatkiln::bench {

// Times each stage alone, and then the whole jobs, `repeats` times after a warm-up. `job` has one
// input, a number of threads, and the CPU or a started GPU. Everything is written in `folder`.
std::vector<Row> measure(const Job& job, int repeats, const std::filesystem::path& folder);

// The files that measure() leaves in its folder.
std::vector<std::string> measured_files();

}  // namespace splatkiln::bench
