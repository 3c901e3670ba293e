#pragma once

#include <string>
#include <string_view>

#include "render/image.hpp"

namespace splatkiln::preview {

struct Paint {
  uint32_t rgb;  // 0xRRGGBB
  double opacity = 1;
};

struct Point {
  double x;
  double y;
};

// A white picture. Whatever falls outside it is left out.
class Canvas {
 public:
  Canvas(int width, int height);

  void blend(int x, int y, const Paint& paint);
  void fill(int left, int top, int width, int height, const Paint& paint);
  void paste(int left, int top, const render::Image& image);
  // With round ends, so it also draws dots and capsules.
  void stroke(const Point& from, const Point& to, double radius, const Paint& paint);
  // On the baseline at `at`. An `anchor` of 0 starts there, 0.5 is centred and 1 ends there.
  void write(std::string_view text, const Point& at, double size, const Paint& paint,
             double anchor = 0);

  [[nodiscard]] std::string png() const { return render::png_of(image_); }

 private:
  render::Image image_;
};

}  // namespace splatkiln::preview
