// A slow renderer in doubles that shares no arithmetic with the real one. It tries every splat at
// every pixel, and finds the projection's derivatives by differences.
#pragma once

#include "render/draw.hpp"

namespace splatkiln::test {

render::Layer obvious_picture(const render::Drawable& scene, const render::Camera& camera,
                              const render::DrawOptions& options = {});

// Where a point of the world frame lands, in pixels from the picture's top left corner.
std::array<double, 2> obvious_pixel(const render::Camera& camera, const Double3& point);

}  // namespace splatkiln::test
