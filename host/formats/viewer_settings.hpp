#pragma once

#include <string>

#include "core/portable.hpp"

namespace splatkiln {

// The SuperSplat viewer's settings.json, version 2, with no effects. Both points are in the world.
std::string viewer_settings(const Double3& eye, const Double3& target);

}  // namespace splatkiln
