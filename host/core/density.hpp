// What one splat adds to a voxel, and bounds on that over a cube.
//
// Density is in fixed point, and a voxel is solid once its sum reaches kSolidDensity. Integers add
// up the same in any order, and a contribution of zero can be skipped, so the back ends may search
// and cull as they like and still agree on every voxel.
#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace splatkiln {

inline constexpr uint32_t kSolidDensity = 1U << 20;

// A splat in the voxel grid. Voxel coordinates are whole numbers, held exactly in floats; keeping
// the centre's fraction apart makes precision independent of the distance from the origin.
struct alignas(16) Footprint {
  Float3 first;  // the voxels that the 3-sigma box touches, inclusive; none if first > last
  Float3 last;
  Float3 centre;
  Float3 centre_fraction;
  // The principal axes, each scaled so that log2 density falls by the square of an offset along it.
  std::array<Float3, 3> axes;
  float peak;  // log2 of the density at the centre, over kSolidDensity
  // A bound, in voxels, on the rounding error in core/watertight.hpp. 0 for the standard model.
  float margin;
};

// A log2 density this low rounds to zero in fixed point.
inline constexpr float kNoDensity = -22;

SPLATKILN_HD inline bool has_effect(const Footprint& splat) {
  return splat.peak > kNoDensity && splat.first[0] <= splat.last[0] &&
         splat.first[1] <= splat.last[1] && splat.first[2] <= splat.last[2];
}

SPLATKILN_HD inline float low_face_offset(const Footprint& splat, int axis, float voxel) {
  return (voxel - splat.centre[axis]) - splat.centre_fraction[axis];
}

// From the splat's centre to the nearest point of a voxel, along one grid axis. Rises with `voxel`.
SPLATKILN_HD inline float nearest_offset(const Footprint& splat, int axis, float voxel) {
  const float to_low_face = low_face_offset(splat, axis, voxel);
  return at_most(at_least(to_low_face, 0), to_low_face + 1);
}

SPLATKILN_HD inline bool box_holds(const Footprint& splat, int axis, float voxel) {
  return voxel >= splat.first[axis] && voxel <= splat.last[axis];
}

SPLATKILN_HD inline float dot(const Float3& axis, const Float3& offset) {
  return fmaf(axis[2], offset[2], fmaf(axis[1], offset[1], axis[0] * offset[0]));
}

SPLATKILN_HD inline float log_density(float peak, const Float3& along) {
  return fmaf(-along[2], along[2], fmaf(-along[1], along[1], fmaf(-along[0], along[0], peak)));
}

// kSolidDensity * 2^f for |f| <= 1/2, within 3e-6; exact at 0, so one splat can make a voxel solid.
inline constexpr float kExp2Term0 = kSolidDensity;
inline constexpr float kExp2Term1 = kExp2Term0 * 0.693124193F;
inline constexpr float kExp2Term2 = kExp2Term0 * 0.240240986F;
inline constexpr float kExp2Term3 = kExp2Term0 * 0.0559064247F;
inline constexpr float kExp2Term4 = kExp2Term0 * 0.00958285304F;
// Adding either rounds a float to an integer, in its low bits. The first adds the exponent bias.
inline constexpr float kExponentRounder = 0x1.8p23F + 127;
inline constexpr float kUnitRounder = 0x1p23F;

// Converts a log2 density to fixed point, from 0 to kSolidDensity. A NaN gives 0.
SPLATKILN_HD inline uint32_t density_units(float log2_density) {
  const float bounded = at_most(at_least(log2_density, kNoDensity), 0);
  const float rounded = bounded + kExponentRounder;
  const float f = bounded - (rounded - kExponentRounder);
  const float mantissa = fmaf(
      fmaf(fmaf(fmaf(kExp2Term4, f, kExp2Term3), f, kExp2Term2), f, kExp2Term1), f, kExp2Term0);
  const auto power = bits_as<float>(bits_as<uint32_t>(rounded) << 23);
  return bits_as<uint32_t>(fmaf(mantissa, power, kUnitRounder)) - bits_as<uint32_t>(kUnitRounder);
}

// The density at an offset from the centre, for a voxel that the splat's box holds.
SPLATKILN_HD inline uint32_t density_at(const Footprint& splat, const Float3& offset) {
  return density_units(log_density(
      splat.peak,
      {dot(splat.axes[0], offset), dot(splat.axes[1], offset), dot(splat.axes[2], offset)}));
}

// Defines what one splat contributes to a voxel in the standard model.
SPLATKILN_HD inline uint32_t voxel_density(const Footprint& splat, const Float3& voxel) {
  Float3 offset{};
  for (int axis = 0; axis < 3; ++axis) {
    if (!box_holds(splat, axis, voxel[axis])) return 0;
    offset[axis] = nearest_offset(splat, axis, voxel[axis]);
  }
  return density_at(splat, offset);
}

SPLATKILN_HD inline uint32_t add_density(uint32_t sum, uint32_t units) {
  return lesser(sum + units, kSolidDensity);
}

struct DensityBounds {
  uint32_t least;
  uint32_t greatest;
};

// Widens offsets to cover the 13 roundings between a bound's dot product and a voxel's.
inline constexpr float kOffsetMargin = 0x1p-19F;
// Widens log densities, because the polynomial in density_units is not quite monotonic.
inline constexpr float kLogMargin = 0x1p-14F;

// The range of offsets, along one grid axis, from a splat's centre to those voxels of a cube that
// are in its box. Each voxel's sample point is within `outer` of `middle`, and its density is at
// least that of some point within `inner`. The two differ only in the watertight model.
struct OffsetRange {
  float middle;
  float outer;
  float inner;
  bool touches;  // the box holds some of the cube's voxels; if not, the numbers mean nothing
  bool covers;   // it holds all of them
};

SPLATKILN_HD inline OffsetRange offset_range(const Footprint& splat, int axis, float corner,
                                             float side) {
  const float first = at_least(corner, splat.first[axis]);
  const float last = at_most(corner + (side - 1), splat.last[axis]);
  OffsetRange range{0, 0, 0, first <= last, last - first == side - 1};
  if (splat.margin == 0) {
    const float low = nearest_offset(splat, axis, first);
    const float high = nearest_offset(splat, axis, last);
    range.middle = (low + high) * 0.5F;
    range.outer = range.inner = fmaf(at_least(-low, high), kOffsetMargin, high - range.middle);
  } else {
    const float half = fmaf(last - first, 0.5F, 0.5F);
    range.middle = low_face_offset(splat, axis, first) + half;
    range.outer = half + splat.margin;
    range.inner = at_least(side * 0.5F - 1, 0) + splat.margin;
  }
  return range;
}

// Bounds the splat's contribution to every voxel of a cube, rounding included. The offsets form a
// box, whose extent along each principal axis bounds that axis's term of the Gaussian's exponent.
SPLATKILN_HD inline DensityBounds density_bounds(const Footprint& splat, const OffsetRange& x,
                                                 const OffsetRange& y, const OffsetRange& z) {
  Float3 nearest{};
  Float3 farthest{};
  for (int i = 0; i < 3; ++i) {
    const Float3& axis = splat.axes[i];
    const float distance = fabsf(dot(axis, {x.middle, y.middle, z.middle}));
    const Float3 lengths{fabsf(axis[0]), fabsf(axis[1]), fabsf(axis[2])};
    nearest[i] = at_least(distance - dot(lengths, {x.outer, y.outer, z.outer}), 0);
    farthest[i] = distance + dot(lengths, {x.inner, y.inner, z.inner});
  }
  const uint32_t least = density_units(log_density(splat.peak, farthest) - kLogMargin);
  const uint32_t greatest = density_units(log_density(splat.peak, nearest) + kLogMargin);
  const bool touches = x.touches && y.touches && z.touches;
  return {x.covers && y.covers && z.covers ? least : 0, touches ? greatest : 0};
}

// The same for the cube of `side` voxels from `corner`.
SPLATKILN_HD inline DensityBounds density_bounds(const Footprint& splat, const Float3& corner,
                                                 float side) {
  std::array<OffsetRange, 3> ranges{};
  for (int axis = 0; axis < 3; ++axis) {
    ranges[axis] = offset_range(splat, axis, corner[axis], side);
    if (!ranges[axis].touches) return {0, 0};
  }
  return density_bounds(splat, ranges[0], ranges[1], ranges[2]);
}

}  // namespace splatkiln
