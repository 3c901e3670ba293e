// Opacities above 1, which decimation makes. The viewer draws such a splat with an opaque core, so
// that it covers that many times as much. Where they cannot be stored, a wider splat stands in.
#pragma once

#include "core/encodings.hpp"
#include "edit/recipe.hpp"

namespace splatkiln {

// The viewer draws no more, and SOG version 3 holds no more.
inline constexpr float kMostDrawnOpacity = 1.5625F;

// The linear opacity if that was loaded, and else the logit's.
inline float opacity_in(const Scene& scene, size_t row) {
  return scene.opacities.empty() ? opacity_of_logit(scene.splats[row].opacity_logit)
                                 : scene.opacities[row];
}

// Lowers the opacity to `limit`, and widens the splat so that it covers as much as before.
void widen_to_opacity(float limit, Splat& splat, float& opacity);

// Both do that to all splats with a limit of 1, if the scene has_merged_opacities. They give the
// same bits. The scene must have been loaded with its opacities.
void widen_merged_splats(Recipe& recipe);
void widen_merged_splats(Scene& scene);

}  // namespace splatkiln
