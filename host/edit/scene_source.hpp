#pragma once

#include <memory>

#include "core/scene.hpp"

namespace splatkiln {

// Hands out the `rows` of a scene that was loaded with all its columns, in their order.
std::unique_ptr<SplatSource> make_scene_source(std::string name, Scene scene,
                                               HostArray<uint32_t> rows);

}  // namespace splatkiln
