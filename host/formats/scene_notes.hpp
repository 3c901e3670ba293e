// What all formats state beside their splats.
#pragma once

#include "core/scene.hpp"

namespace splatkiln {

// Cuts a degree that viewers don't draw.
void set_sh_degree(SplatSource::Description& description, int stored_degree);

// Moves the comments that state a render mode into `mode`, and drops the writer's signature.
void take_comments(const std::vector<std::string>& comments, SplatSource::Description& description);

}  // namespace splatkiln
