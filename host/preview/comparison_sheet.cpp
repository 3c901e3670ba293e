#include "preview/comparison_sheet.hpp"

#include <cmath>

#include "core/text.hpp"

namespace splatkiln::preview {
namespace {

constexpr int kSheetGap = 8;
constexpr int kSheetHeading = 44;
constexpr int kSheetCaption = 26;
// Room for the words, however small the views are.
constexpr int kLeastColumnWidth = 400;
constexpr Paint kSheetInk{0x1c2333};
// Differences that matter are a few levels of 255, which would look black.
constexpr float kDifferenceGain = 4;

render::Image difference_of(const render::Layer& a, const render::Layer& b,
                            const render::Rgba& background) {
  render::Layer difference{a.width, a.height, HostArray<render::Rgba>(a.pixels.size())};
  for (size_t i = 0; i < a.pixels.size(); ++i) {
    const render::Rgba first = render::over(a.pixels[i], background);
    const render::Rgba second = render::over(b.pixels[i], background);
    for (size_t channel = 0; channel < 3; ++channel)
      difference.pixels[i][channel] = kDifferenceGain * std::abs(first[channel] - second[channel]);
    difference.pixels[i][3] = 1;
  }
  return render::over(difference, background);
}

}  // namespace

ComparisonSheet::ComparisonSheet(int views, int width, int height)
    : column_width_(std::max(width, kLeastColumnWidth)),
      row_height_(height + kSheetCaption + kSheetGap),
      canvas_(left_of(3), kSheetHeading + views * row_height_) {}

int ComparisonSheet::left_of(int column) const {
  return kSheetGap + column * (column_width_ + kSheetGap);
}

void ComparisonSheet::add_view(const render::Layer& a, const render::Layer& b,
                               const render::Rgba& background, double psnr) {
  const int top = kSheetHeading + rows_++ * row_height_;
  canvas_.paste(left_of(0), top, render::over(a, background));
  canvas_.paste(left_of(1), top, render::over(b, background));
  canvas_.paste(left_of(2), top, difference_of(a, b, background));
  const double baseline = top + a.height + 19;
  canvas_.write(fmt::format("View {}", rows_), {1.0 * left_of(0), baseline}, 16, kSheetInk);
  canvas_.write(fmt::format("{:.2f} dB", psnr), {1.0 * left_of(2), baseline}, 16, kSheetInk);
}

std::string ComparisonSheet::finish(const std::array<std::string, 2>& names, double psnr) {
  const std::array headings{"A: " + on_one_line(names[0]), "B: " + on_one_line(names[1]),
                            fmt::format("Difference × {}. PSNR: {:.2f} dB", kDifferenceGain, psnr)};
  for (int column = 0; column < 3; ++column) {
    // Cuts off a long heading to the left.
    canvas_.fill(left_of(column) - kSheetGap, 0, left_of(3), kSheetHeading, {0xffffff});
    canvas_.write(headings[column], {1.0 * left_of(column), 30}, 20, kSheetInk);
  }
  return canvas_.png();
}

}  // namespace splatkiln::preview
