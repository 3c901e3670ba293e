// What a user asks of a picture, and the cameras that follow from it.
#pragma once

#include "render/draw.hpp"

namespace splatkiln::render {

// docs/pictures.md gives the values of those that are left empty.
struct PictureOptions : DrawOptions {
  Projection projection = Projection::kPinhole;
  // With neither of these two, the camera frames the scene.
  std::optional<Double3> camera_pos = std::nullopt;
  std::optional<Double3> camera_target = std::nullopt;
  Double3 camera_up{0, 1, 0};
  std::optional<double> camera_fov = std::nullopt;
  std::optional<double> camera_near = std::nullopt;
  std::optional<double> ortho_height = std::nullopt;
  std::optional<std::array<int, 2>> resolution = std::nullopt;
  std::array<double, 4> background{0, 0, 0, 1};

  [[nodiscard]] bool places_camera() const { return camera_pos || camera_target; }
  [[nodiscard]] Rgba background_rgba() const;
};

// Throws a UsageError that starts with the setting's name, unless the options give a picture.
void check_options(const PictureOptions& options);

// The one camera that the options place, or else up to `count` that show the scene, the best first.
// Throws a LimitError about `subject` if there is too little memory for their pictures.
std::vector<Camera> cameras_for(const PictureOptions& options, std::span<const Splat> splats,
                                size_t count, const std::string& subject);

// The scene from the first of those cameras, over the background.
Image picture_of(const Drawable& scene, const PictureOptions& options, const std::string& subject,
                 const cpu::Kernels& kernels, const ProgressShare& progress);

}  // namespace splatkiln::render
