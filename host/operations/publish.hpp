// From a scene to a folder that the viewer can walk.
#pragma once

#include "operations/convert.hpp"

namespace splatkiln {

// The files in that folder, without the companions of the voxels.
namespace published {
inline constexpr const char* kSplats = "scene.compressed.ply";
inline constexpr const char* kVoxels = "scene.voxel.json";
inline constexpr const char* kSettings = "settings.json";
inline constexpr const char* kPicture = "preview.png";
inline constexpr const char* kReport = "report.json";
inline constexpr std::array kAll{kSplats, kVoxels, kSettings, kPicture, kReport};
}  // namespace published

// False for a name that seems to be a file's, which is more likely a slip.
bool is_folder_name(const std::string& name);

void set_publish_defaults(CollisionOptions& options);
Workload workload_of_publish(const OutputOptions& options);

// If the scene is not walkable, it commits only the picture and the report, and throws an Error.
void publish(Source source, const std::string& folder, const OutputOptions& options,
             Context& context);

}  // namespace splatkiln
