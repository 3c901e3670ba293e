#include "analysis/surface_sample.hpp"

#include <algorithm>

#include "analysis/quantile.hpp"
#include "core/footprint.hpp"

namespace splatkiln {
namespace {

constexpr size_t kMostPatches = 100'000;
// An opacity of 18%.
constexpr float kLeastSurfaceLogit = -1.5;

Patch patch_of(const Splat& splat) {
  const WorldGaussian gaussian = world_gaussian(splat);
  std::array<std::pair<double, int>, 3> sigmas{
      {{gaussian.sigma[0], 0}, {gaussian.sigma[1], 1}, {gaussian.sigma[2], 2}}};
  std::sort(sigmas.begin(), sigmas.end());
  const bool is_flat = 2 * sigmas[0].first < sigmas[1].first;
  double brightness = 0;
  for (const float colour : splat.f_dc) brightness += clamped(0.5 + kShC0 * colour, 0.0, 1.0) / 3;
  return {gaussian.centre, is_flat ? gaussian.axes[sigmas[0].second] : Double3{}, sigmas[1].first,
          0, brightness};
}

double distance_to(const Patch& patch, const Double3& point) {
  return length(patch.centre - point);
}

// The geometric median, by Weiszfeld's method. Unlike the medians of x, y and z, it turns with the
// scene.
Double3 middle_of(const std::vector<Patch>& patches) {
  Double3 middle{};
  for (const Patch& patch : patches)
    middle = middle + (1 / static_cast<double>(patches.size())) * patch.centre;
  for (int round = 0; round < 4; ++round) {
    Double3 sum{};
    double total = 0;
    for (const Patch& patch : patches) {
      const double distance = distance_to(patch, middle);
      if (distance == 0) continue;
      sum = sum + (1 / distance) * patch.centre;
      total += 1 / distance;
    }
    if (total > 0) middle = (1 / total) * sum;
  }
  return middle;
}

}  // namespace

SurfaceSample sample_surfaces(std::span<const Splat> splats, const Box<double>& dense) {
  SurfaceSample sample;
  std::vector<Patch>& patches = sample.patches;
  const size_t count = std::min(splats.size(), kMostPatches);
  for (size_t i = 0; i < count; ++i) {
    const Splat& splat = splats[i * splats.size() / count];
    const Double3 centre = world_position(splat);
    if (splat.opacity_logit >= kLeastSurfaceLogit && contains(dense, {centre, centre}))
      patches.push_back(patch_of(splat));
  }
  if (patches.empty()) return sample;

  sample.middle = middle_of(patches);
  const auto distance = [&](const Patch& patch) { return distance_to(patch, sample.middle); };
  sample.radius = quantile(patches, 0.8, distance);
  std::erase_if(
      patches, [&](const Patch& patch) { return distance(patch) >= kSampleReach * sample.radius; });
  if (patches.empty()) return sample;

  const double largest = quantile(patches, 0.9, [](const Patch& patch) { return patch.sigma; });
  for (Patch& patch : patches) patch.weight = std::min(patch.sigma, largest);
  return sample;
}

}  // namespace splatkiln
