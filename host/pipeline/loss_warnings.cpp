#include "pipeline/loss_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/dense_part.hpp"
#include "core/footprint.hpp"
#include "core/parallel.hpp"
#include "pipeline/voxel_advice.hpp"

namespace splatkiln {
namespace {

double size_of(const Splat& splat) {
  return portable_exp(*std::max_element(splat.log_scale.begin(), splat.log_scale.end()));
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Of evenly spread splats. `splat_at` takes a number below `count`.
template <class SplatAt, class Value>
double typical(size_t count, size_t samples, const SplatAt& splat_at, const Value& value_of) {
  std::vector<double> values(std::min(count, samples));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = value_of(splat_at(i * count / values.size()));
  return median_of(std::move(values));
}

double typical_size(std::span<const Splat> splats) {
  return typical(
      splats.size(), 1023, [&](size_t i) { return splats[i]; }, size_of);
}

std::string cure_for_chunks(std::span<const Splat> splats) {
  const Box<double> box = rounded_outward(find_dense_part(splats).box);
  const size_t outside = numbers_where(splats.size(), [&](size_t i) {
                           const Double3 centre = world_position(splats[i]);
                           return overlap(box, {centre, centre}).empty();
                         }).size();
  if (outside == 0)
    return "there are no floaters to drop, so write a plain .ply, or each distant part to a file "
           "of its own";
  return fmt::format("drop the {} distant floaters with -B {} after the output's name", outside,
                     box_text(box));
}

double position_step(const ChunkRanges& chunk) {
  const auto width = [&](int axis) {
    return static_cast<double>(chunk.max(axis)) - chunk.min(axis);
  };
  return std::max({width(0) / 2047, width(1) / 1023, width(2) / 2047});
}

}  // namespace

std::optional<std::string> loss_to_floats(std::span<const Splat> splats) {
  // A step of this share of a splat's size begins to show.
  constexpr double kVisibleStep = 0.125;
  Double3 middle{};
  for (size_t axis = 0; axis < 3; ++axis) {
    middle[axis] = typical(
        splats.size(), 255, [&](size_t i) { return splats[i]; },
        [axis](const Splat& splat) { return world_position(splat)[axis]; });
  }
  const double distance = std::max({std::abs(middle[0]), std::abs(middle[1]), std::abs(middle[2])});
  // Nearer than this, moving the scene would cure little.
  if (distance < 1000) return std::nullopt;
  const double step = std::ldexp(1, std::ilogb(distance) - 23);
  const double size = typical_size(splats);
  if (step < kVisibleStep * size) return std::nullopt;
  return fmt::format(
      "the scene lies {:.0f} units from the origin, where floats are {:.2g} apart, and its typical "
      "splat is {:.2g} in size; "
      "move it to the origin with -t {:.0f},{:.0f},{:.0f} after the output's name",
      distance, step, size, 0 - std::round(middle[0]), 0 - std::round(middle[1]),
      0 - std::round(middle[2]));
}

std::optional<std::string> loss_to_chunks(std::span<const Splat> splats,
                                          std::span<const uint32_t> order,
                                          std::span<const ChunkRanges> chunks) {
  // In splats' sizes. Indoor captures with floaters 200 m out stay below 1.
  constexpr double kCoarse = 3;

  const double scene_size = typical_size(splats);
  std::vector<uint8_t> is_coarse(chunks.size());
  parallel_pieces(chunks.size(), 1024, [&](size_t begin, size_t end) {
    for (size_t chunk = begin; chunk < end; ++chunk) {
      const double step = position_step(chunks[chunk]);
      if (step <= kCoarse * scene_size) continue;
      const std::span own = order.subspan(chunk * kChunkSplats);
      const double size = typical(
          std::min(own.size(), kChunkSplats), 31, [&](size_t i) { return splats[own[i]]; },
          size_of);
      is_coarse[chunk] = step > kCoarse * size ? 1 : 0;
    }
  });
  uint64_t moved = 0;
  double worst_step = 0;
  for (size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    if (is_coarse[chunk] == 0) continue;
    moved += std::min(kChunkSplats, order.size() - chunk * kChunkSplats);
    worst_step = std::max(worst_step, position_step(chunks[chunk]));
  }
  if (moved == 0) return std::nullopt;
  return fmt::format(
      "{} splats share chunks with distant ones, so their positions lose precision: they move in "
      "steps of up to {:.2g}, and the typical splat is {:.2g} in size; {}",
      moved, worst_step, scene_size, cure_for_chunks(splats));
}

std::optional<std::string> loss_to_clipping(uint64_t clipped_splats, uint64_t splats) {
  if (clipped_splats == 0 || clipped_splats < splats / 1000) return std::nullopt;
  return fmt::format(
      "the spherical harmonics (SH) of {} of {} splats are clipped to the format's range of -4 to "
      "4, which changes their colour from some sides; write a plain .ply to keep them, or drop all "
      "SH with -H 0",
      clipped_splats, splats);
}

}  // namespace splatkiln
