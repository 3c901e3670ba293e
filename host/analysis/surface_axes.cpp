#include "analysis/surface_axes.hpp"

#include <algorithm>

namespace splatkiln {
namespace {

constexpr size_t kMostAxes = 4;
constexpr size_t kMostNormals = 12'000;
constexpr size_t kMostStarts = 300;
// The cosine of 35 degrees.
constexpr double kSameCluster = 0.82;
// The squared sines of 20 and 10 degrees.
constexpr double kWideCone = 0.117;
constexpr double kNarrowCone = 0.03;
// How many times a wall counts as much as the same area of ground.
constexpr double kTrustInWalls = 4;

std::vector<Patch> some_flat_patches(const std::vector<Patch>& patches, size_t most) {
  std::vector<Patch> flat;
  std::copy_if(patches.begin(), patches.end(), std::back_inserter(flat),
               [](const Patch& patch) { return patch.normal != Double3{}; });
  const size_t count = std::min(flat.size(), most);
  for (size_t i = 0; i < count; ++i) flat[i] = flat[i * flat.size() / count];
  flat.resize(count);
  return flat;
}

// Falls from 1, for no deviation, to 0 at the edge of the cone. Both are squared sines.
double closeness(double deviation, double cone) { return std::max(0.0, 1 - deviation / cone); }

// The weighted sum of the normals near `axis`, each flipped to its side.
Double3 normals_near(const std::vector<Patch>& flat, const Double3& axis) {
  Double3 sum{};
  for (const Patch& patch : flat) {
    const double along = dot(patch.normal, axis);
    sum = sum + (along * patch.weight * closeness(1 - along * along, kWideCone)) * patch.normal;
  }
  return sum;
}

// How much of what stands at about a right angle to `axis` is walls, and not foliage or rubble,
// whose normals are as common 10 to 20 degrees from level as within 10.
double share_of_walls(const std::vector<Patch>& flat, const Double3& axis) {
  double plumb = 0;
  double leaning = 0;
  for (const Patch& patch : flat) {
    const double along = dot(patch.normal, axis);
    if (along * along < kWideCone) (along * along < kNarrowCone ? plumb : leaning) += patch.weight;
  }
  return plumb > leaning ? 1 - leaning / plumb : 0;
}

}  // namespace

std::vector<Double3> common_normals(const std::vector<Patch>& patches) {
  const std::vector<Patch> flat = some_flat_patches(patches, kMostNormals);
  // Starting from the scene's own normals makes the result independent of its frame.
  std::vector<std::pair<double, Double3>> starts;
  for (const Patch& patch : some_flat_patches(flat, kMostStarts)) {
    const Double3 sum = normals_near(flat, patch.normal);
    if (dot(sum, sum) > 0) starts.emplace_back(dot(sum, sum), normalized(sum));
  }
  std::stable_sort(starts.begin(), starts.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });

  std::vector<Double3> axes;
  const auto is_new = [&](const Double3& axis) {
    return std::none_of(axes.begin(), axes.end(), [&](const Double3& known) {
      return std::abs(dot(axis, known)) > kSameCluster;
    });
  };
  for (auto [weight, axis] : starts) {
    if (axes.size() == kMostAxes) break;
    // Mean shift: climbs to the middle of the cluster.
    for (int step = 0; step < 12 && is_new(axis); ++step)
      axis = normalized(normals_near(flat, axis));
    if (is_new(axis)) axes.push_back(axis);
  }
  return axes;
}

// Robust least squares, by gradient steps: the ground's normals pull the axis towards them, and the
// walls' normals push it to a right angle.
Double3 plumbed(const std::vector<Patch>& patches, Double3 axis) {
  const std::vector<Patch> flat = some_flat_patches(patches, 2 * kMostNormals);
  for (int step = 0; step < 60; ++step) {
    const double cone = step < 30 ? kWideCone : kNarrowCone;
    const double trust = kTrustInWalls * share_of_walls(flat, axis);
    Double3 pull{};
    double total = 0;
    for (const Patch& patch : flat) {
      const double along = dot(patch.normal, axis);
      const double as_ground = patch.weight * closeness(1 - along * along, cone);
      const double as_wall = patch.weight * closeness(along * along, cone) * trust;
      pull = pull + (along * (as_ground - as_wall)) * patch.normal;
      total += as_ground + as_wall;
    }
    if (total == 0) break;
    const Double3 sideways = pull - dot(pull, axis) * axis;
    axis = normalized(axis + (1.5 / total) * sideways);
  }
  return axis;
}

}  // namespace splatkiln
