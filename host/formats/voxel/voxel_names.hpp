#pragma once

#include <string>

#include "core/text.hpp"

namespace splatkiln {

inline constexpr std::string_view kVoxelSuffix = ".voxel.json";
inline constexpr const char* kVoxelDataSuffix = ".voxel.bin";
inline constexpr const char* kMeshSuffix = ".collision.glb";

inline bool is_voxel_header(std::string_view name) {
  return lower_case(name).ends_with(kVoxelSuffix);
}

// The file that goes with a .voxel.json.
inline std::string companion_of(const std::string& header, const char* suffix = kVoxelDataSuffix) {
  return header.substr(0, header.size() - kVoxelSuffix.size()) + suffix;
}

}  // namespace splatkiln
