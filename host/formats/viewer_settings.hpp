#pragma once

#include <string>

#include "core/portable.hpp"

namespace splatkiln {

// The settings' 75° span a window's longer side. This is what they leave across a phone.
inline constexpr double kNarrowestViewerFov = 40;
// The background of a place in the open that has no sky of its own.
inline constexpr Double3 kPaleSky{0.76, 0.83, 0.9};

// The SuperSplat viewer's settings.json, version 2, with no effects. Both points are in the world.
std::string viewer_settings(const Double3& eye, const Double3& target,
                            const Double3& background = {});

}  // namespace splatkiln
