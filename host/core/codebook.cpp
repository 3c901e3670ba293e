#include "core/codebook.hpp"

#include <cmath>

namespace splatkiln {
namespace {

constexpr int kLastByte = kCodebookSize - 1;
constexpr int kTailEntries = (kLastByte - Codebook::kCoreSteps) / 2;

using Tail = std::array<double, kTailEntries>;

// Distances from the core's end, in steps. Each gap is the same factor wider than the one before,
// and the last entry is at `reach`.
Tail tail_up_to(double reach) {
  Tail tail{};
  double low = 1;
  double high = 64;
  for (int round = 0; round < 50; ++round) {
    const double factor = (low + high) / 2;
    for (size_t i = 0; i < tail.size(); ++i) tail[i] = factor * (1 + (i == 0 ? 0 : tail[i - 1]));
    (tail.back() < reach ? low : high) = factor;
  }
  return tail;
}

}  // namespace

Codebook::Codebook(double step, double middle, double least, double greatest)
    : steps_per_unit_(static_cast<float>(1 / step)) {
  const double lowest = std::floor(least / step);
  const double highest = std::ceil(greatest / step);
  const double first = greater(
      lowest, lesser(std::round(middle / step) - kLastByte / 2.0 - 0.5, highest - kLastByte));
  byte_of_zero_ = static_cast<float>(-first);
  for (int byte = 0; byte <= kLastByte; ++byte)
    values_[byte] = static_cast<float>((first + byte) * step);

  const auto add_tail = [&](int core_end, int direction, double extreme) {
    const Tail tail = tail_up_to(std::abs(extreme / step - (first + core_end)));
    for (int i = 0; i < kTailEntries; ++i) {
      values_[core_end + direction * (i + 1)] =
          static_cast<float>((first + core_end + direction * tail[i]) * step);
    }
    return static_cast<float>(core_end);
  };
  if (lowest < first) first_in_core_ = add_tail(kTailEntries, -1, least);
  if (highest > first + kLastByte) last_in_core_ = add_tail(kLastByte - kTailEntries, 1, greatest);
}

}  // namespace splatkiln
