// Draws splats as the SuperSplat viewer does. The pixels don't depend on the threads or the
// instruction set.
#pragma once

#include <optional>

#include "core/progress_share.hpp"
#include "cpu/kernels.hpp"
#include "render/camera.hpp"
#include "render/image.hpp"

namespace splatkiln::render {

// WebP's limit.
inline constexpr int kMostPixelsAcross = 16383;

// Splats in the PLY frame, none of them broken.
struct Drawable {
  // With whichever of its float arrays the scene has loaded.
  static Drawable of(const Scene& scene) {
    return {scene.splats.span(), scene.sh_floats.span(), scene.opacities.span(), scene.info.mode};
  }

  std::span<const Splat> splats;
  std::span<const float> sh = {};         // a row of f_rest for each splat; empty for none
  std::span<const float> opacities = {};  // which may exceed 1; empty for the splats' own
  RenderMode mode = RenderMode::kDefault;
};

struct DrawOptions {
  double aa_filter_size = 0.1;  // the variance, in pixels², that blurs an antialiased scene
  bool compensation = true;     // whether an opacity above 1 counts as more than 1
  // For a cut through the scene. If set, it gives each splat's depth in place of the camera, or
  // none to leave the splat out. Several threads call it at once.
  std::function<std::optional<double>(const Splat&)> depth_of = nullptr;
};

Layer draw(const Drawable& scene, const Camera& camera, const DrawOptions& options = {},
           const cpu::Kernels& kernels = *cpu::supported_kernels().front(),
           const ProgressShare& progress = {});

}  // namespace splatkiln::render
