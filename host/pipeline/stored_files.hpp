// Finished files, as `check`, `query` and a job take them.
#pragma once

#include <string>

#include "collision/fills.hpp"
#include "formats/voxel_reader.hpp"

namespace splatkiln {

// The octree comes in the world frame and without flaws. Each flaw that it had is a warning.
StoredVoxels load_voxels(const std::string& path, const Warn& warn);

// What a valid compressed PLY or voxel pair holds. Throws an Error with the first rule broken.
std::string check_file(const std::string& path);

}  // namespace splatkiln
