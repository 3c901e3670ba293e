#include "formats/sog/sog_splats.hpp"

#include <bit>

#include "analysis/quantile.hpp"
#include "cpu/thread_machine.hpp"
#include "formats/sog/sog_shape.hpp"

namespace splatkiln {
namespace {

// The finest steps, of f_dc and of a log scale. The first is about one colour level of 255.
constexpr double kColourStep = 0.015;
constexpr double kLogScaleStep = 0.04;
// A position's step is at most this share of a small splat's middle axis, if 16 bits allow.
constexpr double kPositionStep = 0.04;

// A grade stores each value in multiples of so many of the finest steps. At these, a bit more or
// less changes a picture about equally, whichever value gets it.
struct Strides {
  int colour;
  int opacity;  // divides 204, the byte of an opaque splat
  int log_scale;
  int rotation;
};
constexpr std::array<Strides, kSogGrades> kStrides{{{1, 2, 1, 1}, {2, 4, 2, 1}, {4, 12, 4, 3}}};

// Viewers clip colours at an f_dc of about 12.
constexpr float kGreatestColour = 1000;

Float3 colour_of(const Splat& splat) {
  Float3 colour{};
  for (size_t i = 0; i < 3; ++i)
    colour[i] = clamped(splat.f_dc[i], -kGreatestColour, kGreatestColour);
  return colour;
}

constexpr size_t kSampledSplats = 4096;

// For three values of each splat. Its step is `finest`, or up to twice that if the core then holds
// nearly all of them.
template <class ValuesOf>
Codebook codebook_for(std::span<const Splat> splats, double finest, const ValuesOf& values_of) {
  constexpr double kShareInTail = 0.002;
  const Box<float> box = cpu::ThreadMachine().reduce(
      splats.size(),
      [&](size_t row) {
        const Float3 values = values_of(splats[row]);
        return Box<float>{values, values};
      },
      Box<float>(), Enclose());
  std::vector<float> samples;
  const size_t count = std::min(splats.size(), kSampledSplats);
  for (size_t i = 0; i < count; ++i)
    std::ranges::copy(values_of(splats[i * splats.size() / count]), std::back_inserter(samples));
  const double median = quantile(samples, 0.5, std::identity());
  // No core could hold these.
  std::erase_if(samples, [&](double value) {
    return std::abs(value - median) > 2 * finest * Codebook::kCoreSteps;
  });
  const double low = quantile(samples, kShareInTail, std::identity());
  const double high = quantile(samples, 1 - kShareInTail, std::identity());
  const double wanted = clamped((high - low) / Codebook::kCoreSteps, finest, 2 * finest);
  // A round step gives short numbers in the JSON.
  const double step = std::ceil(wanted * 1024) / 1024;
  const double leeway = step * Codebook::kCoreSteps / 4;
  return {step, clamped((low + high) / 2, median - leeway, median + leeway),
          std::ranges::min(box.min), std::ranges::max(box.max)};
}

class SplatQuantizer {
 public:
  SplatQuantizer(const SogSplats& scene, const PositionGrid& grid, int version)
      : log_scales(
            codebook_for(scene.splats, kLogScaleStep,
                         [&](const Splat& one) { return sorted_log_scales(one, scene.are_flat); })),
        colours(codebook_for(scene.splats, kColourStep, colour_of)),
        scene_(scene),
        grid_(grid),
        version_(version),
        small_in_scene_(small_width(scene.splats.size(), kSampledSplats, std::identity())) {}

  // For these neighbours. In a small scene, 16 bits are far finer than its splats. Strides are
  // powers of two, so that the low byte keeps its zeros when it wraps round.
  [[nodiscard]] UInt3 position_strides(std::span<const uint32_t> rows) const {
    constexpr size_t kSamples = 16;
    constexpr double kGreatestStride = 256;
    // Only a part that is much finer than the scene, such as a statue in a hall, gets its own.
    constexpr double kFinerPart = 2;
    const Double3 small_here =
        small_width(rows.size(), kSamples, [&](size_t i) { return rows[i]; });
    UInt3 strides{};
    for (size_t axis = 0; axis < 3; ++axis) {
      const double steps = lesser(small_in_scene_[axis], kFinerPart * small_here[axis]);
      strides[axis] = std::bit_floor(
          static_cast<uint32_t>(clamped(steps * kPositionStep, 1.0, kGreatestStride)));
    }
    return strides;
  }

  void quantize(size_t row, size_t grade, const UInt3& position_strides, size_t place,
                SplatImages& images) const {
    const Splat& splat = scene_.splats[row];
    const Strides& strides = kStrides[grade];
    Pixel low{0, 0, 0, 255};
    Pixel high = low;
    Pixel colour{0, 0, 0, opacity_byte(scene_.opacity(row), strides.opacity)};
    const Float3 f_dc = colour_of(splat);
    for (size_t i = 0; i < 3; ++i) {
      const uint32_t steps =
          lesser(nearest_multiple(grid_.steps(splat.position[i], i), position_strides[i]),
                 PositionGrid::kLastStep);
      low[i] = static_cast<uint8_t>(steps);
      high[i] = static_cast<uint8_t>(steps >> 8);
      colour[i] = colours.byte_of(f_dc[i], strides.colour);
    }
    const Float3 sorted = sorted_log_scales(splat, scene_.are_flat);
    images.low_means.pixels[place] = low;
    images.high_means.pixels[place] = high;
    images.colours.pixels[place] = colour;
    images.scales.pixels[place] = scale_pixel(sorted, strides.log_scale);
    images.rotations.pixels[place] =
        rotation_pixel(rotation_of_sorted_axes(splat, scene_.are_flat), sorted, version_,
                       strides.rotation * (version_ == 2 ? 2 : 1));
  }

  const Codebook log_scales;
  const Codebook colours;

 private:
  static uint32_t nearest_multiple(double value, uint32_t stride) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is not negative
    return static_cast<uint32_t>(value / stride + 0.5) * stride;
  }

  // The lower quartile of some splats' middle axes, in steps of the grid along each axis.
  template <class RowAt>
  [[nodiscard]] Double3 small_width(size_t count, size_t most_samples, const RowAt& row_at) const {
    std::vector<Double3> widths(std::min(count, most_samples));
    for (size_t i = 0; i < widths.size(); ++i) {
      const Splat& splat = scene_.splats[row_at(i * count / widths.size())];
      const double width = portable_exp(sorted_log_scales(splat, scene_.are_flat)[1]);
      for (size_t axis = 0; axis < 3; ++axis)
        widths[i][axis] = width / greater(grid_.step_at(splat.position[axis], axis), 1e-100);
    }
    Double3 small{};
    for (size_t axis = 0; axis < 3; ++axis)
      small[axis] = quantile(widths, 0.25, [&](const Double3& one) { return one[axis]; });
    return small;
  }

  // Both keep 0 and 1 exact. Version 2's bytes are linear, and too coarse already for faint splats.
  [[nodiscard]] uint8_t opacity_byte(double opacity, uint32_t stride) const {
    if (version_ == 2)
      return static_cast<uint8_t>(nearest_multiple(255 * lesser(opacity, 1.0), stride < 4 ? 1 : 3));
    return static_cast<uint8_t>(
        lesser(nearest_multiple(204 * std::sqrt(lesser(opacity, 2.0)), stride),
               opacity > 1 ? 255U : 204U));
  }

  // The shortest axis shows only from the side, so the thinner it is, the coarser it may be:
  // its stride about doubles each time that it halves.
  [[nodiscard]] Pixel scale_pixel(const Float3& sorted, int stride) const {
    const uint8_t middle = log_scales.byte_of(sorted[1], stride);
    const int doublings = static_cast<int>(
        clamped((sorted[1] - sorted[2] - 0.2F) * static_cast<float>(kLog2E), 0.0F, 3.0F));
    return {log_scales.byte_of(sorted[0], stride), middle,
            log_scales.byte_below(middle, sorted[2], stride << doublings), 255};
  }

  const SogSplats& scene_;
  const PositionGrid& grid_;
  int version_;
  Double3 small_in_scene_;
};

}  // namespace

PixelGrid image_for_splats(const SogOrder& order) {
  return {order.width, HostArray<Pixel>(order.width * ceil_div(order.rows.size(), order.width))};
}

void fill_rest(PixelGrid& image, size_t count) {
  std::ranges::fill(image.pixels.span().subspan(count), image.pixels[count - 1]);
}

SplatImages quantize_splats(const SogSplats& scene, const PositionGrid& grid, const SogOrder& order,
                            int version, Progress& progress) {
  const size_t count = scene.splats.size();
  const SplatQuantizer quantizer(scene, grid, version);
  SplatImages images{quantizer.log_scales.values(), quantizer.colours.values(), {}, {}, {}, {}, {}};
  const std::array all{&images.low_means, &images.high_means, &images.rotations, &images.scales,
                       &images.colours};
  for (PixelGrid* image : all) *image = image_for_splats(order);
  constexpr size_t kNeighbours = 512;
  parallel_pieces(count, kNeighbours, [&](size_t begin, size_t end) {
    const UInt3 strides = quantizer.position_strides(order.rows.span().subspan(begin, end - begin));
    for (size_t place = begin; place < end; ++place) {
      const size_t soon = order.rows[std::min(place + 8, end - 1)];
      fetch_early(&scene.splats[soon]);
      if (!scene.opacities.empty()) fetch_early(&scene.opacities[soon]);
      quantizer.quantize(order.rows[place], order.grades[place], strides, place, images);
    }
    progress.advance(static_cast<double>(end - begin) / static_cast<double>(count));
  });
  for (PixelGrid* image : all) fill_rest(*image, count);
  return images;
}

}  // namespace splatkiln
