#pragma once

#include <string>
#include <vector>

#include "core/voxel_grid.hpp"

namespace splatkiln {

struct StoredVoxels {
  Octree octree;  // safe to walk, whatever its flaws
  std::string version;
  bool is_in_ply_frame = false;
  uint64_t file_bytes = 0;
  // The rules that the pair breaks while its voxels stay clear.
  std::vector<std::string> flaws;
};

// Reads a .voxel.json and its .voxel.bin. Throws an Error that names the first rule broken, if that
// leaves the voxels in doubt.
StoredVoxels read_voxels(const std::string& path);

}  // namespace splatkiln
