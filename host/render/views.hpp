// Finds where to look at a scene from.
#pragma once

#include <span>
#include <vector>

#include "core/splat.hpp"
#include "render/camera.hpp"

namespace splatkiln::render {

// `count` copies of `camera`, each with its own position, target, near distance and ortho height.
// They circle an object, and stand inside an interior. The first is the best on its own, and it
// doesn't depend on `count`. `splats` must not be empty.
std::vector<Camera> choose_views(std::span<const Splat> splats, const Camera& camera, size_t count);

}  // namespace splatkiln::render
