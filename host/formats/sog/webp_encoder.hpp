// Lossless WebP for the images of a SOG.
#pragma once

#include <span>
#include <string>

#include "core/progress_share.hpp"
#include "formats/sog/sog_image.hpp"

namespace splatkiln {

inline constexpr size_t kMostWebpSide = 16383;

struct PixelGrid {
  size_t width = 0;
  HostArray<Pixel> pixels;  // in row order

  [[nodiscard]] size_t height() const { return pixels.size() / width; }
};

// What an image's content lets the encoder exploit.
struct WebpHints {
  // The neighbour that a pixel may resemble. The values are the format's prediction modes.
  enum class Neighbour : uint8_t { kLeft = 1, kAbove = 2 };

  Neighbour neighbour = Neighbour::kLeft;
  bool channels_are_alike = false;   // red and blue are then stored less green
  bool has_few_differences = false;  // between neighbours; each is then one symbol, not four
  // A number for each of the first pixels. Distant rows with the same numbers may share their
  // codes.
  std::span<const uint8_t> kinds = {};
};

// Splats are not pictures, and libwebp spends nearly all its time looking for patterns that they
// don't have. This only fits prefix codes to bands of rows, on all threads. Unlike libwebp's, its
// bytes don't depend on a library's release.
std::string encode_webp(const PixelGrid& image, WebpHints hints, const ProgressShare& progress);

// With libwebp's lossless preset of that level, from 0 to 9. Transparent pixels keep their colour.
std::string encode_with_libwebp(const PixelGrid& image, int effort, const ProgressShare& progress);

}  // namespace splatkiln
