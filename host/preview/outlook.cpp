#include "preview/outlook.hpp"

#include <cmath>
#include <numeric>

#include "render/angles.hpp"

namespace splatkiln::preview {
namespace {

constexpr int kPatchSide = 6;  // in pixels

// From 0 to 1. A patch is sharp if its pixels differ from their neighbours' mean by a few levels.
double sharpness_of_patch(const render::Layer& layer, int left, int top) {
  constexpr double kSharpContrast = 4.0 / 255;
  const auto pixel = [&](int x, int y) -> const render::Rgba& {
    return layer.pixels[size_t{1} * y * layer.width + (x + layer.width) % layer.width];
  };
  const auto grey = [](const render::Rgba& one) { return (1.0 * one[0] + one[1] + one[2]) / 3; };
  double contrast = 0;
  for (int y = top; y < top + kPatchSide; ++y) {
    for (int x = left; x < left + kPatchSide; ++x) {
      double around = 0;
      // An outline against empty space is no detail.
      float cover = pixel(x, y)[3];
      for (const render::Rgba& next :
           {pixel(x - 1, y), pixel(x + 1, y), pixel(x, y - 1), pixel(x, y + 1)}) {
        around += grey(next) / 4;
        cover = std::min(cover, next[3]);
      }
      contrast += cover * std::abs(grey(pixel(x, y)) - around);
    }
  }
  return std::min(1.0, contrast / (kPatchSide * kPatchSide) / kSharpContrast);
}

}  // namespace

Outlook::Outlook(const render::Drawable& scene, const Double3& eye, const cpu::Kernels& kernels,
                 const ProgressShare& progress) {
  constexpr int kAcross = kSectors * kPatchSide;
  constexpr int kDown = kAcross / 2;
  constexpr int kPatchRows = kDown / 3 / kPatchSide;
  constexpr int kBandTop = (kDown - kPatchRows * kPatchSide) / 2;
  const render::Layer layer = render::draw(scene,
                                           {.position = eye,
                                            .target = {eye[0], eye[1], eye[2] - 1},
                                            .width = kAcross,
                                            .height = kDown,
                                            .projection = render::Projection::kEquirect},
                                           {}, kernels, progress);
  for (int sector = 0; sector < kSectors; ++sector) {
    for (int row = 0; row < kPatchRows; ++row) {
      sharpness_[sector] +=
          sharpness_of_patch(layer, sector * kPatchSide, kBandTop + row * kPatchSide) / kPatchRows;
    }
  }
  for (int y = kBandTop; y < kDown - kBandTop; ++y) {
    for (int x = 0; x < kAcross; ++x) {
      cover_[x / kPatchSide] += layer.pixels[size_t{1} * y * kAcross + x][3] /
                                static_cast<double>(kPatchSide * (kDown - 2 * kBandTop));
    }
  }
  const auto cover_of = [](std::span<const render::Rgba> pixels) {
    double cover = 0;
    for (const render::Rgba& pixel : pixels) cover += pixel[3] / static_cast<double>(pixels.size());
    return cover;
  };
  ground_cover_ = cover_of(layer.pixels.span().last(size_t{kAcross} * kBandTop));
  sky_cover_ = cover_of(layer.pixels.span().first(size_t{kAcross} * kBandTop));
}

double Outlook::sharpness() const {
  return std::accumulate(sharpness_.begin(), sharpness_.end(), 0.0) / kSectors;
}

double Outlook::sharpness_towards(const Double3& heading) const {
  return mean_towards(sharpness_, heading);
}

double Outlook::cover_towards(const Double3& heading) const {
  return mean_towards(cover_, heading);
}

double Outlook::mean_towards(const Sectors& sectors, const Double3& heading) {
  constexpr int kQuarter = kSectors / 4;
  const auto middle = static_cast<int>(
      std::lround((render::angle_of(heading[0], -heading[2]) + 180) / 360 * kSectors));
  double sum = 0;
  for (int i = 0; i < kQuarter; ++i)
    sum += sectors[(middle - kQuarter / 2 + i + kSectors) % kSectors];
  return sum / kQuarter;
}

}  // namespace splatkiln::preview
