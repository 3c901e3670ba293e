#include "edit/high_opacity.hpp"

#include "core/parallel.hpp"

namespace splatkiln {

void widen_to_opacity(float limit, Splat& splat, float& opacity) {
  const float drawn = std::min(opacity, kMostDrawnOpacity);
  if (!(drawn > limit) || !std::isfinite(opacity)) return;
  // The area grows with the square of the sigmas.
  const auto log_growth = static_cast<float>(portable_log(double{drawn} / limit) / 2);
  for (float& log_scale : splat.log_scale) log_scale += log_growth;
  // The logit stays. It already says "just below 1", and unlike that of 1, it is finite.
  opacity = limit;
}

void widen_merged_splats(Recipe& recipe) {
  if (!recipe.info.has_merged_opacities) return;
  recipe.info.has_merged_opacities = recipe.info.opacity_may_exceed_one = false;
  recipe.add([](Batch& batch) {
    for (size_t row = 0; row < batch.splats.size(); ++row)
      widen_to_opacity(1, batch.splats[row], batch.opacities[row]);
  });
}

void widen_merged_splats(Scene& scene) {
  if (!scene.info.has_merged_opacities) return;
  scene.info.has_merged_opacities = scene.info.opacity_may_exceed_one = false;
  parallel_pieces(scene.splats.size(), 8192, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row)
      widen_to_opacity(1, scene.splats[row], scene.opacities[row]);
  });
}

}  // namespace splatkiln
