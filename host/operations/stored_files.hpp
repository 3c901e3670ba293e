// Finished files, as `check`, `query` and a job take them.
#pragma once

#include <string>

#include "formats/voxel/voxel_reader.hpp"
#include "operations/voxelize.hpp"

namespace splatkiln {

// The octree comes in the world frame and without flaws. Each flaw that it had is a warning.
StoredVoxels load_voxels(const std::string& path, const Warn& warn);

// These add `name` and a way out to their errors.
Floors floors_of(const WorldVoxels& voxels, const Walker& walker, const std::string& name,
                 const ProgressShare& progress, const Detail* detail = nullptr);
inline Floors floors_of(const Octree& octree, const Walker& walker, const std::string& name,
                        const ProgressShare& progress) {
  return floors_of(in_own_grid(octree), walker, name, progress);
}

// What a valid compressed PLY or voxel pair holds. Throws an Error with the first rule broken.
std::string check_file(const std::string& path);

struct CheckedFile {
  std::string text;     // whole lines
  std::string json;     // one line
  std::string failure;  // empty if it passes
};

// check_file, and with `walk` also the walk check of voxels.
CheckedFile check(const std::string& path, const std::optional<CollisionOptions>& walk,
                  Progress& progress);

}  // namespace splatkiln
