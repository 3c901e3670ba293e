// .png and .webp: one view of the scene. Both are lossless.
#include <webp/encode.h>

#include <memory>

#include "formats/format.hpp"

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

std::string webp_of_view(const render::Image& image) {
  WebPConfig config;
  WebPPicture picture;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0) throw std::bad_alloc();
  // The next level takes four times as long, for a file that is 7% smaller.
  WebPConfigLosslessPreset(&config, 0);
  config.exact = 1;
  picture.use_argb = 1;
  picture.width = image.width;
  picture.height = image.height;
  WebPMemoryWriter writer;
  WebPMemoryWriterInit(&writer);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> pixels(&picture, WebPPictureFree);
  const std::unique_ptr<WebPMemoryWriter, decltype(&WebPMemoryWriterClear)> file(
      &writer, WebPMemoryWriterClear);
  const auto import = image.channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB;
  // The size was checked, so only memory can be lacking.
  if (import(&picture, image.bytes.data(), image.width * image.channels) == 0 ||
      WebPEncode(&config, &picture) == 0)
    throw std::bad_alloc();
  return {reinterpret_cast<const char*>(writer.mem), writer.size};
}

}  // namespace

Written write_png_view(const WriteTask& task) {
  task.file.write_text(0, render::png_of(draw_view(task)));
  return {};
}

Written write_webp_view(const WriteTask& task) {
  task.file.write_text(0, webp_of_view(draw_view(task)));
  return {};
}

}  // namespace splatkiln
