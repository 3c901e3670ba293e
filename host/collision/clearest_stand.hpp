#pragma once

#include "collision/floors.hpp"

namespace splatkiln {

// The stand of the best area that is farthest from its edges, steps and furniture.
std::optional<Stand> clearest_stand(const Floors& floors, const ProgressShare& progress = {});

}  // namespace splatkiln
