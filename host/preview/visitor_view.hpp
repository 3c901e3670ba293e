// view.png: above, the first picture that a visitor gets; below, the view all round.
#pragma once

#include <string>

#include "render/draw.hpp"

namespace splatkiln::preview {

inline constexpr int kViewWidth = 1280;
inline constexpr int kFirstViewHeight = 720;
inline constexpr int kAllRoundHeight = 320;

struct Person {
  Double3 feet;
  double height;
};

// These two give a PNG file's bytes. A person is drawn only in the lower part.
std::string draw_view_from(const render::Drawable& scene, const Double3& eye,
                           const Double3& heading, const std::optional<Person>& person,
                           const Double3& background, const cpu::Kernels& kernels,
                           const ProgressShare& progress);
// The lower part has the camera moved round its target.
std::string draw_view_of_object(const render::Drawable& scene, render::Camera camera,
                                const cpu::Kernels& kernels, const ProgressShare& progress);

}  // namespace splatkiln::preview
