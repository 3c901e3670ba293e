#include "render/camera.hpp"

#include "core/vectors.hpp"
#include "render/angles.hpp"

namespace splatkiln::render {
namespace {

Double3 right_of(const Double3& ahead, const Double3& up) {
  constexpr double kLeastSine = 1e-6;
  for (const Double3& top : {normalized(up), Double3{0, 0, -1}}) {
    const Double3 right = cross(ahead, top);
    if (length(right) > kLeastSine) return normalized(right);
  }
  return normalized(cross(ahead, {0, 1, 0}));
}

}  // namespace

Axes::Axes(const Double3& direction, const Double3& up)
    : ahead(normalized(direction)), right(right_of(ahead, up)), down(cross(ahead, right)) {}

Axes::Axes(const Camera& camera) : Axes(camera.target - camera.position, camera.up) {}

Axes Axes::level(const Double3& up) {
  return {cross(up, right_of(normalized(up), {0, 0, -1})), up};
}

Double3 Axes::direction(double heading, double pitch) const {
  return cosine(pitch) * (cosine(heading) * ahead + sine(heading) * right) - sine(pitch) * down;
}

}  // namespace splatkiln::render
