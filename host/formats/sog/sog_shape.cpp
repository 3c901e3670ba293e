#include "formats/sog/sog_shape.hpp"

#include <cmath>
#include <numbers>

#include "core/exp_log.hpp"

namespace splatkiln {
namespace {

using Turn = std::array<double, 4>;  // a quaternion: w, x, y, z

// Viewers draw log scales from -12 to 9.
constexpr float kLeastLogScale = -30;
constexpr float kGreatestLogScale = 20;

// Calls swapped(i, j) for each exchange of axes that sorts them.
template <class Swapped>
Float3 sort_axes(const Splat& splat, bool is_flat, const Swapped& swapped) {
  Float3 scales{};
  for (size_t axis = 0; axis < 3; ++axis)
    scales[axis] = clamped(splat.log_scale[axis], kLeastLogScale, kGreatestLogScale);
  if (is_flat) scales[2] = kLeastLogScale;
  for (const size_t axis : {0, 1, 0}) {
    if (scales[axis] >= scales[axis + 1]) continue;
    std::swap(scales[axis], scales[axis + 1]);
    swapped(axis, axis + 1);
  }
  return scales;
}

// Followed by half a turn about its own axis.
Turn with_half_turn(const Turn& q, size_t axis) {
  const size_t own = 1 + axis;
  const size_t next = 1 + (axis + 1) % 3;
  const size_t last = 1 + (axis + 2) % 3;
  Turn turned{-q[own]};
  turned[own] = q[0];
  turned[next] = q[last];
  turned[last] = -q[next];
  return turned;
}

// For 0 ≤ x ≤ tan 30°, to within 2e-5.
float arctangent_over_x(float x) {
  float sum = 0;
  for (int power = 13; power > 0; power -= 2) sum = 1 / static_cast<float>(power) - x * x * sum;
  return sum;
}

float inner_product(const Float3& a, const Float3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// How much a small turn about each axis changes the splat's picture, squared.
Float3 turn_costs(const Float3& log_scales) {
  constexpr float kBlurMiddle = 0.15F;
  constexpr float kBlurLong = 0.01F;
  // Even a ball's rotation stays near its own.
  constexpr float kLeast = 0.02F;
  // Variances, as shares of the longest axis's.
  const Float3 own{1, static_cast<float>(portable_exp(2.0 * (log_scales[1] - log_scales[0]))),
                   static_cast<float>(portable_exp(2.0 * (log_scales[2] - log_scales[0])))};
  // On a screen, pixels blur thin axes, and few views are exactly edge on.
  const Float3 seen{1, own[1] + kBlurLong, own[2] + kBlurLong + kBlurMiddle * own[1]};
  const auto between = [&](size_t a, size_t b) {
    return (own[a] - own[b]) * (own[a] - own[b]) / (seen[a] * seen[b]) + kLeast;
  };
  return {between(1, 2), between(0, 2), between(0, 1)};
}

}  // namespace

Float3 sorted_log_scales(const Splat& splat, bool is_flat) {
  constexpr float kMostThinning = 3.5F;  // one part in 33
  Float3 scales = sort_axes(splat, is_flat, [](size_t /*i*/, size_t /*j*/) {});
  scales[2] = greater(scales[2], scales[1] - kMostThinning);
  return scales;
}

std::array<float, 4> rotation_of_sorted_axes(const Splat& splat, bool is_flat) {
  Turn q{splat.rotation[0], splat.rotation[1], splat.rotation[2], splat.rotation[3]};
  sort_axes(splat, is_flat, [&](size_t i, size_t j) {
    // A quarter turn about the third axis exchanges these two.
    const Turn half = with_half_turn(q, 3 - i - j);
    for (size_t k = 0; k < 4; ++k) q[k] += half[k];
  });
  size_t largest = 0;
  for (size_t k = 1; k < 4; ++k) largest = std::abs(q[k]) > std::abs(q[largest]) ? k : largest;
  if (largest > 0) q = with_half_turn(q, largest - 1);
  const double factor =
      std::copysign(1 / std::sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]), q[0]);
  return {static_cast<float>(q[0] * factor), static_cast<float>(q[1] * factor),
          static_cast<float>(q[2] * factor), static_cast<float>(q[3] * factor)};
}

Pixel rotation_pixel(const std::array<float, 4>& rotation, const Float3& log_scales, int version,
                     int stride) {
  const float w = rotation[0];
  const Float3 v{rotation[1], rotation[2], rotation[3]};
  // Version 2 stores v, from byte 127.5. Version 3 stores its direction times the angle, from 128.
  float bytes_per_unit = 255 / std::numbers::sqrt2_v<float>;
  // A byte along v moves it by less than one across it, in version 3.
  float along_v = 1;
  if (version == 3) {
    const float angle_over_sine =
        2 * arctangent_over_x(std::sqrt(inner_product(v, v)) / (1 + w)) / (1 + w);
    bytes_per_unit = angle_over_sine * (254 / std::numbers::pi_v<float>);
    along_v = w * angle_over_sine;
  }

  // The turn about the splat's own axes that one more of each byte adds, up to a factor.
  const float shortening = (along_v - 1) / greater(inner_product(v, v), 1e-6F);
  std::array<Float3, 3> turns{};
  for (size_t byte = 0; byte < 3; ++byte) {
    Float3 move{};
    for (size_t i = 0; i < 3; ++i)
      move[i] = (i == byte ? 1.0F : 0.0F) + shortening * v[byte] * v[i];
    const float outward = inner_product(v, move) / w;
    for (size_t i = 0; i < 3; ++i) {
      const size_t j = (i + 1) % 3;
      const size_t k = (i + 2) % 3;
      turns[byte][i] = w * move[i] + outward * v[i] - (v[j] * move[k] - v[k] * move[j]);
    }
  }

  constexpr float kRounder = 0x1.8p23F;
  const auto step = static_cast<float>(stride);
  Float3 nearest{};
  Float3 miss{};
  for (size_t i = 0; i < 3; ++i) {
    const float wanted = (v[i] * bytes_per_unit - (version == 2 ? 0.5F : 0)) / step;
    nearest[i] = wanted + kRounder - kRounder;
    miss[i] = nearest[i] - wanted;
  }

  // The nearest and its 26 neighbours, in whole vectors.
  constexpr size_t kTries = 28;
  static constexpr auto kOffsets = [] {
    std::array<std::array<float, kTries>, 3> offsets{};
    for (size_t i = 0; i < kTries; ++i) {
      for (size_t axis = 0, rest = i; axis < 3; ++axis, rest /= 3)
        offsets[axis][i] = rest % 3 == 2 ? -1 : static_cast<float>(rest % 3);
    }
    return offsets;
  }();
  const Float3 costs = turn_costs(log_scales);
  // Costs are positive, so they sort as their bits do. The lowest bits name the try.
  constexpr int32_t kTryBits = 31;
  int32_t best = INT32_MAX;
  for (int32_t i = 0; i < int32_t{kTries}; ++i) {
    float cost = 0;
    for (size_t axis = 0; axis < 3; ++axis) {
      const float turn = (miss[0] + kOffsets[0][i]) * turns[0][axis] +
                         (miss[1] + kOffsets[1][i]) * turns[1][axis] +
                         (miss[2] + kOffsets[2][i]) * turns[2][axis];
      cost += costs[axis] * turn * turn;
    }
    best = lesser(best, (bits_as<int32_t>(cost) & ~kTryBits) | i);
  }
  // In version 2, an alpha of 252 says that w is left out.
  Pixel pixel{0, 0, 0, static_cast<uint8_t>(version == 2 ? 252 : 255)};
  for (size_t i = 0; i < 3; ++i) {
    pixel[i] = static_cast<uint8_t>(
        clamped(128 + (nearest[i] + kOffsets[i][best & kTryBits]) * step, 0.0F, 255.0F));
  }
  return pixel;
}

}  // namespace splatkiln
