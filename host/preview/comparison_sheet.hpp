// A picture of how two scenes differ: a row for each view, with A, B and their difference.
#pragma once

#include "preview/canvas.hpp"

namespace splatkiln::preview {

class ComparisonSheet {
 public:
  // Each of the views has this width and height.
  ComparisonSheet(int views, int width, int height);

  void add_view(const render::Layer& a, const render::Layer& b, const render::Rgba& background,
                double psnr);
  // Adds the headings, and returns a PNG file's bytes.
  std::string finish(const std::array<std::string, 2>& names, double psnr);

 private:
  [[nodiscard]] int left_of(int column) const;

  int column_width_;
  int row_height_;
  int rows_ = 0;
  Canvas canvas_;
};

}  // namespace splatkiln::preview
