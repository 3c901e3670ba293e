#pragma once

#include "operations/voxelize.hpp"

namespace splatkiln {

// Draws a scene, stored voxels or both to a PNG, and commits it. `voxels_path` may be empty.
void write_preview(std::optional<Source> source, const std::string& voxels_path,
                   const std::string& name, const CollisionOptions& options, Context& context);

// The inputs' names, without folders, which would make a picture depend on where the job ran.
std::vector<std::string> scene_names(const Report& report);
// The same on one line.
std::string title_of(const Report& report);

}  // namespace splatkiln
