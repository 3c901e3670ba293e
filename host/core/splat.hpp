#pragma once

#include "core/portable.hpp"

namespace splatkiln {

// One Gaussian as a PLY file stores it, in the PLY frame, without its harmonics. The fields of a
// splat lie together because both back ends visit splats in an order that is not the file's.
struct alignas(8) Splat {
  Float3 position;
  std::array<float, 4> rotation;  // w, x, y, z; any length but zero
  Float3 log_scale;               // -infinity for a flat (2DGS) splat
  float opacity_logit;            // either infinity is valid
  Float3 f_dc;
};

inline constexpr size_t kSplatFloats = sizeof(Splat) / sizeof(float);
static_assert(kSplatFloats == 14);

// Splats are indexed with 32 bits.
inline constexpr uint64_t kMaxSplats = 0x7fffffff;

inline constexpr int kMaxShDegree = 3;
inline constexpr double kShC0 = 0.28209479177387814;

// Coefficients of one colour channel, beyond f_dc.
constexpr size_t sh_per_channel(int degree) {
  return static_cast<size_t>((degree + 1) * (degree + 1) - 1);
}

// The number of f_rest columns: all of red's, then green's, then blue's.
constexpr size_t sh_per_splat(int degree) { return 3 * sh_per_channel(degree); }

}  // namespace splatkiln
