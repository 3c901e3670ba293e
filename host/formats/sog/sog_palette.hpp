// A SOG's spherical harmonics: an image of the palette's entries, and one of each splat's entry.
#pragma once

#include "core/palette.hpp"
#include "formats/sog/sog_order.hpp"
#include "formats/sog/webp_encoder.hpp"

namespace splatkiln {

inline constexpr size_t kEntriesPerRow = 64;

// As PaletteInput takes them.
struct PaletteWeights {
  explicit PaletteWeights(const SogSplats& scene);

  // The format's custom: the opacity, at most 1, times the fourth root of the product of the two
  // longest axes.
  HostArray<float> weights;
  // The opacity times that product itself, which is nearer to its share of a picture.
  HostArray<float> importances;
};

PixelGrid entries_image(const Palette& palette, size_t coefficients);
PixelGrid labels_image(const Palette& palette, const SogOrder& order);

}  // namespace splatkiln
