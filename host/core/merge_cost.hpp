// The arithmetic of decimation: what it costs to merge two groups of splats, and the result.
// docs/decimation.md explains the method, and says how the constants were chosen.
#pragma once

#include "core/splat_group.hpp"

namespace splatkiln::merging {

using Covariance = SplatGroup::Covariance;

SPLATKILN_HD inline float trace_of(const Covariance& c) { return c[0] + c[1] + c[2]; }

SPLATKILN_HD inline float squared_distance(const Float3& a, const Float3& b) {
  const Float3 d{a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

// The covariance of a mixture, in which the distance between the centres counts `spread` times.
SPLATKILN_HD inline Covariance mixed_covariance(const SplatGroup& a, const SplatGroup& b,
                                                float share_a, float share_b, float spread) {
  const float x = a.position[0] - b.position[0];
  const float y = a.position[1] - b.position[1];
  const float z = a.position[2] - b.position[2];
  const float both = spread * share_a * share_b;
  const auto mixed = [&](size_t k, float product) {
    return share_a * a.covariance[k] + share_b * b.covariance[k] + both * product;
  };
  return {mixed(0, x * x), mixed(1, y * y), mixed(2, z * z),
          mixed(3, x * y), mixed(4, x * z), mixed(5, y * z)};
}

SPLATKILN_HD inline SplatGroup merged(const SplatGroup& a, const SplatGroup& b) {
  // A Gaussian with exactly its members' variance is thin at the rim, so neighbours leave seams.
  constexpr float kSpread = 1.1F;
  const float mass = a.mass + b.mass;
  const float share_a = a.mass / mass;
  const float share_b = b.mass / mass;
  const auto mean = [&](float of_a, float of_b) { return of_a + share_b * (of_b - of_a); };
  const auto means = [&](const Float3& of_a, const Float3& of_b) {
    return Float3{mean(of_a[0], of_b[0]), mean(of_a[1], of_b[1]), mean(of_a[2], of_b[2])};
  };
  return {means(a.position, b.position),
          mixed_covariance(a, b, share_a, share_b, kSpread),
          mass,
          means(a.colour, b.colour),
          mean(a.contrast, b.contrast),
          share_a * a.importance + share_b * b.importance,
          share_a * share_a * a.concentration + share_b * share_b * b.concentration};
}

// ln(a / b) for positive, normal floats, within 1e-4. It has no branch or table, so compilers
// vectorize it.
SPLATKILN_HD inline float rough_log_of_ratio(float a, float b) {
  // a / b = 2^k m, with m between 2/3 and 3/2, and ln m = 2 atanh s.
  const int32_t k = (bits_as<int32_t>(a) - bits_as<int32_t>(b) + (1 << 22)) >> 23;
  const auto near_a = bits_as<float>(bits_as<int32_t>(b) + k * (1 << 23));
  const float s = (a - near_a) / (a + near_a);
  return static_cast<float>(k) * 0.69314718F + s * (2 + s * s * (2.0F / 3 + s * s * 0.4F));
}

// The determinant of `scale` times `c`, with 1 added to the diagonal.
SPLATKILN_HD inline float blurred_volume(const Covariance& c, float scale) {
  const float xx = c[0] * scale + 1;
  const float yy = c[1] * scale + 1;
  const float zz = c[2] * scale + 1;
  const float xy = c[3] * scale;
  const float xz = c[4] * scale;
  const float yz = c[5] * scale;
  const float determinant =
      xx * (yy * zz - yz * yz) - xy * (xy * zz - xz * yz) + xz * (xy * yz - yy * xz);
  // For a faint giant beside a small splat, this may overflow or be all rounding. Its share is then
  // next to nothing, so any value will do. Clamping the bits treats a NaN alike on every device.
  const int32_t magnitude = bits_as<int32_t>(determinant) & 0x7fffffff;
  return bits_as<float>(clamped(magnitude, bits_as<int32_t>(1.0F), bits_as<int32_t>(1e30F)));
}

// An estimate of the squared error that the merge adds to pictures. It is finite, and may fall
// slightly below 0 by rounding. Clang vectorizes a loop over it only if it is forced inline.
[[gnu::always_inline]] SPLATKILN_HD inline float merge_cost(const SplatGroup& a,
                                                            const SplatGroup& b) {
  // Shapes are compared after a blur, since nobody sees how thin a thin splat is. Its variance is
  // a share of the merged one, plus a constant that stands for a pixel.
  constexpr float kBlurShare = 0.02F;
  constexpr float kLeastBlur = 0.1F;
  // A change of shape shows even among splats of one colour, because it can open a hole.
  constexpr float kLeastContrast = 0.055F;
  constexpr float kColourWeight = 2;

  const float per_mass = 1 / (a.mass + b.mass);
  const float share_a = a.mass * per_mass;
  const float share_b = b.mass * per_mass;
  const Covariance both = mixed_covariance(a, b, share_a, share_b, 1);
  // In units of the blur, volumes stay near 1 for splats of any size.
  const float scale = 1 / (kBlurShare * trace_of(both) + kLeastBlur);
  const float volume = blurred_volume(both, scale);
  // Runnalls' bound on the Kullback-Leibler divergence of the merged Gaussian from the pair.
  const float shape_error =
      share_a * rough_log_of_ratio(volume, blurred_volume(a.covariance, scale)) +
      share_b * rough_log_of_ratio(volume, blurred_volume(b.covariance, scale));
  const float contrast = kLeastContrast + share_a * a.contrast + share_b * b.contrast;
  const float colour_error = share_a * share_b * squared_distance(a.colour, b.colour);
  // The greater importance, or a giant in the sky would swallow near splats for next to nothing.
  return (a.mass + b.mass) * greater(a.importance, b.importance) *
         (contrast * shape_error + kColourWeight * colour_error);
}

// How much a neighbour counts in a group's contrast: by its mass, and less with the distance.
SPLATKILN_HD inline float neighbour_weight(const SplatGroup& own, const SplatGroup& neighbour) {
  const float size = trace_of(own.covariance) + trace_of(neighbour.covariance) + 1e-6F;
  const float nearness = 1 / (size + 4 * squared_distance(own.position, neighbour.position));
  return (neighbour.mass * nearness) * (size * nearness);
}

SPLATKILN_HD inline float contrast_of_sums(float weighted_differences, float weights) {
  return weighted_differences / (weights + 1e-20F);
}

}  // namespace splatkiln::merging
