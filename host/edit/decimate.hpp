// Fewer splats that look as much like the scene as possible. docs/decimation.md has the method.
#pragma once

#include "core/backend.hpp"
#include "core/scene.hpp"
#include "edit/high_opacity.hpp"

namespace splatkiln {

struct DecimationTarget {
  size_t count;  // at least 1. A scene with no more splats than this keeps them all.
  // From 1 to kMostDrawnOpacity. Splats that would exceed it are made wider instead.
  float most_opacity = kMostDrawnOpacity;
};

// The scene must be on the host, with at least one splat and no broken one. It may be in any frame.
// The result has `splats` and `opacities`, and whichever of `sh_floats`, `extras` and `positions`
// the scene has. A splat that merged with no other is copied, and they keep their order.
// It begins Stage::kDecimate, and may be called again if a GPU fails.
Scene decimate(const Scene& scene, const DecimationTarget& target, Backend& backend,
               Progress& progress);

// The most memory that this takes besides the scene, the result included.
uint64_t decimation_bytes(const Scene& scene, size_t count);

// Throws a LimitError that names `name` if that is more than is left.
void refuse_to_decimate_beyond_memory(const Scene& scene, size_t count, const std::string& name);

}  // namespace splatkiln
