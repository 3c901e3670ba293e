// The arithmetic is in floats and in the reference's order, since the bytes depend on both.
#include "formats/spz/spz_quantize.hpp"

#include <algorithm>
#include <mutex>
#include <numbers>

#include "core/parallel.hpp"
#include "formats/written_opacity.hpp"

namespace splatkiln::spz {
namespace {

// As std::round, without a call. Adding exactly a half would round 0.49999997 up.
int32_t rounded(float value) {
  return static_cast<int32_t>(value + std::copysign(0.49999997F, value));
}

uint8_t rounded_byte(float value) {
  return static_cast<uint8_t>(rounded(clamped(value, 0.0F, 255.0F)));
}

// Returns whether it fits.
bool store_position(const Float3& position, uint8_t* bytes) {
  constexpr float kLimit = 1 << 23;
  for (size_t axis = 0; axis < 3; ++axis) {
    const float steps = position[axis] * (1 << kFractionBits);
    if (steps < -kLimit || steps >= kLimit - 0.5F) return false;
    const int32_t fixed = rounded(steps);
    memcpy(bytes + 3 * axis, &fixed, 3);
  }
  return true;
}

uint8_t alpha_byte(float logit) {
  // Past this the byte is 0 anyway, and the exponential would not fit a float.
  constexpr double kLargestExponent = 80;
  const auto odds_against =
      static_cast<float>(portable_exp(lesser<double>(-logit, kLargestExponent)));
  return rounded_byte(1 / (1 + odds_against) * 255);
}

// In the file's order: x, y, z, w.
std::array<float, 4> unit_rotation(const std::array<float, 4>& wxyz) {
  std::array<float, 4> q{wxyz[1], wxyz[2], wxyz[3], wxyz[0]};
  const auto squares = [&] { return q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]; };
  // Any length is valid, also one whose square a float cannot hold.
  if (squares() < 1e-30F || squares() > 1e30F) {
    const float factor = squares() < 1 ? 0x1p90F : 0x1p-90F;
    for (float& component : q) component *= factor;
  }
  const float length = std::sqrt(squares());
  for (float& component : q) component /= length;
  return q;
}

// Bits 31-30: the index of the largest component, which is left out and counts as positive.
// Bits 29-20, 19-10 and 9-0: the other three, each as a sign and 9 bits of magnitude.
uint32_t rotation_word(const std::array<float, 4>& wxyz) {
  constexpr float kLargestStored = std::numbers::sqrt2_v<float> / 2;
  const std::array<float, 4> q = unit_rotation(wxyz);
  uint32_t largest = 0;
  for (uint32_t i = 1; i < 4; ++i) largest = std::abs(q[i]) > std::abs(q[largest]) ? i : largest;
  uint32_t word = largest;
  for (uint32_t i = 0; i < 3; ++i) {
    const float component = q[i + (i >= largest ? 1 : 0)];
    const uint32_t sign = (component < 0) != (q[largest] < 0) ? 512 : 0;
    const float magnitude = 511 * (std::abs(component) / kLargestStored) + 0.5F;
    word = word << 10 | sign | static_cast<uint32_t>(magnitude);
  }
  return word;
}

// Band 1 keeps 5 bits of each byte and the others keep 4, so that they compress well. Returns
// whether a coefficient is clipped by enough to mention.
bool store_harmonics(std::span<const float> harmonics, uint8_t* bytes) {
  constexpr int32_t kFarBeyondRange = 144;  // the range is ±128
  const size_t coefficients = harmonics.size() / 3;
  std::array<int32_t, sh_per_splat(kMaxShDegree)> steps;
  int32_t largest = 0;
  for (size_t i = 0; i < harmonics.size(); ++i) {
    // Clamping the magnitude alone lets the compiler use SIMD.
    const float magnitude = lesser(std::abs(harmonics[i] * 128), 256.0F);
    steps[i] = rounded(std::copysign(magnitude, harmonics[i]));
    largest = greater(largest, std::abs(steps[i]));
  }
  for (size_t k = 0; k < coefficients; ++k) {
    const int32_t bucket = k < sh_per_channel(1) ? 8 : 16;
    for (size_t channel = 0; channel < 3; ++channel) {
      const int32_t nearest = (steps[channel * coefficients + k] + 128 + bucket / 2) & -bucket;
      *bytes++ = static_cast<uint8_t>(clamped(nearest, 0, 255));
    }
  }
  return largest > kFarBeyondRange;
}

void quantize_splat(const Scene& scene, size_t row, Arrays& arrays, Misfits& misfits) {
  constexpr float kLogOfPositionStep = -kFractionBits * std::numbers::ln2_v<float>;
  constexpr float kLargestLogScale = 6;
  // The range ends at 3.33. Below it all colours are black, so only this end matters.
  constexpr float kFarBeyondColourRange = 3.75F;

  const Splat& splat = scene.splats[row];
  misfits.position += store_position(splat.position, arrays.row(kPositions, row)) ? 0 : 1;
  *arrays.row(kAlphas, row) = alpha_byte(written_logit_of(scene, row));
  for (size_t i = 0; i < 3; ++i) {
    arrays.row(kColours, row)[i] = rounded_byte(splat.f_dc[i] * (0.15F * 255) + 127.5F);
    arrays.row(kScales, row)[i] = rounded_byte((splat.log_scale[i] + 10) * 16);
  }
  const uint32_t rotation = rotation_word(splat.rotation);
  memcpy(arrays.row(kRotations, row), &rotation, sizeof(rotation));

  const float log_size = std::ranges::max(splat.log_scale);
  misfits.too_small += log_size < kLogOfPositionStep ? 1 : 0;
  misfits.too_large += log_size > kLargestLogScale ? 1 : 0;
  misfits.colour += std::ranges::max(splat.f_dc) > kFarBeyondColourRange ? 1 : 0;

  const size_t width = sh_per_splat(scene.info.sh_degree);
  if (width > 0 && store_harmonics(scene.sh_floats.span().subspan(row * width, width),
                                   arrays.row(kHarmonics, row)))
    ++misfits.harmonics;
}

}  // namespace

Misfits quantize(const Scene& scene, Arrays& arrays, const ProgressShare& progress) {
  Misfits all;
  std::mutex adding;
  parallel_pieces(scene.splats.size(), 8192, [&](size_t begin, size_t end) {
    Misfits piece;
    for (size_t row = begin; row < end; ++row) quantize_splat(scene, row, arrays, piece);
    progress.advance(end - begin, scene.splats.size());
    const std::lock_guard lock(adding);
    all.position += piece.position;
    all.too_small += piece.too_small;
    all.too_large += piece.too_large;
    all.colour += piece.colour;
    all.harmonics += piece.harmonics;
  });
  return all;
}

}  // namespace splatkiln::spz
