#pragma once

#include "core/progress_share.hpp"
#include "core/scene.hpp"
#include "formats/spz/spz_arrays.hpp"

namespace splatkiln::spz {

// Of a coordinate's 24 bits. That leaves a range of ±2048.
inline constexpr uint8_t kFractionBits = 12;

// How many splats the bytes hold badly, for each reason.
struct Misfits {
  uint64_t position = 0;   // beyond ±2048; their bytes are of no use
  uint64_t too_small = 0;  // smaller than the step between two positions
  uint64_t too_large = 0;
  uint64_t colour = 0;
  uint64_t harmonics = 0;
};

// Fills the arrays of version 3 or 4 with the reference's bytes. Needs the scene with all columns.
Misfits quantize(const Scene& scene, Arrays& arrays, const ProgressShare& progress);

}  // namespace splatkiln::spz
