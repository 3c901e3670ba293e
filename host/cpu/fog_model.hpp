// Bounds on the summed density of fog, which here means many wide, faint splats.
//
// density_bounds takes each splat at its worst corner of a cube, although the slopes of overlapping
// splats mostly cancel. A Taylor model keeps that cancellation: it adds up each splat's cubic
// Taylor polynomial about the cube's middle, and apart from that a bound on its error. The error
// covers everything by which the fixed-point density differs, so the bounds never change a voxel.
#pragma once

#include <numbers>
#include <span>
#include <vector>

#include "core/density.hpp"

namespace splatkiln::cpu {

// The terms of a model, in fixed-point units. First come the 20 derivatives up to the third, with
// the axes i <= j <= k in the order of nested loops: f, x, xx, xxx, xxy, xxz, xy, xyy, ... zzz.
inline constexpr size_t kFogDerivatives = 20;
// At a distance r from the middle, the error is at most rounding + flat + quartic * r^4. The first
// is half a unit for each splat, and is the only one that does not shrink with the cube.
inline constexpr size_t kRoundingError = 20;
inline constexpr size_t kFlatError = 21;
inline constexpr size_t kQuarticError = 22;
inline constexpr size_t kFogTerms = 23;

// Kernels work on this many splats at once, each in a SIMD lane.
inline constexpr size_t kFogLanes = 8;
using FogLanes = std::array<float, kFogLanes>;
// A model whose terms are still to be summed over the lanes.
using FogModelLanes = std::array<FogLanes, kFogTerms>;

// The fields of kFogLanes footprints.
struct alignas(32) FogPack {
  std::array<FogLanes, 3> first;
  std::array<FogLanes, 3> last;
  std::array<FogLanes, 3> centre;
  std::array<FogLanes, 3> centre_fraction;
  std::array<std::array<FogLanes, 3>, 3> axes;
  FogLanes peak;
  FogLanes margin;
};

// Fills the last pack with splats that add nothing.
void pack_fog(const Footprint* footprints, std::span<const uint32_t> indices,
              std::vector<FogPack>& packs);

// Whether a splat is faint, and wide enough for models of `side` voxels, in the cube of
// `cube_side` voxels from `corner`. Only such splats may enter a model.
inline bool is_fog(const Footprint& splat, const Float3& corner, float cube_side, float side) {
  // A model knows nothing of saturation.
  if (!(splat.peak < -1)) return false;
  float longest = 0;
  float shortest = 1;
  float reach = 0;
  for (int i = 0; i < 3; ++i) {
    const Float3& axis = splat.axes[i];
    const float squared_length = axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2];
    longest = greater(longest, squared_length);
    shortest = lesser(shortest, squared_length);
    reach += fabsf(corner[i] - splat.centre[i]);
  }
  reach += 2 * cube_side + 6;
  // Each sigma is at least 1.2 sides, and at most about a million voxels, which kBeyondFog needs.
  // The other two limits keep the float error under 2%.
  return longest * side * side <= 0.5F && shortest >= 0x1p-40F && splat.margin <= 0.25F &&
         longest * reach * reach <= 0x1p20F;
}

// An offset, in voxels, at which any such splat's density is zero and nothing overflows.
inline constexpr float kBeyondFog = 0x1p30F;

// Bounds on the relative error that float arithmetic causes. The first covers kLogMargin, the
// exponential and the sums over kMostSplatsPerModel splats. The second is multiplied by the
// distance to the splat in units of its longest scaled axis: an offset along an axis is off by 6 *
// 2^-24 of that, both in the model and in density_at, and a density above kNoDensity by under 140 *
// 2^-24.
inline constexpr float kFogFloatError = 0x1p-13F;
inline constexpr float kFogFloatErrorPerDistance = 0x1p-16F;
inline constexpr size_t kMostSplatsPerModel = 512;

inline constexpr float kLn2 = std::numbers::ln2_v<float>;
// A greatest density under this many units rounds to zero, even with the float error added.
inline constexpr float kRoundsToZero = 0.48F;
// Too low a log2 density to matter anywhere in an octant where the polynomial is used.
inline constexpr float kLeastFogLog = -40;

// From an octant's middle to the middle of a corner voxel.
inline float corner_distance(float side) { return (side - 1) * (std::numbers::sqrt3_v<float> / 2); }

// Adds one splat to one lane of the model for an octant of `side` voxels, in the cube from
// `corner`. This defines what the SIMD kernels must give.
void add_to_fog_model(const Footprint& splat, const Float3& corner, float side, uint32_t octant,
                      size_t lane, FogModelLanes& model);

// The factors of a model's terms at one place.
using FogPoint = std::array<double, kFogTerms>;

// `offset` leads from an octant's middle to a voxel's.
FogPoint fog_point(const Double3& offset);

// The least and the greatest factor of each term, over some voxels.
struct FogRange {
  FogPoint least;
  FogPoint greatest;
};

FogRange fog_range(std::span<const FogPoint> points);
FogRange fog_range_of_octant(float side);

// The model of any number of splats. Doubles keep it precise when some are taken out again.
class FogModel {
 public:
  FogModel() = default;
  explicit FogModel(const FogModelLanes& lanes);

  void operator+=(const FogModel& other);
  void operator-=(const FogModel& other);

  // Both saturate at kSolidDensity.
  [[nodiscard]] DensityBounds at(const FogPoint& point) const;
  [[nodiscard]] DensityBounds within(const FogRange& range) const;

  [[nodiscard]] double error_at(const FogPoint& point) const;
  [[nodiscard]] double rounding_error() const { return terms_[kRoundingError]; }

 private:
  std::array<double, kFogTerms> terms_{};
};

}  // namespace splatkiln::cpu
