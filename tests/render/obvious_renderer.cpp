#include "render/obvious_renderer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/vectors.hpp"
#include "edit/sh_rotation.hpp"

namespace splatkiln::test {
namespace {

using render::Camera;
using render::Projection;
// NOLINTBEGIN(misc-unused-using-decls): it doesn't see uses of operators
// NOLINTEND(misc-unused-using-decls)
using std::numbers::pi;

// From the PLY frame to the world frame, or back.
Double3 in_other_frame(const Double3& point) { return {-point[0], -point[1], point[2]}; }

Double3 turned_by(const std::array<float, 4>& rotation, const Double3& vector) {
  const Double3 axis{rotation[1], rotation[2], rotation[3]};
  const double w = rotation[0];
  return vector + 2 / (w * w + dot(axis, axis)) * cross(axis, cross(axis, vector) + w * vector);
}

// `radius` is 1 at the rim.
double falloff(double radius, double core) {
  const double beyond = std::clamp((radius - core) / (1 - core), 0.0, 1.0);
  return (std::exp(-4 * beyond * beyond) - std::exp(-4)) / (1 - std::exp(-4));
}

// Searches for the core that makes a splat cover `opacity` times as much.
double core_by_bisection(double opacity) {
  const auto covered = [](double core) {
    double sum = 0;
    for (int ring = 0; ring < 500; ++ring) sum += (ring + 0.5) * falloff((ring + 0.5) / 500, core);
    return sum;
  };
  if (opacity <= 1) return 0;
  const double wanted = std::min(opacity, 1.5625) * covered(0);
  double core = 0;
  for (int bit = 1; bit < 18; ++bit) {
    if (covered(core + std::ldexp(1, -bit)) < wanted) core += std::ldexp(1, -bit);
  }
  return core;
}

struct Ellipse {
  double depth = 0;
  std::array<double, 2> centre{};
  double xx = 0;
  double xy = 0;
  double yy = 0;
  double opacity = 0;
  double core = 0;
  Double3 colour{};

  [[nodiscard]] double determinant() const { return xx * yy - xy * xy; }

  [[nodiscard]] double alpha_at(double x, double y) const {
    x -= centre[0];
    y -= centre[1];
    const double sigmas_squared = (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant();
    return sigmas_squared < 8
               ? std::min(opacity, 1.0) * falloff(std::sqrt(sigmas_squared / 8), core)
               : 0;
  }
};

Double3 colour_towards(const render::Drawable& scene, size_t index, const Double3& sight) {
  const auto basis = sh_basis(in_other_frame(sight));
  const size_t per_channel = scene.sh.size() / scene.splats.size() / 3;
  Double3 colour{};
  for (size_t channel = 0; channel < 3; ++channel) {
    double value = 0.5 + kShC0 * scene.splats[index].f_dc[channel];
    for (size_t k = 0; k < per_channel; ++k)
      value += basis[k] * scene.sh[(3 * index + channel) * per_channel + k];
    colour[channel] = std::max(value, 0.0);
  }
  return colour;
}

std::optional<Ellipse> ellipse_of(const render::Drawable& scene, size_t index, const Camera& camera,
                                  const render::DrawOptions& options) {
  const Splat& splat = scene.splats[index];
  const Double3 centre = in_other_frame({splat.position[0], splat.position[1], splat.position[2]});
  const Double3 offset = centre - camera.position;
  const Double3 ahead = normalized(camera.target - camera.position);
  const bool is_ortho = camera.projection == Projection::kOrtho;
  const bool is_panorama = camera.projection == Projection::kEquirect;
  if ((is_panorama ? length(offset) : dot(offset, ahead)) <= camera.near) return std::nullopt;
  Ellipse ellipse{is_ortho ? dot(offset, ahead) : length(offset), obvious_pixel(camera, centre)};
  if (camera.projection == Projection::kPinhole &&
      std::max(std::abs(ellipse.centre[0] / camera.width - 0.5),
               std::abs(ellipse.centre[1] / camera.height - 0.5)) >= 0.65)
    return std::nullopt;

  for (size_t i = 0; i < 3; ++i) {
    constexpr double kStep = 1e-7;
    Double3 axis{};
    axis[i] = kStep;
    const auto moved =
        obvious_pixel(camera, centre + in_other_frame(turned_by(splat.rotation, axis)));
    const double x = (moved[0] - ellipse.centre[0]) / kStep * std::exp(splat.log_scale[i]);
    const double y = (moved[1] - ellipse.centre[1]) / kStep * std::exp(splat.log_scale[i]);
    ellipse.xx += x * x;
    ellipse.xy += x * y;
    ellipse.yy += y * y;
  }
  ellipse.opacity =
      scene.opacities.empty() ? 1 / (1 + std::exp(-splat.opacity_logit)) : scene.opacities[index];
  if (!options.compensation) ellipse.opacity = std::min(ellipse.opacity, 1.0);
  const bool is_antialiased = scene.mode == RenderMode::kMip;
  const double sharp = std::max(ellipse.determinant(), 0.0);
  for (double* variance : {&ellipse.xx, &ellipse.yy})
    *variance += is_antialiased ? options.aa_filter_size : 0.3;
  if (is_antialiased) ellipse.opacity *= std::sqrt(sharp / ellipse.determinant());
  ellipse.core = core_by_bisection(ellipse.opacity);
  ellipse.colour = colour_towards(scene, index, is_ortho ? ahead : normalized(offset));
  return ellipse;
}

}  // namespace

std::array<double, 2> obvious_pixel(const Camera& camera, const Double3& point) {
  const Double3 ahead = normalized(camera.target - camera.position);
  const Double3 right = normalized(cross(ahead, camera.up));
  const Double3 offset = point - camera.position;
  const double x = dot(offset, right);
  const double y = dot(offset, cross(right, ahead));
  const double z = dot(offset, ahead);
  if (camera.projection == Projection::kEquirect) {
    return {camera.width * (0.5 + std::atan2(x, z) / (2 * pi)),
            camera.height * std::acos(y / length(offset)) / pi};
  }
  const double half_height = camera.projection == Projection::kOrtho
                                 ? camera.ortho_height
                                 : z * std::tan(camera.fov / 360 * pi);
  return {(camera.width + camera.height * x / half_height) / 2,
          camera.height * (1 - y / half_height) / 2};
}

render::Layer obvious_picture(const render::Drawable& scene, const Camera& camera,
                              const render::DrawOptions& options) {
  std::vector<Ellipse> ellipses;
  for (size_t i = 0; i < scene.splats.size(); ++i) {
    std::optional<Ellipse> ellipse = ellipse_of(scene, i, camera, options);
    if (!ellipse) continue;
    ellipses.push_back(*ellipse);
    if (camera.projection != Projection::kEquirect) continue;
    for (const int turn : {-1, 1}) ellipses.emplace_back(*ellipse).centre[0] += turn * camera.width;
  }
  std::ranges::stable_sort(ellipses, std::greater(), &Ellipse::depth);

  render::Layer layer{camera.width, camera.height,
                      HostArray<render::Rgba>(size_t{1} * camera.width * camera.height)};
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) {
      // From back to front, so that nothing is ever skipped as hidden.
      std::array<double, 4> pixel{};
      for (const Ellipse& ellipse : ellipses) {
        const double alpha = ellipse.alpha_at(x + 0.5, y + 0.5);
        if (alpha < 1.0 / 255) continue;
        for (size_t i = 0; i < 4; ++i)
          pixel[i] = alpha * (i < 3 ? ellipse.colour[i] : 1) + (1 - alpha) * pixel[i];
      }
      for (size_t i = 0; i < 4; ++i)
        layer.pixels[y * camera.width + x][i] = static_cast<float>(pixel[i]);
    }
  }
  return layer;
}

}  // namespace splatkiln::test
