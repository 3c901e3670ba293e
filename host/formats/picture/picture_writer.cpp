// .png and .webp: one view of the scene. Both are lossless.
#include "formats/format.hpp"
#include "formats/sog/webp_encoder.hpp"

namespace splatkiln {
namespace {

render::Image draw_view(const WriteTask& task) {
  task.progress.begin(Stage::kRender);
  render::Image image =
      render::picture_of(render::Drawable::of(task.scene), task.options.picture, task.file.name(),
                         task.kernels, ProgressShare(task.progress));
  task.progress.begin(Stage::kWrite);
  return image;
}

PixelGrid pixels_of_view(const render::Image& image) {
  const size_t channels = image.channels;
  PixelGrid grid{static_cast<size_t>(image.width), HostArray<Pixel>(image.bytes.size() / channels)};
  for (size_t i = 0; i < grid.pixels.size(); ++i) {
    const uint8_t* const own = &image.bytes[i * channels];
    grid.pixels[i] = {own[0], own[1], own[2], channels == 4 ? own[3] : uint8_t{255}};
  }
  return grid;
}

}  // namespace

Written write_png_view(const WriteTask& task) {
  task.file.write_text(0, render::png_of(draw_view(task)));
  return {};
}

Written write_webp_view(const WriteTask& task) {
  // Level 1 takes four times as long as 0, for a file that is 7% smaller.
  task.file.write_text(0, encode_with_libwebp(pixels_of_view(draw_view(task)),
                                              task.options.sog.webp_effort.value_or(0),
                                              ProgressShare(task.progress)));
  return {};
}

}  // namespace splatkiln
