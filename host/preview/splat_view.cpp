#include "preview/splat_view.hpp"

#include "core/encodings.hpp"
#include "core/footprint.hpp"
#include "core/vectors.hpp"
#include "render/draw.hpp"

namespace splatkiln::preview {
namespace {

// In pixels. Larger splats are haze, and would hide the rest.
constexpr double kLargestSigma = 40;

// The camera whose pixels are the panel's.
render::Camera camera_of(const View& view) {
  render::Camera camera{.width = view.width(),
                        .height = view.height(),
                        .projection = render::Projection::kOrtho,
                        .ortho_height = view.height() / (2 * view.scale)};
  camera.position =
      0.5 * (view.point_at(0, 0, 0) + view.point_at(view.width() - 1, view.height() - 1, 0));
  camera.up = view.vertical == 1 ? Double3{0, 1, 0} : Double3{0, 0, -1};
  camera.target = camera.position;
  camera.target[view.depth_axis()] = view.depth_axis() == 0 ? 1 : -1;
  return camera;
}

}  // namespace

void draw_splats(Canvas& canvas, const View& view, std::span<const Splat> splats,
                 const DepthAt& depth_at, const ProgressShare& progress) {
  const double largest_log_scale = log_of(kLargestSigma / view.scale);
  const int width = view.width();
  const int height = view.height();
  const auto depth_of = [&](const Splat& splat) -> std::optional<double> {
    const Double3 centre = world_position(splat);
    const Point at = view.pixel_of(centre);
    if (!(at.x >= 0 && at.x < width && at.y >= 0 && at.y < height) ||
        std::ranges::max(splat.log_scale) > largest_log_scale)
      return std::nullopt;
    const double depth = depth_at(centre, static_cast<int>(at.x), static_cast<int>(at.y));
    return depth >= 0 && depth < 1 ? std::optional(depth) : std::nullopt;
  };
  const render::Layer layer = render::draw({splats}, camera_of(view), {.depth_of = depth_of},
                                           *cpu::supported_kernels().front(), progress);
  canvas.paste(view.left, view.top, render::over(layer, {1, 1, 1, 1}));
}

}  // namespace splatkiln::preview
