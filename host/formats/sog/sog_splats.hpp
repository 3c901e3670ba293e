// The five images that hold a SOG's splats, without their harmonics.
#pragma once

#include "core/codebook.hpp"
#include "core/progress.hpp"
#include "formats/sog/sog_order.hpp"
#include "formats/sog/webp_encoder.hpp"

namespace splatkiln {

struct SplatImages {
  std::array<float, kCodebookSize> log_scale_codebook;
  std::array<float, kCodebookSize> colour_codebook;
  PixelGrid low_means, high_means, rotations, scales, colours;
};

// With a pixel for each splat. fill_rest() completes it.
PixelGrid image_for_splats(const SogOrder& order);
// Repeats the last splat's pixel, which costs nothing.
void fill_rest(PixelGrid& image, size_t count);

SplatImages quantize_splats(const SogSplats& scene, const PositionGrid& grid, const SogOrder& order,
                            int version, Progress& progress);

}  // namespace splatkiln
