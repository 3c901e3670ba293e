// The files of a published folder, and those that lie beside them or beside the input.
#pragma once

#include <filesystem>

#include "operations/publish_choices.hpp"
#include "operations/source.hpp"

namespace splatkiln {

// Without the companions of the voxels.
namespace published {
// In the order of SiteFormat.
inline constexpr std::array kSplats{"scene.compressed.ply", "scene.sog", "scene/lod-meta.json"};
inline constexpr const char* kVoxels = "scene.voxel.json";
inline constexpr const char* kSettings = "settings.json";
inline constexpr const char* kPicture = "preview.png";
inline constexpr const char* kView = "view.png";
inline constexpr const char* kReport = "report.json";
inline constexpr std::array kBesideSplats{kVoxels, kSettings, kPicture, kView, kReport};

inline const char* splats_in(SiteFormat format) { return kSplats[static_cast<size_t>(format)]; }
}  // namespace published

// False for a name that seems to be a file's, which is more likely a slip.
bool is_folder_name(const std::string& name);

bool is_among(const std::filesystem::path& path, std::span<const Recipe::InputFile> inputs);

// Says so if an input has a sky that is not among the inputs.
void note_unused_sky(const Source& source, Context& context);

}  // namespace splatkiln
