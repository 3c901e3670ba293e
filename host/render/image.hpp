#pragma once

#include <string>
#include <vector>

#include "core/host_array.hpp"
#include "core/portable.hpp"

namespace splatkiln::render {

// Red, green, blue and alpha.
using Rgba = std::array<float, 4>;

// What the splats alone give, row by row from the top. Alpha is how much of a pixel they cover, and
// the colour is already multiplied by it.
struct Layer {
  int width = 0;
  int height = 0;
  HostArray<Rgba> pixels;
};

// A finished picture, row by row from the top.
struct Image {
  int width = 0;
  int height = 0;
  int channels = 3;  // red, green and blue; with 4 also alpha, by which they are not multiplied
  std::vector<uint8_t> bytes;
};

// The pixel in front of a background. All values of the two, and of the result, are from 0 to 1.
Rgba over(const Rgba& pixel, const Rgba& background);
// It has an alpha channel only if the background is not opaque.
Image over(const Layer& layer, const Rgba& background);

// Of red, green and blue, before they are rounded to bytes. The layers must have one size.
double mean_squared_error(const Layer& a, const Layer& b, const Rgba& background);
// In decibels. Equal pictures get kGreatestPsnr in place of infinity.
inline constexpr double kGreatestPsnr = 100;
double psnr_of(double mean_squared_error);

// A PNG file's bytes.
std::string png_of(const Image& image);

}  // namespace splatkiln::render
