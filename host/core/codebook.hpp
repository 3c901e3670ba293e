// The 256 values that the bytes of a SOG's image stand for.
#pragma once

#include "core/portable.hpp"

namespace splatkiln {

inline constexpr size_t kCodebookSize = 256;

// The place of the nearest of 256 ascending values.
template <class Values>
SPLATKILN_HD uint8_t nearest_in_codebook(const Values& values, float value) {
  uint32_t below = 0;
  for (uint32_t jump = kCodebookSize / 2; jump > 0; jump /= 2)
    below += values[below + jump] <= value ? jump : 0;
  const uint32_t above = lesser<uint32_t>(below + 1, kCodebookSize - 1);
  return static_cast<uint8_t>(values[above] - value < value - values[below] ? above : below);
}

// Its middle, the core, holds whole multiples of one step. For an entropy coder that is the best
// spacing, and differences between bytes then mean the same everywhere. If the core cannot span all
// values, ever wider gaps at its ends reach the extremes.
class Codebook {
 public:
  // The core has at least this many steps.
  static constexpr int kCoreSteps = 207;

  // The core lies around `middle`, as far as the extremes allow.
  Codebook(double step, double middle, double least, double greatest);

  [[nodiscard]] const std::array<float, kCodebookSize>& values() const { return values_; }

  // Within the core, it takes only multiples of `steps` steps.
  [[nodiscard]] uint8_t byte_of(float value, int steps = 1) const {
    return nearest_from(byte_of_zero_, value, steps);
  }

  // The same, but a multiple of `steps` steps below the byte `base`.
  [[nodiscard]] uint8_t byte_below(uint8_t base, float value, int steps) const {
    return nearest_from(base, value, steps);
  }

 private:
  [[nodiscard]] uint8_t nearest_from(float origin, float value, int steps) const {
    constexpr float kRounder = 0x1.8p23F;
    const auto stride = static_cast<float>(steps);
    const float strides = (value * steps_per_unit_ + byte_of_zero_ - origin) / stride;
    const float byte = (strides + kRounder - kRounder) * stride + origin;
    return byte >= first_in_core_ && byte <= last_in_core_ ? static_cast<uint8_t>(byte)
                                                           : nearest_in_codebook(values_, value);
  }

  std::array<float, kCodebookSize> values_{};
  float steps_per_unit_;
  float byte_of_zero_ = 0;  // may lie outside the codebook
  float first_in_core_ = 0;
  float last_in_core_ = kCodebookSize - 1;
};

}  // namespace splatkiln
