#pragma once

#include <span>

#include "core/splat.hpp"
#include "edit/transform.hpp"

namespace splatkiln {

inline constexpr size_t kShBasisSize = sh_per_channel(kMaxShDegree);

// The real harmonics of bands 1 to 3, with the signs and in the order of the f_rest columns.
std::array<double, kShBasisSize> sh_basis(const Double3& direction);

// Turns a splat's view-dependent colour with the scene.
class ShRotation {
 public:
  explicit ShRotation(const Matrix3& rotation);

  // `row` holds all three channels.
  void apply(std::span<float> row) const;

 private:
  template <int kBand>
  void apply_to_band(float* channel) const;

  // From an old coefficient to a new one. Bands don't mix.
  std::array<std::array<double, kShBasisSize>, kShBasisSize> weights_{};
};

}  // namespace splatkiln
