// Measures the view from one point, on a small rendered panorama.
#pragma once

#include <array>

#include "render/draw.hpp"

namespace splatkiln::preview {

class Outlook {
 public:
  Outlook(const render::Drawable& scene, const Double3& eye, const cpu::Kernels& kernels,
          const ProgressShare& progress = {});

  // The share of the view, from 30° above the horizon to 30° below it, that shows fine detail.
  // Blurs, plain surfaces and empty space show none.
  [[nodiscard]] double sharpness() const;
  // The same for the quarter of the horizon around a level direction.
  [[nodiscard]] double sharpness_towards(const Double3& heading) const;
  // How opaque that quarter is.
  [[nodiscard]] double cover_towards(const Double3& heading) const;
  // How opaque the view is below that band, where the ground should be.
  [[nodiscard]] double ground_cover() const { return ground_cover_; }
  // And above it.
  [[nodiscard]] double sky_cover() const { return sky_cover_; }

 private:
  static constexpr int kSectors = 64;

  using Sectors = std::array<double, kSectors>;  // clockwise, from +Z

  static double mean_towards(const Sectors& sectors, const Double3& heading);

  Sectors sharpness_{};
  Sectors cover_{};
  double ground_cover_ = 0;
  double sky_cover_ = 0;
};

}  // namespace splatkiln::preview
