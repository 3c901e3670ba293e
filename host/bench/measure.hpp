#pragma once

#include <filesystem>
#include <vector>

#include "bench/results.hpp"
#include "edit/recipe.hpp"
#include "pipeline/job.hpp"

namespace splatkiln::bench {

// A file as a job without actions loads it.
Recipe recipe_of(const std::string& path, int level);

// Times each stage alone, and then the whole jobs, `repeats` times after a warm-up. `job` has one
// input, a number of threads, and the CPU or a started GPU. Everything is written in `folder`.
std::vector<Row> measure(const Job& job, int repeats, const std::filesystem::path& folder);

// The files that measure() leaves in its folder.
std::vector<std::string> measured_files();

}  // namespace splatkiln::bench
