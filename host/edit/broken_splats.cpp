#include "edit/broken_splats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

namespace splatkiln {
namespace {

enum Fault : size_t { kPosition, kRotation, kScale, kOpacity, kColour, kHarmonics };

template <class Floats>
bool all_finite(const Floats& values) {
  return std::all_of(values.begin(), values.end(),
                     [](float value) { return std::isfinite(value); });
}

std::optional<Fault> fault_of(const Splat& splat) {
  const auto is_scale = [](float value) { return value < std::numeric_limits<float>::infinity(); };
  if (!all_finite(splat.position)) return kPosition;
  if (!all_finite(splat.rotation) || splat.rotation == std::array<float, 4>{}) return kRotation;
  if (!std::all_of(splat.log_scale.begin(), splat.log_scale.end(), is_scale)) return kScale;
  if (std::isnan(splat.opacity_logit)) return kOpacity;
  if (!all_finite(splat.f_dc)) return kColour;
  return std::nullopt;
}

}  // namespace

// Says what fault_of would of all splats, but without a branch a value, so that it vectorizes.
bool none_has_fault(std::span<const Splat> splats) {
  constexpr float kMost = std::numeric_limits<float>::max();
  constexpr float kAny = std::numeric_limits<float>::infinity();
  constexpr Splat kLow{{-kMost, -kMost, -kMost},
                       {-kMost, -kMost, -kMost, -kMost},
                       {-kAny, -kAny, -kAny},
                       -kAny,
                       {-kMost, -kMost, -kMost}};
  constexpr Splat kHigh{{kMost, kMost, kMost},
                        {kMost, kMost, kMost, kMost},
                        {kMost, kMost, kMost},
                        kAny,
                        {kMost, kMost, kMost}};
  // Two splats are a whole number of vectors.
  using Pair = std::array<float, 2 * kSplatFloats>;
  constexpr auto kLows = std::bit_cast<Pair>(std::array{kLow, kLow});
  constexpr auto kHighs = std::bit_cast<Pair>(std::array{kHigh, kHigh});

  int sound = splats.size() % 2 == 0 || !fault_of(splats.back()) ? -1 : 0;
  for (size_t first = 0; first + 1 < splats.size(); first += 2) {
    Pair values;
    memcpy(values.data(), &splats[first], sizeof(Pair));
#pragma GCC unroll 1
    for (size_t i = 0; i < values.size(); ++i)
      sound &= -int{values[i] >= kLows[i]} & -int{values[i] <= kHighs[i]};
  }
  return sound != 0 && std::none_of(splats.begin(), splats.end(), [](const Splat& splat) {
           return splat.rotation == std::array<float, 4>{};
         });
}

void drop_broken_splats(Batch& batch) {
  batch.keep_rows([&](size_t row) {
    std::optional<Fault> fault = fault_of(batch.splats[row]);
    if (!fault && !all_finite(batch.sh.row(row))) fault = kHarmonics;
    if (fault) ++batch.dropped[*fault];
    return !fault;
  });
}

}  // namespace splatkiln
