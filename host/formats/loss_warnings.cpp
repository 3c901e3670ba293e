#include "formats/loss_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/backdrop.hpp"
#include "analysis/dense_part.hpp"
#include "analysis/round_box.hpp"
#include "core/footprint.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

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

template <class Value>
double typical(std::span<const Splat> samples, const Value& value_of) {
  std::vector<double> values(samples.size());
  std::transform(samples.begin(), samples.end(), values.begin(), value_of);
  return median_of(std::move(values));
}

// Evenly spread numbers below `count`.
std::vector<uint32_t> spread_below(size_t count, size_t most) {
  std::vector<uint32_t> numbers(std::min(count, most));
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = static_cast<uint32_t>(i * count / numbers.size());
  return numbers;
}

double typical_size(SplatView splats) {
  return typical(splats.pick(spread_below(splats.size(), 1023)).span(), size_of);
}

size_t splats_in_chunk(size_t chunk, size_t splats) {
  return std::min(kChunkSplats, splats - chunk * kChunkSplats);
}

// The size of each of these chunks' typical splat.
std::vector<double> typical_sizes(SplatView splats, std::span<const uint32_t> order,
                                  std::span<const size_t> chunks) {
  constexpr size_t kSamples = 31;
  std::vector<uint32_t> rows;
  for (const size_t chunk : chunks) {
    for (const uint32_t place : spread_below(splats_in_chunk(chunk, order.size()), kSamples))
      rows.push_back(order[chunk * kChunkSplats + place]);
  }
  const HostArray<Splat> samples = splats.pick(rows);
  std::vector<double> sizes(chunks.size());
  parallel_pieces(chunks.size(), 256, [&](size_t begin, size_t end) {
    // Only the scene's last chunk can have fewer samples.
    for (size_t i = begin; i < end; ++i)
      sizes[i] = typical(
          samples.span().subspan(i * kSamples, std::min(kSamples, rows.size() - i * kSamples)),
          size_of);
  });
  return sizes;
}

Phrase remedy_for_chunks(SplatView view) {
  HostArray<Splat> storage;
  const std::span<const Splat> splats = view.all_on_host(storage);
  const Box<double> box = rounded_outward(find_dense_part(splats).box);
  const size_t outside = numbers_where(splats.size(), [&](size_t i) {
                           const Double3 centre = world_position(splats[i]);
                           return overlap(box, {centre, centre}).empty();
                         }).size();
  if (outside == 0)
    return "there are no floaters to drop, so write a plain .ply, or each distant part to a file "
           "of its own";
  if (has_backdrop(splats, box))
    return "the distant splats are a sky or scenery, so keep them, and write a SOG, which has no "
           "chunks";
  return phrase("drop the {} distant floaters with {} {}{}", outside, setting::kFilterBox,
                box_text(box), setting::kAfterOutput);
}

double position_step(const ChunkRanges& chunk) {
  const auto width = [&](int axis) {
    return static_cast<double>(chunk.max(axis)) - chunk.min(axis);
  };
  return std::max({width(0) / 2047, width(1) / 1023, width(2) / 2047});
}

}  // namespace

void warn_if_far_from_origin(SplatView splats, const std::string& name, const Warn& warn,
                             bool are_in_world_frame) {
  // A step of this share of a splat's size begins to show.
  constexpr double kVisibleStep = 0.125;
  const HostArray<Splat> samples = splats.pick(spread_below(splats.size(), 255));
  Double3 middle{};
  for (size_t axis = 0; axis < 3; ++axis) {
    middle[axis] = typical(samples.span(), [&](const Splat& splat) {
      return are_in_world_frame ? splat.position[axis] : world_position(splat)[axis];
    });
  }
  const double distance = std::max({std::abs(middle[0]), std::abs(middle[1]), std::abs(middle[2])});
  // Nearer than this, moving the scene would help little.
  if (distance < 1000) return;
  const double step = std::ldexp(1, std::ilogb(distance) - 23);
  const double size = typical_size(splats);
  if (step < kVisibleStep * size) return;
  warn({code::kFarFromOrigin, name,
        fmt::format("the scene lies {:.0f} units from the origin, where floats are {:.2g} apart, "
                    "and its typical splat is {:.2g} in size",
                    distance, step, size),
        phrase("move it to the origin with {} {:.0f},{:.0f},{:.0f}{}", setting::kTranslate,
               0 - std::round(middle[0]), 0 - std::round(middle[1]), 0 - std::round(middle[2]),
               setting::kAfterOutput)});
}

void warn_of_coarse_chunks(SplatView splats, std::span<const uint32_t> order,
                           std::span<const ChunkRanges> chunks, const std::string& name,
                           const Warn& warn) {
  // In splats' sizes. Indoor captures with floaters 200 m out stay below 1.
  constexpr double kCoarse = 3;

  const double scene_size = typical_size(splats);
  std::vector<size_t> wide;
  for (size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    if (position_step(chunks[chunk]) > kCoarse * scene_size) wide.push_back(chunk);
  }
  const std::vector<double> sizes = typical_sizes(splats, order, wide);
  uint64_t moved = 0;
  double worst_step = 0;
  for (size_t i = 0; i < wide.size(); ++i) {
    const double step = position_step(chunks[wide[i]]);
    if (step <= kCoarse * sizes[i]) continue;
    moved += splats_in_chunk(wide[i], order.size());
    worst_step = std::max(worst_step, step);
  }
  if (moved == 0) return;
  warn({code::kCoarseChunks, name,
        fmt::format("{} splats share chunks with distant ones, so their positions lose precision: "
                    "they move in steps of up to {:.2g}, and the typical splat is {:.2g} in size",
                    moved, worst_step, scene_size),
        remedy_for_chunks(splats)});
}

void warn_of_clipped_sh(uint64_t clipped_splats, uint64_t splats, const std::string& name,
                        const Warn& warn) {
  if (clipped_splats == 0 || clipped_splats < splats / 1000) return;
  warn({code::kShClipped, name,
        fmt::format("the spherical harmonics (SH) of {} of {} splats are clipped to the format's "
                    "range of -4 to 4, which changes their colour from some sides",
                    clipped_splats, splats),
        phrase("write a plain .ply to keep them, or drop all SH with {} 0",
               setting::kFilterHarmonics)});
}

void warn_of_lost_mode(const SceneInfo& info, std::string_view format, const std::string& name,
                       const Warn& warn) {
  if (info.mode == RenderMode::kDefault) return;
  warn({code::kRenderModeLost, name,
        fmt::format("{} cannot state the scene's render mode ({}), so viewers will use the default",
                    format, info.mode == RenderMode::kMip ? "mip" : "2dgs"),
        "write a .compressed.ply or a plain .ply to keep it"});
}

void warn_of_opacity_above(float limit, const Scene& scene, const std::string& name,
                           const Warn& warn) {
  const auto count =
      std::ranges::count_if(scene.opacities.span(), [&](float opacity) { return opacity > limit; });
  if (count == 0) return;
  warn({code::kValuesClipped, name,
        fmt::format("the opacities of {} of {} splats exceed {} and are clipped, so those splats "
                    "cover less",
                    count, scene.splats.size(), limit),
        "write a plain .ply to keep them"});
}

}  // namespace splatkiln
