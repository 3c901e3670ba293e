// Some splats of a loaded scene, with whichever of their float columns it has.
#pragma once

#include "core/scene.hpp"

namespace splatkiln {

Scene copy_of_rows(const Scene& scene, std::span<const uint32_t> rows);

// These two undo each other, and move the other splats in place, since a second copy of a large
// scene may not fit the memory. `rows` ascend.
Scene take_out_rows(Scene& scene, std::span<const uint32_t> rows);
void put_back_rows(Scene& scene, std::span<const uint32_t> rows, const Scene& taken);

}  // namespace splatkiln
