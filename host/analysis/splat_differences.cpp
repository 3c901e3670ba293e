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

using Rotation = std::array<double, 4>;

template <class A, class B>
constexpr Rotation product_of(const A& a, const B& b) {
  const auto term = [&](size_t i, size_t j) { return double{a[i]} * b[j]; };
  return {term(0, 0) - term(1, 1) - term(2, 2) - term(3, 3),
          term(0, 1) + term(1, 0) + term(2, 3) - term(3, 2),
          term(0, 2) - term(1, 3) + term(2, 0) + term(3, 1),
          term(0, 3) + term(1, 2) - term(2, 1) + term(3, 0)};
}

// A turn that takes a cube to itself. After it, axis i lies where axis from[i] lay.
struct Renaming {
  Rotation turn;
  std::array<size_t, 3> from;
};

// The first is none.
constexpr auto kRenamings = [] {
  constexpr double kRoot = std::numbers::sqrt2 / 2;
  constexpr std::array<Renaming, 6> kOrders{{{{1, 0, 0, 0}, {0, 1, 2}},
                                             {{kRoot, kRoot, 0, 0}, {0, 2, 1}},
                                             {{kRoot, 0, kRoot, 0}, {2, 1, 0}},
                                             {{kRoot, 0, 0, kRoot}, {1, 0, 2}},
                                             {{0.5, 0.5, 0.5, 0.5}, {1, 2, 0}},
                                             {{0.5, -0.5, -0.5, -0.5}, {2, 0, 1}}}};
  std::array<Renaming, 24> all{};
  for (size_t i = 0; i < all.size(); ++i) {
    Rotation half_turn{};
    half_turn[i % 4] = 1;
    all[i] = {product_of(kOrders[i / 4].turn, half_turn), kOrders[i / 4].from};
  }
  return all;
}();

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

Splat with_axes_like(const Splat& splat, const Splat& model) {
  const auto [w, x, y, z] = splat.rotation;
  const Rotation to_model = product_of(Rotation{w, -x, -y, -z}, model.rotation);
  const double squared_length =
      std::inner_product(to_model.begin(), to_model.end(), to_model.begin(), 0.0);
  // About the squared angle, plus the squared differences of the log scales.
  const auto misfit = [&](const Renaming& renaming) {
    const double cosine =
        std::inner_product(to_model.begin(), to_model.end(), renaming.turn.begin(), 0.0);
    double sum = 4 * (1 - cosine * cosine / squared_length);
    for (size_t i = 0; i < 3; ++i) {
      sum += std::pow(double{visible_log_scale(splat.log_scale[renaming.from[i]])} -
                          visible_log_scale(model.log_scale[i]),
                      2);
    }
    return sum;
  };
  // Any other way is at least 60 degrees off then.
  constexpr double kSurelyBest = 0.25;
  if (misfit(kRenamings[0]) < kSurelyBest) return splat;
  std::array<double, kRenamings.size()> misfits{};
  std::ranges::transform(kRenamings, misfits.begin(), misfit);
  const Renaming& best = kRenamings[std::ranges::min_element(misfits) - misfits.begin()];
  Splat renamed = splat;
  const Rotation turned = product_of(splat.rotation, best.turn);
  for (size_t i = 0; i < 4; ++i) renamed.rotation[i] = static_cast<float>(turned[i]);
  for (size_t i = 0; i < 3; ++i) renamed.log_scale[i] = splat.log_scale[best.from[i]];
  return renamed;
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
      differences.set(pair, a.splats[in_a], exact_position(a, in_a),
                      with_axes_like(b.splats[in_b], a.splats[in_a]), exact_position(b, in_b));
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
