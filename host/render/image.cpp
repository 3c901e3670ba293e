#include "render/image.hpp"

#include <png.h>

#include <new>
#include <numbers>

#include "core/encodings.hpp"
#include "core/parallel.hpp"

namespace splatkiln::render {
namespace {

// False if libpng runs out of memory.
bool write_png(png_struct* png, png_info* info, const Image& image, std::string& file) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  png_set_write_fn(
      png, &file,
      [](png_struct* writer, png_byte* bytes, size_t count) {
        static_cast<std::string*>(png_get_io_ptr(writer))
            ->append(reinterpret_cast<char*>(bytes), count);
      },
      [](png_struct* /*writer*/) {});
  png_set_IHDR(png, info, image.width, image.height, 8,
               image.channels == 4 ? PNG_COLOR_TYPE_RGB_ALPHA : PNG_COLOR_TYPE_RGB,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // For a view of a room, this takes 0.6 of the time of libpng's own fast setting, and 0.74 of the
  // bytes.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_set_compression_level(png, 1);
  png_write_info(png, info);
  for (size_t row = 0; row < static_cast<size_t>(image.height); ++row)
    png_write_row(png, &image.bytes[row * image.width * image.channels]);
  png_write_end(png, nullptr);
  return true;
}

}  // namespace

Rgba over(const Rgba& pixel, const Rgba& background) {
  const float behind = (1 - pixel[3]) * background[3];
  const float alpha = background[3] == 1 ? 1 : pixel[3] + behind;
  if (alpha == 0) return {};
  Rgba result{0, 0, 0, alpha};
  for (size_t i = 0; i < 3; ++i)
    result[i] = lesser((pixel[i] + behind * background[i]) / alpha, 1.0F);
  return result;
}

Image over(const Layer& layer, const Rgba& background) {
  constexpr size_t kPixelsPerTask = 65536;
  const int channels = background[3] == 1 ? 3 : 4;
  Image image{layer.width, layer.height, channels,
              std::vector<uint8_t>(layer.pixels.size() * channels)};
  parallel_pieces(layer.pixels.size(), kPixelsPerTask, [&](size_t begin, size_t end) {
    uint8_t* byte = &image.bytes[begin * channels];
    for (const Rgba& pixel : layer.pixels.span().subspan(begin, end - begin)) {
      const Rgba values = over(pixel, background);
      for (const float value : std::span(values).first(channels))
        *byte++ = static_cast<uint8_t>(static_cast<int>(value * 510 + 1) / 2);
    }
  });
  return image;
}

double mean_squared_error(const Layer& a, const Layer& b, const Rgba& background) {
  double sum = 0;
  for (size_t i = 0; i < a.pixels.size(); ++i) {
    const Rgba first = over(a.pixels[i], background);
    const Rgba second = over(b.pixels[i], background);
    for (size_t channel = 0; channel < 3; ++channel) {
      const double error = first[channel] * first[3] - second[channel] * second[3];
      sum += error * error;
    }
  }
  return sum / static_cast<double>(3 * a.pixels.size());
}

double psnr_of(double mean_squared_error) {
  return lesser(-10 * log_of(mean_squared_error) / std::numbers::ln10, kGreatestPsnr);
}

std::string png_of(const Image& image) {
  // Room for the worst case, since the callback cannot throw through libpng.
  std::string file;
  file.reserve(image.bytes.size() + image.bytes.size() / 64 + 2 * image.height + 1024);
  png_struct* png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_info* info = png_create_info_struct(png);
  const bool is_written = info != nullptr && write_png(png, info, image, file);
  png_destroy_write_struct(&png, &info);
  if (!is_written) throw std::bad_alloc();
  return file;
}

}  // namespace splatkiln::render
