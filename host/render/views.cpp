#include "render/views.hpp"

#include "analysis/dense_part.hpp"
#include "analysis/quantile.hpp"
#include "core/footprint.hpp"
#include "core/vectors.hpp"
#include "render/angles.hpp"
#include "render/inside_views.hpp"

namespace splatkiln::render {
namespace {

constexpr size_t kMostOutlineSamples = 8192;
// This share of the splats may lie beyond the picture's edge.
constexpr double kStrayShare = 0.002;
constexpr double kFrameMargin = 1.12;
// The first view from outside looks the way that a camera at 2,1,-2 looks at the origin.
constexpr double kFirstHeading = 45;
constexpr std::array<double, 2> kOrbitPitches{-25, -10};

struct Ball {
  Double3 centre;
  double radius;
};

// A sample of the splats in the dense part. There is at least one.
std::vector<Ball> outline_of(std::span<const Splat> splats, const DensePart& dense) {
  std::vector<Ball> balls;
  const size_t count = std::min(splats.size(), kMostOutlineSamples);
  for (size_t i = 0; i < count; ++i) {
    const WorldGaussian gaussian = world_gaussian(splats[i * splats.size() / count]);
    if (contains(dense.box, {gaussian.centre, gaussian.centre}))
      balls.push_back({gaussian.centre, 2 * std::ranges::max(gaussian.sigma)});
  }
  if (balls.empty()) return {{dense.middle, length(dense.box.max - dense.box.min) / 2}};
  // A few large splats of haze must not make the picture wider.
  const double most = 2 * quantile(balls, 0.5, [](const Ball& ball) { return ball.radius; });
  for (Ball& ball : balls) ball.radius = std::min({ball.radius, most, 1e30});
  return balls;
}

// The greatest value that the balls have, but for strays.
template <class ValueOf>
double greatest_of(const std::vector<Ball>& balls, const ValueOf& value_of) {
  return quantile(balls, 1 - kStrayShare, value_of);
}

// How far the balls reach along a normal, in multiples of it.
double reach_of(const std::vector<Ball>& balls, const Double3& normal) {
  const double size = length(normal);
  return greatest_of(
      balls, [&](const Ball& ball) { return dot(ball.centre, normal) + ball.radius * size; });
}

// Slides the camera along `axis` until the balls reach equally far to both sides of its picture.
Double3 centred(const std::vector<Ball>& balls, Double3 position, const Double3& axis,
                const Double3& ahead, double nearest) {
  constexpr int kRounds = 4;
  for (int round = 0; round < kRounds; ++round) {
    const auto slope_to_edge = [&](double side) {
      return greatest_of(balls, [&](const Ball& ball) {
        const Double3 offset = ball.centre - position;
        return (side * dot(offset, axis) + ball.radius) / std::max(dot(offset, ahead), nearest);
      });
    };
    position = position + (slope_to_edge(1) - slope_to_edge(-1)) / 2 * nearest * axis;
  }
  return position;
}

// Moves the camera so that it looks along `direction`, and the balls just fit its picture.
Camera framing(const std::vector<Ball>& balls, const Double3& direction, Camera camera) {
  const Axes axes(direction, camera.up);
  const bool is_ortho = camera.projection == Projection::kOrtho;
  const double front = -reach_of(balls, -1 * axes.ahead);
  const double back = reach_of(balls, axes.ahead);
  // It keeps the camera apart from its target, whatever the rounding.
  const double least = 1e-9 * length(balls[0].centre) + 1e-20;

  // Two planes through opposite edges of the picture touch the balls, and meet at the camera.
  const double aspect = static_cast<double>(camera.width) / camera.height;
  double depth = front - (back - front) / 8 - least;
  Double3 middle{};
  camera.ortho_height = least;
  for (const auto& [axis, stretch] : {std::pair{axes.right, aspect}, {axes.down, 1.0}}) {
    const double slope = is_ortho ? 0 : stretch * tangent(camera.fov / 2) / kFrameMargin;
    const double high = reach_of(balls, axis - slope * axes.ahead);
    const double low = -reach_of(balls, -1 * axis - slope * axes.ahead);
    const double half = (high - low) / 2;
    middle = middle + (low + half) * axis;
    if (is_ortho) {
      camera.ortho_height = std::max(camera.ortho_height, kFrameMargin * half / stretch);
    } else {
      depth = std::min(depth, -half / slope);
    }
  }
  camera.position = middle + depth * axes.ahead;
  for (const Double3& axis : {axes.right, axes.down}) {
    if (!is_ortho)
      camera.position = centred(balls, camera.position, axis, axes.ahead, front - depth);
  }
  camera.target = camera.position + ((front + back) / 2 - depth) * axes.ahead;
  // What is far in front of the scene, such as floaters or a sky, is left out.
  camera.near = (front - depth) / 2;
  return camera;
}

}  // namespace

std::vector<Camera> choose_views(std::span<const Splat> splats, const Camera& camera,
                                 size_t count) {
  const DensePart dense = find_dense_part(splats);
  // Parallel rays show a room no better from within.
  if (camera.projection != Projection::kOrtho &&
      std::ranges::min(dense.box.max - dense.box.min) > 0) {
    const SurfaceGrid grid(splats, dense.box);
    const InsideViews inside(grid, camera.up);
    if (inside.are_better_than_outside()) return inside.best(camera, count);
  }
  const std::vector<Ball> balls = outline_of(splats, dense);
  const Axes level = Axes::level(camera.up);
  std::vector<Camera> cameras;
  cameras.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const double turn = 360 * static_cast<double>(i) / static_cast<double>(count);
    // A panorama's horizon must be level, or it would be a wave.
    const double pitch =
        camera.projection == Projection::kEquirect ? 0 : kOrbitPitches[i % kOrbitPitches.size()];
    cameras.push_back(framing(balls, level.direction(kFirstHeading + turn, pitch), camera));
  }
  return cameras;
}

}  // namespace splatkiln::render
