#include "core/quantize.hpp"

#include <limits>

#include "core/exp_log.hpp"

namespace splatkiln {
namespace {

double sigmoid(double logit) { return 1 / (1 + portable_exp(-logit)); }
double logit_of(double opacity) { return portable_log(opacity / (1 - opacity)); }

// The reference keeps opacity as a float, and passes it through a float logit again to pack it.
uint32_t reference_opacity_byte(float logit) {
  const auto stored = static_cast<float>(sigmoid(logit));
  return quantize_fraction(sigmoid(static_cast<float>(logit_of(stored))), 255);
}

float least_logit_above(uint32_t byte) {
  // The two roundings to float move a threshold by far less than this.
  constexpr double kReach = 1e-4;
  const double ideal = logit_of((byte + 0.5) / 255);
  auto below = static_cast<float>(ideal - kReach);
  auto above = static_cast<float>(ideal + kReach);
  while (std::nextafter(below, above) != above) {
    const float middle = (below + above) / 2;
    (reference_opacity_byte(middle) > byte ? above : below) = middle;
  }
  return above;
}

OpacityTable make_opacity_table() {
  OpacityTable table{};
  for (uint32_t byte = 0; byte < 255; ++byte) table.next_byte_from[byte] = least_logit_above(byte);
  table.next_byte_from[255] = std::numeric_limits<float>::infinity();

  uint8_t byte = 0;
  for (int bucket = -OpacityTable::kHalfBuckets; bucket <= OpacityTable::kHalfBuckets; ++bucket) {
    const float start = static_cast<float>(bucket) / OpacityTable::kBucketsPerUnit;
    while (start >= table.next_byte_from[byte]) ++byte;
    table.least_byte_in_bucket[bucket + OpacityTable::kHalfBuckets] = byte;
  }
  return table;
}

}  // namespace

const OpacityTable& opacity_table() {
  static const OpacityTable table = make_opacity_table();
  return table;
}

}  // namespace splatkiln
