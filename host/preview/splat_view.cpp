#include "preview/splat_view.hpp"

#include "core/footprint.hpp"
#include "core/parts.hpp"
#include "cpu/radix_sort.hpp"

namespace splatkiln::preview {
namespace {

constexpr size_t kSplatsPerTask = 16384;
constexpr int kRowsPerTask = 16;
constexpr int kDepthBits = 10;
// In pixels. Larger splats are haze, and would cost more than all the rest.
constexpr double kLargestSigma = 40;
// The variance that keeps a small splat from falling between pixels.
constexpr double kBlur = 0.2;
constexpr float kCovered = 0.98F;
constexpr float kReach = 2.5;

struct Sprite {
  float x;
  float y;
  Float3 falloff;  // of xx, xy and yy; their sum is 1 at the rim
  float opacity;
  std::array<uint8_t, 3> colour;
  uint16_t depth;
  int16_t half_width;
  int16_t half_height;
};

std::optional<Sprite> project(const Splat& splat, const View& view, const DepthAt& depth_at) {
  const Double3 centre = world_position(splat);
  const Point at = view.pixel_of(centre);
  if (!(at.x >= 0 && at.x < view.width() && at.y >= 0 && at.y < view.height())) return std::nullopt;
  const double depth = depth_at(centre, static_cast<int>(at.x), static_cast<int>(at.y));
  if (!(depth >= 0 && depth < 1)) return std::nullopt;
  const WorldGaussian gaussian = world_gaussian(splat);
  Double3 spread{kBlur, 0, kBlur};
  for (int i = 0; i < 3; ++i) {
    const double sigma = gaussian.sigma[i] * view.scale;
    if (sigma > kLargestSigma) return std::nullopt;
    const double x = gaussian.axes[i][view.across] * sigma;
    const double y = gaussian.axes[i][view.vertical] * (view.vertical == 1 ? -sigma : sigma);
    spread = {spread[0] + x * x, spread[1] + x * y, spread[2] + y * y};
  }
  const double by = 1 / ((spread[0] * spread[2] - spread[1] * spread[1]) * kReach * kReach);
  Sprite sprite{static_cast<float>(at.x),
                static_cast<float>(at.y),
                {static_cast<float>(spread[2] * by), static_cast<float>(-2 * spread[1] * by),
                 static_cast<float>(spread[0] * by)},
                static_cast<float>(1 / (1 + portable_exp(-splat.opacity_logit))),
                {},
                static_cast<uint16_t>(depth * (1 << kDepthBits)),
                static_cast<int16_t>(std::rint(kReach * std::sqrt(spread[0]))),
                static_cast<int16_t>(std::rint(kReach * std::sqrt(spread[2])))};
  for (int i = 0; i < 3; ++i)
    sprite.colour[i] = static_cast<uint8_t>(255 * clamped(0.5 + kShC0 * splat.f_dc[i], 0.0, 1.0));
  return sprite;
}

// Rows of a panel, filled from front to back.
class Band {
 public:
  Band(int width, int top, int bottom)
      : width_(width), top_(top), bottom_(bottom), pixels_(size_t{1} * width * (bottom - top)) {}

  void add(const Sprite& sprite) {
    const auto column = static_cast<int>(sprite.x);
    const auto row = static_cast<int>(sprite.y);
    // Early exit: most splats are tiny, and hidden behind pixels that are already opaque.
    if (std::max(sprite.half_width, sprite.half_height) <= 2 &&
        pixels_[size_t{1} * (clamped(row, top_, bottom_ - 1) - top_) * width_ +
                std::min(column, width_ - 1)]
                .cover > kCovered) {
      return;
    }
    for (int y = std::max(top_, row - sprite.half_height);
         y < std::min(bottom_, row + sprite.half_height + 1); ++y) {
      const float down = static_cast<float>(y) + 0.5F - sprite.y;
      for (int x = std::max(0, column - sprite.half_width);
           x < std::min(width_, column + sprite.half_width + 1); ++x) {
        Pixel& pixel = pixels_[size_t{1} * (y - top_) * width_ + x];
        if (pixel.cover > kCovered) continue;
        const float right = static_cast<float>(x) + 0.5F - sprite.x;
        // `inside` cubed approximates the Gaussian's falloff.
        const float inside =
            std::max(0.0F, 1 - (sprite.falloff[0] * right + sprite.falloff[1] * down) * right -
                               sprite.falloff[2] * down * down);
        const float share = (1 - pixel.cover) * sprite.opacity * inside * inside * inside;
        for (int i = 0; i < 3; ++i) pixel.colour[i] += share * static_cast<float>(sprite.colour[i]);
        pixel.cover += share;
      }
    }
  }

  void draw(Canvas& canvas, const View& view) const {
    for (int i = 0; i < std::ssize(pixels_); ++i) {
      const Pixel& pixel = pixels_[i];
      if (pixel.cover < 0.004F) continue;
      uint32_t rgb = 0;
      for (const float sum : pixel.colour)
        rgb = rgb << 8 | static_cast<uint32_t>(std::min(255.0F, sum / pixel.cover));
      canvas.blend(view.left + i % width_, view.top + top_ + i / width_,
                   {rgb, std::min(1.0F, pixel.cover)});
    }
  }

 private:
  struct Pixel {
    Float3 colour{};
    float cover = 0;
  };

  int width_;
  int top_;
  int bottom_;
  std::vector<Pixel> pixels_;
};

}  // namespace

void draw_splats(Canvas& canvas, const View& view, std::span<const Splat> splats,
                 const DepthAt& depth_at, const ProgressShare& progress) {
  const size_t bands = ceil_div(view.height(), kRowsPerTask);
  const size_t pieces = ceil_div(splats.size(), kSplatsPerTask);
  std::vector<Part<Sprite>> parts(bands * pieces);
  parallel_pieces(splats.size(), kSplatsPerTask, [&](size_t begin, size_t end) {
    for (const Splat& splat : splats.subspan(begin, end - begin)) {
      const std::optional<Sprite> sprite = project(splat, view, depth_at);
      if (!sprite) continue;
      const auto row = static_cast<int>(sprite->y);
      const int last = std::min(view.height() - 1, row + sprite->half_height) / kRowsPerTask;
      for (int band = std::max(0, row - sprite->half_height) / kRowsPerTask; band <= last; ++band)
        parts[begin / kSplatsPerTask * bands + band].values.push_back(*sprite);
    }
    progress.advance(1, pieces + bands);
  });
  parallel_for(bands, [&](size_t index) {
    std::vector<Sprite> sprites;
    for (size_t piece = 0; piece < pieces; ++piece) {
      const std::vector<Sprite> own = std::move(parts[piece * bands + index].values);
      sprites.insert(sprites.end(), own.begin(), own.end());
    }
    std::vector<Sprite> spare(sprites.size());
    const int top = static_cast<int>(index) * kRowsPerTask;
    Band band(view.width(), top, std::min(top + kRowsPerTask, view.height()));
    for (const Sprite& sprite : cpu::radix_sort(std::span(sprites), std::span(spare), kDepthBits,
                                                [](const Sprite& one) { return one.depth; }))
      band.add(sprite);
    band.draw(canvas, view);
    progress.advance(1, pieces + bands);
  });
}

}  // namespace splatkiln::preview
