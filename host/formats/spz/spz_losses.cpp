#include "formats/spz/spz_losses.hpp"

#include "analysis/dense_part.hpp"
#include "analysis/round_box.hpp"
#include "analysis/splat_differences.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "formats/loss_warnings.hpp"

namespace splatkiln::spz {
namespace {

// A little inside the format's range, so that rounding cannot undo a remedy.
constexpr double kSafeReach = 2040;
constexpr Box<double> kSafeBox{{-kSafeReach, -kSafeReach, -kSafeReach},
                               {kSafeReach, kSafeReach, kSafeReach}};

Phrase translation_to_origin(const Box<double>& box) {
  const auto shift = [&](size_t axis) {
    return 0 - std::round((box.min[axis] + box.max[axis]) / 2);
  };
  return phrase("{} {:.0f},{:.0f},{:.0f}", setting::kTranslate, shift(0), shift(1), shift(2));
}

// The largest of 0.5, 0.2, 0.1, 0.05 and so on that brings the box into range.
double shrinking_factor(const Box<double>& box) {
  const double reach = std::max(std::ranges::max(box.max), -std::ranges::min(box.min));
  for (int exponent = -1;; --exponent) {
    for (const double digit : {5, 2, 1}) {
      if (decimal(digit, exponent) * reach <= kSafeReach) return decimal(digit, exponent);
    }
  }
}

Phrase remedy_for_positions(std::span<const Splat> splats) {
  const Box<double> all = centre_bounds(splats);
  if (widest_side(all) <= 2 * kSafeReach) {
    return phrase("move the scene to the origin with {}{}", translation_to_origin(all),
                  setting::kAfterOutput);
  }
  const Phrase shrink = phrase("shrink the scene with {} {}{}", setting::kScale,
                               shrinking_factor(all), setting::kAfterOutput);
  const Box<double> dense = find_dense_part(splats).box;
  if (widest_side(dense) > 2 * kSafeReach) return shrink + ", or write a .compressed.ply";
  const Phrase crop =
      phrase("drop the distant splats with {} {}", setting::kFilterBox, box_text(kSafeBox));
  if (contains(kSafeBox, dense)) return crop + " or " + shrink;
  return phrase("move the scene to the origin with {} and then {}{}", translation_to_origin(dense),
                crop, setting::kAfterOutput);
}

}  // namespace

void check_positions(const Scene& scene, const Misfits& misfits, const std::string& name) {
  if (misfits.position == 0) return;
  throw Error(code::kTooLarge, name,
              fmt::format("{} of {} splats have a coordinate outside -2048 to 2048, which SPZ "
                          "cannot hold",
                          misfits.position, scene.splats.size()),
              remedy_for_positions(scene.splats.span()));
}

void warn_of_losses(const Scene& scene, const Misfits& misfits, const std::string& name,
                    const Warn& warn) {
  const size_t count = scene.splats.size();
  // Most captures have a few splats beyond each range.
  const auto are_many = [&](uint64_t splats) { return splats * 100 >= count; };
  if (scene.info.mode == RenderMode::k2dgs) warn_of_lost_mode(scene.info, "SPZ", name, warn);
  warn_of_opacity_above(1, scene, name, warn);
  if (misfits.too_small > count / 2) {
    warn({code::kCoarsePositions, name,
          fmt::format("{} of {} splats are smaller than 1/4096, the step between positions in SPZ",
                      misfits.too_small, count),
          phrase("enlarge the scene with {}, or write a .compressed.ply", setting::kScale)});
  }
  if (are_many(misfits.too_large)) {
    warn({code::kValuesClipped, name,
          fmt::format("the sizes of {} of {} splats are clipped to 379, the most that SPZ holds",
                      misfits.too_large, count),
          phrase("shrink the scene with {}, or write a .compressed.ply", setting::kScale)});
  }
  if (are_many(misfits.colour)) {
    warn({code::kValuesClipped, name,
          fmt::format("the colours of {} of {} splats are clipped to 1.44 times white, the "
                      "brightest that SPZ holds",
                      misfits.colour, count),
          "write a .compressed.ply to keep them"});
  }
  if (are_many(misfits.harmonics)) {
    warn({code::kShClipped, name,
          fmt::format("the spherical harmonics (SH) of {} of {} splats are clipped to the format's "
                      "range of -1 to 1, which changes their colour from some sides",
                      misfits.harmonics, count),
          phrase("write a plain .ply to keep them, or drop all SH with {} 0",
                 setting::kFilterHarmonics)});
  }
}

SplatErrors measure_errors(const Scene& scene, const Arrays& arrays) {
  const size_t count = scene.splats.size();
  const size_t width = sh_per_splat(scene.info.sh_degree);
  const ByteTable logits = OpacityBytes().logit;
  SplatDifferences differences(count);
  HostArray<float> sh_errors(width > 0 ? count : 0);
  parallel_pieces(count, 4096, [&](size_t begin, size_t end) {
    std::vector<float> harmonics(width);
    for (size_t row = begin; row < end; ++row) {
      Splat stored{};
      arrays.decode(row, stored, harmonics);
      stored.opacity_logit = logits[*arrays.row(kAlphas, row)];
      differences.set(row, scene.splats[row], exact_position(scene, row), stored,
                      position_of(stored));
      double squares = 0;
      for (size_t k = 0; k < width; ++k) {
        const double difference = double{scene.sh_floats[row * width + k]} - harmonics[k];
        squares += difference * difference;
      }
      if (width > 0) sh_errors[row] = error_as_float(std::sqrt(squares));
    }
  });
  return std::move(differences).summarize(std::move(sh_errors));
}

}  // namespace splatkiln::spz
