#include "render/picture_options.hpp"

#include <fmt/ranges.h>

#include "core/error.hpp"
#include "core/system_limits.hpp"
#include "core/text.hpp"
#include "core/vectors.hpp"
#include "render/angles.hpp"
#include "render/views.hpp"

namespace splatkiln::render {
namespace {

// Within these, no square overflows or vanishes.
constexpr double kGreatestLength = 1e30;
constexpr double kLeastLength = 1e-30;

void require_value(bool holds, const setting::Name& name, const std::string& value,
                   const Phrase& expected) {
  if (!holds) throw UsageError(phrase("{}: it cannot be {}; give {}", name, value, expected));
}

template <class Numbers>
std::string with_commas(const Numbers& numbers) {
  return fmt::to_string(fmt::join(numbers, ","));
}

void require_between(std::optional<double> value, double low, double high,
                     const setting::Name& name, const Phrase& expected) {
  if (value) require_value(*value >= low && *value <= high, name, fmt::to_string(*value), expected);
}

Camera placed_camera(const PictureOptions& options) {
  Camera camera;
  camera.position = options.camera_pos.value_or(camera.position);
  camera.target = options.camera_target.value_or(camera.target);
  camera.up = options.camera_up;
  camera.projection = options.projection;
  camera.fov = options.camera_fov.value_or(camera.fov);
  // What a pinhole camera would see at the target.
  camera.ortho_height = length(camera.target - camera.position) * tangent(camera.fov / 2);
  if (options.resolution) {
    camera.width = (*options.resolution)[0];
    camera.height = (*options.resolution)[1];
  } else if (options.projection == Projection::kEquirect) {
    camera.width = 2048;
    camera.height = 1024;
  }
  return camera;
}

void check_pose(const Camera& camera) {
  for (const auto& [name, point] : {std::pair{setting::kCameraPos, camera.position},
                                    {setting::kCameraTarget, camera.target},
                                    {setting::kCameraUp, camera.up}}) {
    require_value(length(point) <= kGreatestLength, name, with_commas(point),
                  "three numbers within 1e30");
  }
  require_value(length(camera.target - camera.position) >= kLeastLength, setting::kCameraTarget,
                with_commas(camera.target) + ", where the camera is", "a point to look at");
  require_value(length(camera.up) >= kLeastLength, setting::kCameraUp, with_commas(camera.up),
                "a direction, such as 0,1,0");
}

void check_lens(const PictureOptions& options) {
  const bool is_ortho = options.projection == Projection::kOrtho;
  require_between(options.camera_fov, 1e-3, 179.999, setting::kCameraFov,
                  "degrees above 0 and below 180");
  require_between(options.ortho_height, kLeastLength, kGreatestLength, setting::kOrthoHeight,
                  "a length above 0");
  require_between(options.camera_near, is_ortho ? -kGreatestLength : kLeastLength, kGreatestLength,
                  setting::kCameraNear,
                  is_ortho ? "a distance within 1e30" : "a distance above 0, such as 0.2");
  if (options.camera_fov && options.projection == Projection::kEquirect) {
    throw UsageError(phrase("{}: an equirect picture always shows all round; leave it out",
                            setting::kCameraFov));
  }
  if (options.ortho_height && !is_ortho) {
    throw UsageError(phrase("{}: only an ortho picture has one; leave it out, or set {} to ortho",
                            setting::kOrthoHeight, setting::kProjection));
  }
}

void check_memory(const Camera& camera, const std::string& subject) {
  // The layer, the image, and the file while it is encoded.
  constexpr uint64_t kBytesPerPixel = sizeof(Rgba) + 8;
  const uint64_t needed = kBytesPerPixel * camera.width * camera.height;
  const uint64_t left = available_memory_bytes();
  if (needed <= left) return;
  throw LimitError(code::kOutOfMemory, subject,
                   fmt::format("a picture of {} x {} needs {} of memory, and {} are left",
                               camera.width, camera.height, size_text(needed), size_text(left)),
                   phrase("lower {}", setting::kResolution));
}

}  // namespace

Rgba PictureOptions::background_rgba() const {
  Rgba rgba{};
  std::ranges::transform(background, rgba.begin(),
                         [](double value) { return static_cast<float>(value); });
  return rgba;
}

void check_options(const PictureOptions& options) {
  check_lens(options);
  const Camera camera = placed_camera(options);
  check_pose(camera);
  const std::string size = fmt::format("{}x{}", camera.width, camera.height);
  require_value(std::min(camera.width, camera.height) >= 1 &&
                    std::max(camera.width, camera.height) <= kMostPixelsAcross,
                setting::kResolution, size,
                fmt::format("from 1 to {} pixels each way", kMostPixelsAcross));
  require_value(options.projection != Projection::kEquirect || camera.width == 2 * camera.height,
                setting::kResolution, size + " for an equirect picture",
                "one twice as wide as high, such as 2048x1024");
  require_value(
      std::ranges::all_of(options.background, [](double one) { return one >= 0 && one <= 1; }),
      setting::kBackground, with_commas(options.background), "numbers from 0 to 1");
  require_between(options.aa_filter_size, 0, 1e6, setting::kAaFilterSize,
                  "square pixels from 0 to 1e6, such as 0.1");
}

std::vector<Camera> cameras_for(const PictureOptions& options, std::span<const Splat> splats,
                                size_t count, const std::string& subject) {
  const Camera placed = placed_camera(options);
  check_memory(placed, subject);
  std::vector<Camera> cameras =
      options.places_camera() ? std::vector{placed} : choose_views(splats, placed, count);
  for (Camera& camera : cameras) {
    camera.near = options.camera_near.value_or(camera.near);
    camera.ortho_height = options.ortho_height.value_or(camera.ortho_height);
  }
  return cameras;
}

Image picture_of(const Drawable& scene, const PictureOptions& options, const std::string& subject,
                 const cpu::Kernels& kernels, const ProgressShare& progress) {
  const Camera camera = cameras_for(options, scene.splats, 1, subject).front();
  return over(draw(scene, camera, options, kernels, progress), options.background_rgba());
}

}  // namespace splatkiln::render
