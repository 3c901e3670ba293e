#include "formats/sog/sog_palette.hpp"

#include "analysis/quantile.hpp"
#include "cpu/thread_machine.hpp"
#include "formats/sog/sog_shape.hpp"
#include "formats/sog/sog_splats.hpp"

namespace splatkiln {
namespace {

// Consecutive entries are alike. They run down the image's columns, so that each pixel can be
// predicted from the one above. The first columns are one longer, if the last row is not full.
size_t label_in_file(size_t entry, size_t entries) {
  const size_t short_column = entries / kEntriesPerRow;
  const size_t long_columns = entries % kEntriesPerRow;
  const size_t in_long_columns = long_columns * (short_column + 1);
  if (entry < in_long_columns)
    return entry % (short_column + 1) * kEntriesPerRow + entry / (short_column + 1);
  entry -= in_long_columns;
  return entry % short_column * kEntriesPerRow + long_columns + entry / short_column;
}

}  // namespace

PaletteWeights::PaletteWeights(const SogSplats& scene)
    : weights(scene.splats.size()), importances(scene.splats.size()) {
  // An invisible splat still gets the nearest entry.
  constexpr float kLeastOpacity = 1e-6F;
  cpu::ThreadMachine machine;
  machine.for_each(weights.size(), [&](size_t row) {
    const Float3 scales = sorted_log_scales(scene.splats[row], scene.are_flat);
    const double opacity = clamped(scene.opacity(row), kLeastOpacity, 1.0F);
    const double root = portable_exp(0.25 * (scales[0] + scales[1]));
    weights[row] = static_cast<float>(opacity * root);
    importances[row] = static_cast<float>(opacity * (root * root) * (root * root));
  });
  // A sky's splats are huge but far away, so none counts for more than this many typical ones.
  constexpr float kMostImportance = 100;
  std::vector<float> samples(std::min<size_t>(weights.size(), 1023));
  for (size_t i = 0; i < samples.size(); ++i)
    samples[i] = importances[i * weights.size() / samples.size()];
  const auto typical = static_cast<float>(quantile(samples, 0.5, std::identity()));
  machine.for_each(weights.size(), [&](size_t row) {
    importances[row] = clamped(importances[row] / typical, kLeastOpacity, kMostImportance);
  });
}

PixelGrid entries_image(const Palette& palette, size_t coefficients) {
  const size_t width = kEntriesPerRow * coefficients;
  PixelGrid image{width, HostArray<Pixel>(width * ceil_div(palette.size, kEntriesPerRow))};
  std::ranges::fill(image.pixels.span().last(width), Pixel{0, 0, 0, 255});
  cpu::ThreadMachine().for_each(palette.size, [&](size_t entry) {
    const uint8_t* const values = &palette.entries[entry * 3 * coefficients];
    Pixel* const pixels = &image.pixels[label_in_file(entry, palette.size) * coefficients];
    for (size_t k = 0; k < coefficients; ++k)
      pixels[k] = {values[k], values[coefficients + k], values[2 * coefficients + k], 255};
  });
  return image;
}

PixelGrid labels_image(const Palette& palette, const SogOrder& order) {
  const HostArray<uint32_t>& rows = order.rows;
  PixelGrid image = image_for_splats(order);
  cpu::ThreadMachine().for_each(rows.size(), [&](size_t place) {
    const size_t label = label_in_file(palette.labels[rows[place]], palette.size);
    image.pixels[place] = bits_as<Pixel>(static_cast<uint32_t>(label) | 0xff000000);
  });
  fill_rest(image, rows.size());
  return image;
}

}  // namespace splatkiln
