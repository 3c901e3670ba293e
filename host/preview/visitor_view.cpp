#include "preview/visitor_view.hpp"

#include <fmt/format.h>

#include "core/vectors.hpp"
#include "preview/overlays.hpp"
#include "preview/person.hpp"
#include "render/angles.hpp"

namespace splatkiln::preview {
namespace {

constexpr int kCaptionHeight = 28;

// The viewer's 75° span the picture's width. This is what they leave from its top to its bottom.
constexpr double kFirstViewFov = 46.7;

render::Image drawn_on(const Double3& background, const render::Drawable& scene,
                       const render::Camera& camera, const cpu::Kernels& kernels,
                       const ProgressShare& progress) {
  render::Rgba opaque{0, 0, 0, 1};
  std::ranges::transform(background, opaque.begin(),
                         [](double value) { return static_cast<float>(clamped(value, 0.0, 1.0)); });
  return render::over(render::draw(scene, camera, {}, kernels, progress), opaque);
}

std::string with_caption(Canvas& canvas, const std::string& caption) {
  canvas.fill(0, kFirstViewHeight, kViewWidth, kCaptionHeight, {0xffffff});
  canvas.write(caption, {12, kFirstViewHeight + 20}, 15, {kWall.rgb});
  return canvas.png();
}

}  // namespace

std::string draw_view_from(const render::Drawable& scene, const Double3& eye,
                           const Double3& heading, const std::optional<Person>& person,
                           const Double3& background, const cpu::Kernels& kernels,
                           const ProgressShare& progress) {
  constexpr int kHorizon = kFirstViewHeight + kAllRoundHeight / 2;
  constexpr double kPixelsPerDegree = kViewWidth / 360.0;
  Canvas canvas(kViewWidth, kFirstViewHeight + kAllRoundHeight);
  render::Camera camera{.position = eye,
                        .target = eye + heading,
                        .width = kViewWidth,
                        .height = kViewWidth / 2,
                        .projection = render::Projection::kEquirect};
  // The first view then covers the top of the panorama, and its bottom falls off the picture.
  canvas.paste(0, kHorizon - camera.height / 2,
               drawn_on(background, scene, camera, kernels, progress.part(0.5)));
  std::string caption = "All round from the spawn.";
  if (person) {
    const Double3 offset = person->feet - eye;
    const render::Axes axes(camera);
    const double distance = length({offset[0], 0, offset[2]});
    const auto row_at = [&](double up) {
      return kHorizon - kPixelsPerDegree * render::angle_of(offset[1] + up, distance);
    };
    const double turn = render::angle_of(dot(offset, axes.right), dot(offset, axes.ahead));
    draw_person(canvas, {kViewWidth / 2.0 + kPixelsPerDegree * turn, row_at(0)},
                row_at(0) - row_at(person->height), {kSpawn.rgb});
    caption += fmt::format(" The figure is {:g} m tall, and stands {:.1f} m away.", person->height,
                           distance);
  }
  camera.projection = render::Projection::kPinhole;
  camera.height = kFirstViewHeight;
  camera.fov = kFirstViewFov;
  canvas.paste(0, 0, drawn_on(background, scene, camera, kernels, progress.part(0.5)));
  return with_caption(canvas, caption);
}

std::string draw_view_of_object(const render::Drawable& scene, render::Camera camera,
                                const cpu::Kernels& kernels, const ProgressShare& progress) {
  constexpr int kSides = kViewWidth / kAllRoundHeight;
  Canvas canvas(kViewWidth, kFirstViewHeight + kAllRoundHeight);
  camera.width = kViewWidth;
  camera.height = kFirstViewHeight;
  camera.fov = kFirstViewFov;
  canvas.paste(0, 0, drawn_on({}, scene, camera, kernels, progress.part(0.4)));
  camera.width = kAllRoundHeight;
  camera.height = kAllRoundHeight - kCaptionHeight;
  for (int side = 0; side < kSides; ++side) {
    canvas.paste(side * camera.width, kFirstViewHeight + kCaptionHeight,
                 drawn_on({}, scene, camera, kernels, progress.part(0.6 / kSides)));
    const Double3& middle = camera.target;
    camera.position = {middle[0] - (camera.position[2] - middle[2]), camera.position[1],
                       middle[2] + (camera.position[0] - middle[0])};
  }
  return with_caption(canvas, "From four sides.");
}

}  // namespace splatkiln::preview
