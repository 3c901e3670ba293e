// A splat's opacity, as the writers that reproduce the reference's files need it.
#pragma once

#include "core/encodings.hpp"
#include "core/scene.hpp"

namespace splatkiln {

// It may exceed 1. The scene must hold its opacities, if it has linear ones.
inline float linear_opacity_of(const Scene& scene, size_t row) {
  return scene.info.has_linear_opacity ? scene.opacities[row]
                                       : opacity_of_logit(scene.splats[row].opacity_logit);
}

// The reference keeps only the linear opacity, so its logit differs from the input's in the last
// bits, and is infinite where the opacity rounds to 0 or 1.
inline float written_logit_of(const Scene& scene, size_t row) {
  return logit_of_opacity(linear_opacity_of(scene, row));
}

}  // namespace splatkiln
