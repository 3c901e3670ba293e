// The directions that a scene's surfaces face, one of which is usually the vertical.
#pragma once

#include <vector>

#include "analysis/surface_sample.hpp"

namespace splatkiln {

// Up to four unit vectors around which the normals cluster, at least 35 degrees apart. Their signs
// mean nothing.
std::vector<Double3> common_normals(const std::vector<Patch>& patches);

// The direction near `axis` that best fits both the ground and the walls. Ground often slopes, but
// walls and trunks are plumb.
Double3 plumbed(const std::vector<Patch>& patches, Double3 axis);

}  // namespace splatkiln
