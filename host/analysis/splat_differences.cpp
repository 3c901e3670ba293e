#include "analysis/splat_differences.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/parallel.hpp"
#include "core/quantize.hpp"

namespace splatkiln {
namespace {

template <class Difference>
double length_of(size_t count, const Difference& difference) {
  double squares = 0;
  for (size_t i = 0; i < count; ++i) squares += difference(i) * difference(i);
  return std::sqrt(squares);
}

// From the chord between the unit quaternions, which stays exact for small angles.
double degrees_between(const std::array<float, 4>& a, const std::array<float, 4>& b) {
  const double to_a = 1 / length_of(4, [&](size_t i) { return double{a[i]}; });
  double to_b = 1 / length_of(4, [&](size_t i) { return double{b[i]}; });
  if (std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
                         std::multiplies<double>()) < 0)
    to_b = -to_b;
  const double chord = length_of(4, [&](size_t i) { return a[i] * to_a - b[i] * to_b; });
  return std::asin(chord / 2) * (4 * 180 / std::numbers::pi);
}

ErrorSummary summary_of(std::span<float> errors) {
  double squares = 0;
  for (const double error : errors) squares += error * error;
  const auto place = errors.begin() + static_cast<ptrdiff_t>(ceil_div(errors.size() * 99, 100) - 1);
  std::nth_element(errors.begin(), place, errors.end());
  return {std::sqrt(squares / static_cast<double>(errors.size())), *place,
          *std::max_element(place, errors.end())};
}

}  // namespace

float visible_log_scale(float log_scale) { return range_end(kFirstScaleChannel, log_scale); }

float linear_opacity(const Splat& splat) { return 1 / (1 + std::exp(-splat.opacity_logit)); }

Double3 position_of(const Splat& splat) {
  return {splat.position[0], splat.position[1], splat.position[2]};
}

Double3 exact_position(const Scene& scene, size_t row) {
  return scene.positions.empty() ? position_of(scene.splats[row]) : scene.positions[row];
}

SplatDifferences::SplatDifferences(size_t pairs) {
  for (size_t attribute = 0; attribute < kShAttribute; ++attribute)
    errors_[attribute] = HostArray<float>(pairs);
}

void SplatDifferences::set(size_t pair, const Splat& a, const Double3& a_position, const Splat& b,
                           const Double3& b_position) {
  const std::array<double, kShAttribute> errors{
      length_of(3, [&](size_t i) { return a_position[i] - b_position[i]; }),
      length_of(3,
                [&](size_t i) {
                  return double{visible_log_scale(a.log_scale[i])} -
                         visible_log_scale(b.log_scale[i]);
                }),
      degrees_between(a.rotation, b.rotation),
      length_of(3, [&](size_t i) { return (double{a.f_dc[i]} - b.f_dc[i]) * kShC0; }),
      std::abs(linear_opacity(a) - linear_opacity(b))};
  for (size_t attribute = 0; attribute < errors.size(); ++attribute)
    errors_[attribute][pair] = error_as_float(errors[attribute]);
}

SplatErrors SplatDifferences::summarize(HostArray<float> sh_errors) && {
  errors_[kShAttribute] = std::move(sh_errors);
  SplatErrors summaries;
  parallel_for(errors_.size(), [&](size_t attribute) {
    if (!errors_[attribute].empty()) summaries[attribute] = summary_of(errors_[attribute].span());
  });
  return summaries;
}

SplatErrors errors_between(const Scene& a, const Scene& b, std::span<const SplatPair> pairs,
                           const ProgressShare& progress) {
  const size_t a_bands = sh_per_channel(a.info.sh_degree);
  const size_t b_bands = sh_per_channel(b.info.sh_degree);
  const size_t bands = std::max(a_bands, b_bands);
  SplatDifferences differences(pairs.size());
  HostArray<float> sh_errors(bands == 0 ? 0 : pairs.size());
  parallel_pieces(pairs.size(), 4096, [&](size_t begin, size_t end) {
    for (size_t pair = begin; pair < end; ++pair) {
      const auto [in_a, in_b] = pairs[pair];
      differences.set(pair, a.splats[in_a], exact_position(a, in_a), b.splats[in_b],
                      exact_position(b, in_b));
      double squares = 0;
      for (size_t channel = 0; channel < 3; ++channel) {
        for (size_t k = 0; k < bands; ++k) {
          const double of_a =
              k < a_bands ? a.sh_floats[(3 * size_t{in_a} + channel) * a_bands + k] : 0;
          const double of_b =
              k < b_bands ? b.sh_floats[(3 * size_t{in_b} + channel) * b_bands + k] : 0;
          squares += (of_a - of_b) * (of_a - of_b);
        }
      }
      if (bands != 0) sh_errors[pair] = error_as_float(std::sqrt(squares));
    }
    progress.advance(end - begin, pairs.size());
  });
  return std::move(differences).summarize(std::move(sh_errors));
}

}  // namespace splatkiln
