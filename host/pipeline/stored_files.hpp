// Finished files, as `check`, `query` and a job take them.
#pragma once

#include <string>

#include "collision/fills.hpp"
#include "formats/voxel_reader.hpp"
#include "pipeline/job.hpp"

namespace splatkiln {

// The octree comes in the world frame and without flaws. Each flaw that it had is a warning.
StoredVoxels load_voxels(const std::string& path, const Warn& warn);

// These add `name` and a way out to their errors.
Floors floors_of(const WorldVoxels& voxels, const Walker& walker, const std::string& name);
inline Floors floors_of(const Octree& octree, const Walker& walker, const std::string& name) {
  return floors_of(in_own_grid(octree), walker, name);
}

// What a valid compressed PLY or voxel pair holds. Throws an Error with the first rule broken.
std::string check_file(const std::string& path);

struct Verdict {
  std::string text;     // whole lines
  std::string failure;  // empty if it passes
};

// check_file, and with `walks` the job's walk check too.
Verdict judge_file(const std::string& path, const Job& job, bool walks);

}  // namespace splatkiln
