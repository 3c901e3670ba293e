// Measures the errors of splat_errors.hpp, pair by pair.
#pragma once

#include <cfloat>

#include "analysis/splat_errors.hpp"
#include "core/progress_share.hpp"
#include "core/scene.hpp"

namespace splatkiln {

// Clamps a log scale to the range that a compressed PLY keeps, so that a flat splat's is finite.
float visible_log_scale(float log_scale);
float linear_opacity(const Splat& splat);
Double3 position_of(const Splat& splat);
// In doubles, if the scene has kept them.
Double3 exact_position(const Scene& scene, size_t row);

// The same ellipsoid, with its axes named and pointed as nearly as possible like `model`'s. There
// are 24 ways, and a SOG may have taken any.
Splat with_axes_like(const Splat& splat, const Splat& model);

inline float error_as_float(double error) {
  return static_cast<float>(lesser<double>(error, FLT_MAX));
}

class SplatDifferences {
 public:
  explicit SplatDifferences(size_t pairs);

  // Once for each pair, from any thread.
  void set(size_t pair, const Splat& a, const Double3& a_position, const Splat& b,
           const Double3& b_position);

  // `sh_errors` may be in any order, and is empty without harmonics.
  SplatErrors summarize(HostArray<float> sh_errors) &&;

 private:
  static constexpr size_t kShAttribute = kAttributeNames.size() - 1;

  std::array<HostArray<float>, kAttributeNames.size()> errors_;
};

// A row of each of two scenes.
using SplatPair = std::array<uint32_t, 2>;

// The scenes hold their sh_floats. A band that only one of them has is zero in the other.
SplatErrors errors_between(const Scene& a, const Scene& b, std::span<const SplatPair> pairs,
                           const ProgressShare& progress = {});

}  // namespace splatkiln
