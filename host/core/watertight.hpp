// A splat's greatest density anywhere in a voxel.
//
// If the centre is outside the voxel, the maximum is on a face turned toward the centre. If that
// face's plane has its maximum outside the face, it is on an edge turned toward that point. So one
// of six "chains" finds it, one for each order of the axes. A chain clamps the Gaussian's mean to
// the voxel along the first axis, then its conditional mean along the second, then along the third.
// The log density falls by the weighted squares of the three clamping distances ("misses"). A miss
// is exactly zero where the splat passes through, so nothing large cancels, however thin it is.
#pragma once

#include "core/density.hpp"

namespace splatkiln {

// The coefficients of a splat's six chains. Log2 density falls by (weight * miss) squared.
struct Chains {
  // Indexed by the first axis, and then by 0 or 1 for the second, in the cyclic order after it.
  using ByOrder = std::array<std::array<float, 2>, 3>;

  Float3 first_weight;
  ByOrder second_slope;  // shift of the second axis's mean per unit along the first
  ByOrder second_weight;
  ByOrder third_slope;  // shift of the third axis's mean per unit of the second's miss
  Float3 third_weight;  // indexed by the third axis
  // Just over 1/2, or rounding could let a thin splat slip in between two faces of a voxel.
  float half_side;
};

// Defines what one splat contributes to a voxel in the watertight model.
SPLATKILN_HD inline uint32_t watertight_density(const Footprint& splat, const Chains& chains,
                                                const Float3& voxel) {
  Float3 middle{};
  for (int axis = 0; axis < 3; ++axis) {
    if (!box_holds(splat, axis, voxel[axis])) return 0;
    middle[axis] = low_face_offset(splat, axis, voxel[axis]) + 0.5F;
  }
  const float half = chains.half_side;
  float greatest = kNoDensity;
  for (int first = 0; first < 3; ++first) {
    const float nearest = nearest_offset(splat, first, voxel[first]);
    const float first_fall = nearest * chains.first_weight[first];
    const float on_face = fmaf(-first_fall, first_fall, splat.peak);
    // From the densest point of the face's plane to the voxel's middle.
    const std::array<float, 2> apart{
        fmaf(-chains.second_slope[first][0], nearest, middle[(first + 1) % 3]),
        fmaf(-chains.second_slope[first][1], nearest, middle[(first + 2) % 3])};
    for (int second = 0; second < 2; ++second) {
      const float miss = apart[second] - clamped(apart[second], -half, half);
      const float second_fall = miss * chains.second_weight[first][second];
      const float third_apart = fmaf(-chains.third_slope[first][second], miss, apart[1 - second]);
      const float third_fall =
          greater(fabsf(third_apart) - half, 0.0F) * chains.third_weight[(first + 2 - second) % 3];
      greatest = greater(greatest,
                         fmaf(-third_fall, third_fall, fmaf(-second_fall, second_fall, on_face)));
    }
  }
  return density_units(greatest);
}

}  // namespace splatkiln
