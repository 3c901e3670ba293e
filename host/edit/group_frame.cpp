#include "edit/group_frame.hpp"

#include <algorithm>
#include <utility>

#include "core/encodings.hpp"
#include "edit/high_opacity.hpp"
#include "edit/transform.hpp"

namespace splatkiln {
namespace {

// Even a splat that nobody can see needs a mass, or two of them would have no mean.
constexpr double kLeastOpacity = 1e-6;
// Far things look small, so a splat seven radii from the middle counts about half.
constexpr double kFadingWithDistance = 0.02;
// How much of their coverage the members lose by hiding each other.
constexpr double kHiding = 0.55;
constexpr float kBrightestColour = 4;

template <class Value>
double sampled_median(size_t count, const Value& value_of) {
  constexpr size_t kSamples = 4096;
  std::vector<double> values(std::min(count, kSamples));
  for (size_t i = 0; i < values.size(); ++i) values[i] = value_of(i * count / values.size());
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Up to a constant factor, the root mean square of a splat's area as seen from all directions.
double mean_area(const Double3& variances, double blur) {
  const Double3 v{variances[0] + blur, variances[1] + blur, variances[2] + blur};
  return std::sqrt(v[0] * v[1] + v[0] * v[2] + v[1] * v[2]);
}

// Viewers widen every splat by half a pixel, so a needle covers far more than its own area. A pixel
// is taken to be smaller than the typical splat, and far smaller than the scene.
double viewers_blur(RenderMode mode, double radius) {
  constexpr double kMostVariance = 0.1;
  constexpr double kSigmaPerRadius = 0.003;
  // The antialiased mode makes up for its blur. A trace of it still gives a mere point a mass.
  if (mode == RenderMode::kMip) return 1e-6;
  return std::min(kMostVariance, kSigmaPerRadius * kSigmaPerRadius * radius * radius);
}

Double3 variances_in_units(const Splat& splat, double unit) {
  Double3 variances{};
  for (size_t k = 0; k < 3; ++k) {
    const double sigma = std::min(portable_exp(splat.log_scale[k]) / unit, kLongestGroupLength);
    variances[k] = sigma * sigma;
  }
  return variances;
}

struct PrincipalAxes {
  Double3 variances;  // descending
  Matrix3 rotation;   // its columns are the axes
};

// Jacobi's method: each turn clears one entry off the diagonal.
PrincipalAxes principal_axes_of(const SplatGroup::Covariance& c) {
  constexpr size_t kMostTurns = 18;
  Double3 diagonal{c[0], c[1], c[2]};
  Double3 across{c[5], c[4], c[3]};  // entry r joins the two other axes
  Matrix3 axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const double negligible = 1e-8 * (diagonal[0] + diagonal[1] + diagonal[2]);
  for (size_t turn = 0; turn < kMostTurns; ++turn) {
    const size_t r = turn % 3;
    const size_t p = (turn + 1) % 3;
    const size_t q = (turn + 2) % 3;
    if (std::abs(across[r]) <= negligible) continue;
    const double ratio = (diagonal[q] - diagonal[p]) / (2 * across[r]);
    const double tangent =
        std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    const auto rotate = [&](double& of_p, double& of_q) {
      of_q = cosine * (of_q + tangent * std::exchange(of_p, cosine * (of_p - tangent * of_q)));
    };
    diagonal[p] -= tangent * across[r];
    diagonal[q] += tangent * across[r];
    across[r] = 0;
    rotate(across[q], across[p]);
    for (Double3& row : axes) rotate(row[p], row[q]);
  }
  for (const size_t k : {0, 1, 0}) {
    if (diagonal[k] >= diagonal[k + 1]) continue;
    std::swap(diagonal[k], diagonal[k + 1]);
    // A quarter turn, where a plain swap would mirror.
    for (Double3& row : axes) row[k + 1] = -std::exchange(row[k], row[k + 1]);
  }
  return {diagonal, axes};
}

// Layers of total opacity `summed` cover less than that, because they hide each other. A splat that
// has only taken in specks hides nothing of itself.
double opacity_after_hiding(double summed, double concentration) {
  const double hiding = kHiding * std::max(1 - concentration, 1e-4);
  return (1 - portable_exp(-hiding * summed)) / hiding;
}

}  // namespace

GroupFrame::GroupFrame(const Scene& scene) : scene_(scene) {
  const size_t count = scene.splats.size();
  for (size_t axis = 0; axis < 3; ++axis)
    origin_[axis] = sampled_median(count, [&](size_t row) { return position_of(row)[axis]; });
  const double radius = sampled_median(count, [&](size_t row) {
    const Double3 position = position_of(row);
    return std::max({std::abs(position[0] - origin_[0]), std::abs(position[1] - origin_[1]),
                     std::abs(position[2] - origin_[2])});
  });
  const double area = sampled_median(
      count, [&](size_t row) { return mean_area(variances_in_units(scene.splats[row], 1), 0); });
  // Most splats may be mere points or lines, and may even lie in one place.
  unit_ = std::max(std::sqrt(area), 1e-6 * radius);
  if (unit_ == 0) unit_ = 1;
  radius_ = std::max(radius / unit_, 1.0);
  blur_ = viewers_blur(scene.info.mode, radius_);
}

Double3 GroupFrame::position_of(size_t row) const {
  const Float3& rounded = scene_.splats[row].position;
  return scene_.positions.empty() ? Double3{rounded[0], rounded[1], rounded[2]}
                                  : scene_.positions[row];
}

SplatGroup GroupFrame::group_of(size_t row) const {
  const Splat& splat = scene_.splats[row];
  SplatGroup group{};
  const Double3 position = position_of(row);
  double squared_radii = 0;
  for (size_t k = 0; k < 3; ++k) {
    const double offset =
        clamped((position[k] - origin_[k]) / unit_, -kLongestGroupLength, kLongestGroupLength);
    group.position[k] = static_cast<float>(offset);
    squared_radii += offset * offset;
    group.colour[k] =
        clamped(0.5F + static_cast<float>(kShC0) * splat.f_dc[k], 0.0F, kBrightestColour);
  }
  squared_radii /= radius_ * radius_;

  const Double3 variances = variances_in_units(splat, unit_);
  const auto [w, x, y, z] = splat.rotation;
  const Matrix3 axes = merging::turned_axes(w, x, y, z);
  const auto entry = [&](size_t i, size_t j) {
    return static_cast<float>(variances[0] * axes[0][i] * axes[0][j] +
                              variances[1] * axes[1][i] * axes[1][j] +
                              variances[2] * axes[2][i] * axes[2][j]);
  };
  group.covariance = {entry(0, 0), entry(1, 1), entry(2, 2), entry(0, 1), entry(0, 2), entry(1, 2)};
  const double opacity = clamped<double>(opacity_in(scene_, row), kLeastOpacity, kMostDrawnOpacity);
  group.mass = static_cast<float>(opacity * mean_area(variances, blur_));
  group.importance = static_cast<float>(1 / (1 + kFadingWithDistance * squared_radii));
  group.concentration = 1;
  return group;
}

GroupFrame::Fitted GroupFrame::fit_splat(const SplatGroup& group) const {
  constexpr double kLargestFloat = std::numeric_limits<float>::max();
  auto [variances, rotation] = principal_axes_of(group.covariance);
  // Below this, a variance is only the rounding of the covariance's floats.
  const double least_variance = std::max(1e-7 * variances[0], 1e-12);
  Fitted fitted{};
  for (size_t k = 0; k < 3; ++k) {
    const bool is_flat = k == 2 && scene_.info.mode == RenderMode::k2dgs;
    variances[k] = is_flat ? 0 : std::max(variances[k], least_variance);
    fitted.splat.log_scale[k] = static_cast<float>(log_of(std::sqrt(variances[k]) * unit_));
    fitted.position[k] =
        clamped(origin_[k] + group.position[k] * unit_, -kLargestFloat, kLargestFloat);
    fitted.splat.position[k] = static_cast<float>(fitted.position[k]);
  }
  const Quaternion turn = quaternion_of(rotation);
  for (size_t k = 0; k < 4; ++k) fitted.splat.rotation[k] = static_cast<float>(turn[k]);
  const double opacity =
      opacity_after_hiding(group.mass / mean_area(variances, blur_), group.concentration);
  fitted.opacity = std::min(static_cast<float>(opacity), kMostDrawnOpacity);
  fitted.splat.opacity_logit = logit_of_opacity(fitted.opacity);
  return fitted;
}

}  // namespace splatkiln
