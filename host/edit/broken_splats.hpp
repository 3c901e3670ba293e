// A splat is broken if it has a NaN, an infinity that `Splat` doesn't allow, or a zero rotation.
#pragma once

#include "core/scene.hpp"

namespace splatkiln {

// Leaves the harmonics to the caller.
bool none_has_fault(std::span<const Splat> splats);

// Adds them to batch.dropped.
void drop_broken_splats(Batch& batch);

}  // namespace splatkiln
