#include "preview/canvas.hpp"

#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

#include <cmath>
#include <codecvt>
#include <locale>

// Embedded in the program, so that a machine without fonts draws the same picture.
asm(".pushsection .rodata\nsplatkiln_font: .incbin \"" FONT_FILE "\"\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const unsigned char splatkiln_font;

namespace splatkiln::preview {

Canvas::Canvas(int width, int height)
    : image_{width, height, 3, std::vector<uint8_t>(size_t{3} * width * height, 255)} {}

void Canvas::blend(int x, int y, const Paint& paint) {
  if (x < 0 || y < 0 || x >= image_.width || y >= image_.height) return;
  const auto share = static_cast<uint32_t>(256 * paint.opacity);
  uint8_t* pixel = &image_.bytes[3 * (size_t{1} * y * image_.width + x)];
  for (int channel = 0; channel < 3; ++channel) {
    const uint32_t value = paint.rgb >> (16 - 8 * channel) & 255;
    pixel[channel] = static_cast<uint8_t>((value * share + pixel[channel] * (256 - share)) >> 8);
  }
}

void Canvas::fill(int left, int top, int width, int height, const Paint& paint) {
  for (int y = top; y < top + height; ++y) {
    for (int x = left; x < left + width; ++x) blend(x, y, paint);
  }
}

void Canvas::paste(int left, int top, const render::Image& image) {
  const uint8_t* pixel = image.bytes.data();
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x, pixel += image.channels) {
      blend(left + x, top + y,
            {uint32_t{pixel[0]} << 16 | uint32_t{pixel[1]} << 8 | pixel[2],
             image.channels == 4 ? pixel[3] / 255.0 : 1});
    }
  }
}

void Canvas::stroke(const Point& from, const Point& to, double radius, const Paint& paint) {
  const Point way{to.x - from.x, to.y - from.y};
  const double squared_length = std::max(way.x * way.x + way.y * way.y, 1e-9);
  const auto pixel = [](double place, int side) {
    return static_cast<int>(clamped<double>(place, 0, side));
  };
  for (int y = pixel(std::min(from.y, to.y) - radius - 1, image_.height);
       y < pixel(std::max(from.y, to.y) + radius + 2, image_.height); ++y) {
    for (int x = pixel(std::min(from.x, to.x) - radius - 1, image_.width);
         x < pixel(std::max(from.x, to.x) + radius + 2, image_.width); ++x) {
      const Point own{x + 0.5 - from.x, y + 0.5 - from.y};
      const double along = clamped((own.x * way.x + own.y * way.y) / squared_length, 0.0, 1.0);
      const Point aside{own.x - along * way.x, own.y - along * way.y};
      const double cover = radius + 0.5 - std::sqrt(aside.x * aside.x + aside.y * aside.y);
      blend(x, y, {paint.rgb, paint.opacity * clamped(cover, 0.0, 1.0)});
    }
  }
}

void Canvas::write(std::string_view text, const Point& at, double size, const Paint& paint,
                   double anchor) {
  stbtt_fontinfo font;
  stbtt_InitFont(&font, &splatkiln_font, 0);
  const float scale = stbtt_ScaleForMappingEmToPixels(&font, static_cast<float>(size));
  const std::u32string letters =
      std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>("?", U"?").from_bytes(
          text.data(), text.data() + text.size());
  const auto advance = [&](char32_t letter) {
    int units = 0;
    stbtt_GetCodepointHMetrics(&font, static_cast<int>(letter), &units, nullptr);
    return static_cast<double>(scale) * units;
  };
  double pen = at.x;
  for (const char32_t letter : letters) pen -= anchor * advance(letter);
  for (const char32_t letter : letters) {
    int width = 0;
    int height = 0;
    int left = 0;
    int top = 0;
    unsigned char* cover = stbtt_GetCodepointBitmapSubpixel(
        &font, scale, scale, static_cast<float>(pen - std::floor(pen)), 0, static_cast<int>(letter),
        &width, &height, &left, &top);
    for (int i = 0; i < width * height && cover != nullptr; ++i) {
      blend(static_cast<int>(std::floor(pen)) + left + i % width,
            static_cast<int>(at.y) + top + i / width, {paint.rgb, paint.opacity * cover[i] / 255});
    }
    stbtt_FreeBitmap(cover, nullptr);
    pen += advance(letter);
  }
}

}  // namespace splatkiln::preview
