// How publish uses the watertight model without letting it close a doorway.
#pragma once

#include "operations/voxelize.hpp"

namespace splatkiln {

// Adds to voxels of the standard model what the thin splats that they miss make opaque in the
// watertight one. Returns false, with a warning, if that would cost the walker floor.
bool seal_walls(MadeVoxels& made, std::span<const Splat> splats, const CollisionOptions& options,
                Context& context);

}  // namespace splatkiln
