// A SOG's palette of spherical harmonics: what is asked for, and what a back end returns.
#pragma once

#include <optional>
#include <span>

#include "core/codebook.hpp"
#include "core/host_array.hpp"
#include "core/splat_view.hpp"

namespace splatkiln {

struct PaletteOptions {
  // In 8-bit colour levels: 255 √(weighted mean squared distance / 12π). The palette grows until
  // its error is at most this. With none, it grows to `most_entries`.
  std::optional<double> error = 5;
  uint32_t most_entries = 1 << 18;
  // How often every splat looks for a nearer entry.
  int searches = 2;
};

struct PaletteInput {
  // One a splat, each above 0. Entries go where they lower the error by `importances` most, while
  // `weights` define the error that is asked for and reported.
  std::span<const float> weights;
  std::span<const float> importances;
  uint32_t coefficients;  // of one colour channel
  // Rows of f_rest columns. It is empty for a trainer's arrays on a GPU, which `splats` then has.
  std::span<const float> harmonics;
  const DeviceSplats* splats = nullptr;
};

struct Palette {
  std::array<float, kCodebookSize> codebook{};
  // Rows of f_rest columns, as places in the codebook. Neighbours are alike.
  HostArray<uint8_t> entries;
  HostArray<uint32_t> labels;  // each splat's entry
  size_t size = 0;
  double error = 0;  // of the stored values against the floats, as PaletteOptions defines it
};

}  // namespace splatkiln
