// A splat's ellipsoid. Its axes can be named in 24 ways, and a SOG takes the one that packs best.
#pragma once

#include "core/splat.hpp"
#include "formats/sog/sog_image.hpp"

namespace splatkiln {

// From the longest axis to the shortest. A flat splat's third axis stays its shortest. The shortest
// is at least a small share of the middle one, since a thinner one looks the same.
Float3 sorted_log_scales(const Splat& splat, bool is_flat);

// The rotation that goes with those axes. Of the four that do, it is the nearest to none.
std::array<float, 4> rotation_of_sorted_axes(const Splat& splat, bool is_flat);

// A pixel of quats.webp, with each byte a multiple of `stride` from the middle. Of the nearby ones,
// it is the one that changes this ellipsoid least, which need not be the nearest rotation.
Pixel rotation_pixel(const std::array<float, 4>& rotation, const Float3& log_scales, int version,
                     int stride);

}  // namespace splatkiln
