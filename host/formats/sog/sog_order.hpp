// The order of a SOG's splats, and how finely each is stored.
//
// A large, opaque splat covers more of the picture than a small, faint one, so its errors show
// more. Each splat therefore gets a grade, and each grade its own steps. The file lists one grade
// after another, each along a Hilbert curve, so that its part of an image can have a code of its
// own.
#pragma once

#include <vector>

#include "core/encodings.hpp"
#include "core/host_array.hpp"
#include "formats/sog/sog_positions.hpp"

namespace splatkiln {

struct SogSplats {
  std::span<const Splat> splats;
  std::span<const float> opacities;  // empty if the logits tell them
  bool are_flat;

  [[nodiscard]] float opacity(size_t row) const {
    return opacities.empty() ? opacity_of_logit(splats[row].opacity_logit)
                             : greater(opacities[row], 0.0F);
  }
};

// Grade 0 is the finest.
inline constexpr uint32_t kSogGrades = 3;

struct SogOrder {
  HostArray<uint32_t> rows;   // from each pixel to a splat of the scene
  HostArray<uint8_t> grades;  // of each pixel
  size_t width;               // of the images
};

// `run_ends` are as for encode_sog.
SogOrder sog_order(const SogSplats& scene, const PositionGrid& grid,
                   std::span<const uint32_t> run_ends);

}  // namespace splatkiln
