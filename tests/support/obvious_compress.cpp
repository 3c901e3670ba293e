#include "support/obvious_compress.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

namespace splatkiln::test {
namespace {

// Position, log scale and colour.
float channel_of(const Splat& splat, int channel) {
  if (channel < 3) return splat.position[channel];
  if (channel < 6) return splat.log_scale[channel - 3];
  return static_cast<float>(splat.f_dc[channel - 6] * 0.28209479177387814 + 0.5);
}

std::pair<float, float> extremes(const Splats& splats, std::span<const uint32_t> some,
                                 int channel) {
  float low = channel_of(splats[some[0]], channel);
  float high = low;
  for (const uint32_t index : some) {
    low = std::min(low, channel_of(splats[index], channel));
    high = std::max(high, channel_of(splats[index], channel));
  }
  return {low, high};
}

void sort(const Splats& splats, std::span<uint32_t> order) {
  std::vector<uint32_t> codes(order.size());
  bool has_extent = false;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = extremes(splats, order, axis);
    if (low == high) continue;
    has_extent = true;
    const double scale = 1024 / (double{high} - low);
    for (size_t i = 0; i < order.size(); ++i) {
      const auto cell = static_cast<uint32_t>(
          std::min(1023.0, (double{splats[order[i]].position[axis]} - low) * scale));
      for (int bit = 0; bit < 10; ++bit) codes[i] |= (cell >> bit & 1) << (3 * bit + axis);
    }
  }
  if (!has_extent) return;
  std::map<uint32_t, std::vector<uint32_t>> runs;
  for (size_t i = 0; i < order.size(); ++i) runs[codes[i]].push_back(order[i]);
  auto next = order.begin();
  for (auto& [code, run] : runs) {
    if (run.size() > 256) sort(splats, run);
    next = std::copy(run.begin(), run.end(), next);
  }
}

uint32_t quantized(double fraction, int bits) {
  const double top = (1 << bits) - 1;
  return static_cast<uint32_t>(std::clamp(std::floor(fraction * top + 0.5), 0.0, top));
}

uint32_t three_fields(const Splat& splat, const float* ranges, int first, int outer_bits,
                      int middle_bits) {
  uint32_t word = 0;
  for (int i = 0; i < 3; ++i) {
    const double value = channel_of(splat, first + i);
    const double low = ranges[2 * first + i];
    const double high = ranges[2 * first + i + 3];
    const double fraction = value <= low           ? 0
                            : value >= high        ? 1
                            : high - low < 0.00001 ? 0
                                                   : (value - low) / (high - low);
    const int bits = i == 1 ? middle_bits : outer_bits;
    word = word << bits | quantized(fraction, bits);
  }
  return word;
}

uint32_t rotation_word(const Splat& splat) {
  std::vector<double> q(splat.rotation.begin(), splat.rotation.end());
  const double inverse = 1 / std::sqrt(std::inner_product(q.begin(), q.end(), q.begin(), 0.0));
  for (double& value : q) value *= inverse;
  const auto largest = std::max_element(
      q.begin(), q.end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
  const double sign = *largest < 0 ? -1 : 1;
  auto word = static_cast<uint32_t>(largest - q.begin());
  q.erase(largest);
  for (const double value : q)
    word = word << 10 | quantized(sign * value * (std::sqrt(2.0) * 0.5) + 0.5, 10);
  return word;
}

}  // namespace

uint32_t obvious_opacity_byte(float logit) {
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  const double opacity = static_cast<float>(sigmoid(logit));
  return quantized(sigmoid(static_cast<float>(std::log(opacity / (1 - opacity)))), 8);
}

Compressed obvious_compress(const Splats& splats) {
  Compressed result{std::vector<uint32_t>(splats.size()), {}, {}};
  if (splats.empty()) return result;
  std::iota(result.order.begin(), result.order.end(), 0);
  sort(splats, result.order);
  for (size_t first = 0; first < splats.size(); first += 256) {
    const auto chunk =
        std::span(result.order).subspan(first, std::min<size_t>(256, splats.size() - first));
    std::array<float, 18> ranges{};
    for (int channel = 0; channel < 9; ++channel) {
      const float limit = channel / 3 == 1 ? 20 : kInfinity;
      const auto [low, high] = extremes(splats, chunk, channel);
      ranges[channel / 3 * 6 + channel % 3] = std::clamp(low, -limit, limit);
      ranges[channel / 3 * 6 + channel % 3 + 3] = std::clamp(high, -limit, limit);
    }
    result.ranges.insert(result.ranges.end(), ranges.begin(), ranges.end());
    for (const uint32_t index : chunk) {
      const Splat& splat = splats[index];
      result.words.insert(result.words.end(),
                          {three_fields(splat, ranges.data(), 0, 11, 10), rotation_word(splat),
                           three_fields(splat, ranges.data(), 3, 11, 10),
                           three_fields(splat, ranges.data(), 6, 8, 8) << 8 |
                               obvious_opacity_byte(splat.opacity_logit)});
    }
  }
  return result;
}

}  // namespace splatkiln::test
