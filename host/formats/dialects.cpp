// docs/formats.md lists the rows of the table at the end.
#include "formats/dialects.hpp"

#include <webp/decode.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "formats/byte_values.hpp"
#include "formats/ply/ply_names.hpp"

namespace splatkiln {
namespace {

// Fewer splats can have any pattern, by chance or because they were placed by hand.
constexpr size_t kLeastSample = 32;

std::string_view without_prefixes(std::string_view name) {
  for (const std::string_view prefix : {"scalar_", "scal_"}) {
    while (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name;
}

template <class Test>
bool any_column(const Clues& clues, const Test& test) {
  return clues.ply_columns != nullptr && std::ranges::any_of(clues.ply_columns->properties, test);
}

bool has_column(const Clues& clues, std::initializer_list<std::string_view> names) {
  return any_column(clues, [&](const PlyProperty& column) {
    return std::ranges::count(names, without_prefixes(column.name)) > 0;
  });
}

// Calls `change` on each column, and tells whether it changed any.
template <class Change>
bool change_columns(const Clues& clues, const Change& change) {
  bool has_changed = false;
  if (clues.ply_columns == nullptr) return false;
  for (PlyProperty& column : clues.ply_columns->properties) has_changed |= change(column);
  return has_changed;
}

bool strip_prefixes(const Clues& clues) {
  return change_columns(clues, [&](PlyProperty& column) {
    const std::string_view name = without_prefixes(column.name);
    const bool is_ours = !name.empty() && (!is_extra_name(name) || name == kFilter3dColumn);
    if (!is_ours || clues.ply_columns->find(name) != nullptr) return false;
    column.name = std::string(name);
    return true;
  });
}

bool is_16_bit(const PlyProperty& column) { return size_of(column.type) == 2; }

// Whole numbers make no sense as a log scale, a rotation or an SH coefficient.
bool needs_fractions(const PlyProperty& column) {
  return !is_extra_name(column.name) &&
         std::ranges::any_of(std::array{"scale_", "rot_", "f_dc_", "f_rest_"},
                             [&](const char* prefix) { return column.name.starts_with(prefix); });
}

bool mark_half_floats(const Clues& clues) {
  const auto is_telling = [](const PlyProperty& column) {
    return is_16_bit(column) && needs_fractions(column);
  };
  if (!any_column(clues, is_telling)) return false;
  return change_columns(clues, [](PlyProperty& column) {
    if (!is_16_bit(column) || (is_extra_name(column.name) && column.name != kFilter3dColumn))
      return false;
    column.meaning = PlyMeaning::kHalf;
    return true;
  });
}

bool mark_byte_opacity(const Clues& clues) {
  const bool has_opacity = has_column(clues, {"opacity", kLinearOpacityName});
  return change_columns(clues, [&](PlyProperty& column) {
    const bool is_opacity = has_opacity
                                ? column.name == "opacity" || column.name == kLinearOpacityName
                                : column.name == "alpha" && has_column(clues, {"scale_0"});
    if (!is_opacity || column.type != PlyType::kUint8) return false;
    if (!has_opacity) column.name = "opacity";
    column.meaning = PlyMeaning::kByteFraction;
    return true;
  });
}

bool is_quantized(const PlyProperty& column) {
  if (column.meaning != PlyMeaning::kNumber) return false;
  if (column.name == "opacity") return size_of(column.type) <= 2;
  // A rotation may have any length, so signed bytes hold one rightly.
  if (column.name.starts_with("rot_") && column.type == PlyType::kInt8) return false;
  return needs_fractions(column) && size_of(column.type) == 1;
}

bool is_whole_position(const PlyProperty& column) {
  return column.name == "x" && is_16_bit(column) && column.meaning == PlyMeaning::kNumber;
}

// A fifth of all 16-bit words, read as half floats, are NaN or beyond 1,000.
bool has_wild_halves(const Clues& clues) {
  const auto wild = std::ranges::count_if(clues.ply_halves, [](double value) {
    return !(std::abs(value) < 1000 || std::isinf(value));
  });
  return wild > 1 && 20 * wild > std::ssize(clues.ply_halves);
}

float median_of(std::vector<float> values) {
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

// A scene in small units has no negative log scale either, but its splats are then well above one
// unit, and small beside the scene.
bool has_activated_scales(const Clues& clues) {
  std::vector<float> sizes;
  std::vector<float> distances;
  for (const Splat& splat : clues.ply_sample) {
    const Float3& place = splat.position;
    if (splat.log_scale[0] < 0 || splat.log_scale[1] < 0) return false;
    if (!std::isfinite(splat.log_scale[0] + place[0] + place[1] + place[2])) continue;
    sizes.push_back(splat.log_scale[0]);
    const Float3& first = clues.ply_sample[0].position;
    distances.push_back(
        std::fmax(0.0F, std::hypot(place[0] - first[0], place[1] - first[1], place[2] - first[2])));
  }
  if (sizes.size() < kLeastSample) return false;
  const float size = median_of(sizes);
  return size > 0 && (size < 0.5F || portable_exp(size) > median_of(distances) / 4);
}

// Whether the opacities differ, and all pass a test.
template <class Test>
bool all_opacities(const Clues& clues, const Test& test) {
  const auto sample = clues.ply_sample;
  const auto differs = [&](float value) { return value != sample[0].opacity_logit; };
  return sample.size() >= kLeastSample &&
         std::ranges::any_of(sample, differs, &Splat::opacity_logit) &&
         std::ranges::all_of(
             sample, [&](float value) { return std::isnan(value) || test(value); },
             &Splat::opacity_logit);
}

// As logits, those from 0 to 1 would all be 50% to 73% opaque.
bool has_activated_opacities(const Clues& clues) {
  const auto is_fraction = [](float value) { return value >= 0 && value <= 1; };
  const auto is_byte = [](float value) {
    return value >= 0 && value <= 255 && value == std::floor(value);
  };
  return all_opacities(clues, is_fraction) || all_opacities(clues, is_byte);
}

// Version 0.1 or later, and a header that is mostly zeros.
bool starts_as_ksplat(const Clues& clues) {
  const std::string_view start = clues.dot_splat_start;
  return start.size() >= 4096 && start[0] == 0 && start[1] != 0 && start[2] == 0 && start[3] == 0 &&
         start.find_first_not_of('\0', 64) >= 4096;
}

// The share of a .splat's first rows that pass a test.
template <class Test>
double share_of_rows(const Clues& clues, const Test& test) {
  const size_t rows = clues.dot_splat_start.size() / 32;
  if (rows < kLeastSample || starts_as_ksplat(clues)) return 0;
  double passing = 0;
  for (size_t row = 0; row < rows; ++row) passing += test(&clues.dot_splat_start[32 * row]) ? 1 : 0;
  return passing / static_cast<double>(rows);
}

bool has_negative_size(const char* row) {
  return std::ranges::any_of(load_value<Float3>(row, 1), [](float size) { return size < 0; });
}

bool has_no_unit_rotation(const char* row) {
  double squares = 0;
  for (const uint8_t byte : load_value<std::array<uint8_t, 4>>(row, 7))
    squares += (byte - 128) * (byte - 128) / (128.0 * 128);
  return std::abs(squares - 1) > 0.2;
}

bool has_log_scales(const Clues& clues) {
  const auto negative =
      std::ranges::count_if(clues.gltf_scales, [](double one) { return one < 0; });
  return 10 * negative > std::ssize(clues.gltf_scales);
}

bool is_lossy_image(const Clues& clues) {
  constexpr int kLossy = 1;
  const std::string_view file = clues.sog_image;
  WebPBitstreamFeatures features{};
  return file.starts_with("\xff\xd8\xff") ||
         (!file.empty() &&
          WebPGetFeatures(reinterpret_cast<const uint8_t*>(file.data()), file.size(), &features) ==
              VP8_STATUS_OK &&
          features.format == kLossy);
}

enum class Verdict { kRead, kWarn, kRefuse };

struct DialectRow {
  Verdict verdict;
  bool (*matches)(const Clues&);
  Dialect dialect = Dialect::kOther;
  const char* cause = "";
  const char* remedy = "";
};

// In order: a row sees the columns as the rows before it have left them.
constexpr auto kDialects = std::to_array<DialectRow>({
    // CloudCompare and 3dgsconverter.
    {Verdict::kRead, strip_prefixes},
    {Verdict::kRead, mark_half_floats},
    {Verdict::kRead, mark_byte_opacity},
    // Mip-Splatting.
    {Verdict::kRead, [](const Clues& clues) { return has_column(clues, {kFilter3dColumn}); },
     Dialect::kFilter3d},
    {Verdict::kRefuse,
     [](const Clues& clues) {
       return has_column(clues, {"f_anchor_feat_0", "f_offset_0"});
     },
     Dialect::kOther,
     "this holds the anchors of Scaffold-GS or Octree-GS, from which a neural network makes splats "
     "for each view",
     "export plain splats from the trainer, or train the scene with plain 3DGS"},
    {Verdict::kWarn,
     [](const Clues& clues) {
       return has_column(clues, {"trbf_center", "trbf_scale", "motion_0", "omega_0", "scale_t",
                                 "t_scale", "rot_r_0"}) ||
              (has_column(clues, {"t", "time"}) && has_column(clues, {"vx", "duration"}));
     },
     Dialect::kOther,
     "this seems to be a 4D (spacetime) scene, so the output shows all its moments at once, and "
     "its colours may be wrong",
     "export one moment from the trainer as a plain splat PLY"},
    {Verdict::kRefuse, [](const Clues& clues) { return any_column(clues, is_quantized); },
     Dialect::kOther,
     "its opacity, scale, rotation or colour is stored as whole numbers, and the file doesn't say "
     "what range they stand for, or whether they are half floats",
     "export the scene with float columns"},
    {Verdict::kWarn, [](const Clues& clues) { return any_column(clues, is_whole_position); },
     Dialect::kOther,
     "its positions are 16-bit integers and were read as such, though they may be half floats or "
     "quantized",
     "export the scene with float positions"},
    {Verdict::kRefuse, has_wild_halves, Dialect::kOther,
     "its 16-bit columns hold no half floats, and the file doesn't say what range they stand for",
     "export the scene with float columns"},
    {Verdict::kWarn, has_activated_scales, Dialect::kOther,
     "its scales seem to be saved already activated, as lengths, where a PLY holds logarithms, so "
     "the splats come out far too large",
     "save log(scale) in their place"},
    {Verdict::kWarn, has_activated_opacities, Dialect::kOther,
     "its opacities seem to be saved already activated, from 0 to 1 or to 255, where a PLY holds "
     "logits, so no splat comes out under 50% opaque",
     "save logits, or for values from 0 to 1 rename the column to opacity_linear in the header"},

    {Verdict::kRead, starts_as_ksplat, Dialect::kKsplat},
    {Verdict::kRefuse,
     [](const Clues& clues) { return share_of_rows(clues, has_negative_size) > 0.1; },
     Dialect::kOther,
     "this is not a .splat file with the usual rows of 32 bytes, but another layout: many of its "
     "sizes would be negative",
     "export the scene as a PLY from the program that wrote it"},
    {Verdict::kWarn,
     [](const Clues& clues) { return share_of_rows(clues, has_no_unit_rotation) > 0.25; },
     Dialect::kOther,
     "this may be another layout than the usual .splat: many of its rotations are not of length 1",
     "if the result looks wrong, export the scene as a PLY from the program that wrote it"},

    {Verdict::kRead, [](const Clues& clues) { return (clues.spz_flags & 0x80) != 0; },
     Dialect::kSparkTree},
    {Verdict::kRead, [](const Clues& clues) { return (clues.spz_flags & 0x02) != 0; },
     Dialect::kSpzExtensions},
    {Verdict::kWarn, [](const Clues& clues) { return (clues.spz_flags & 0x7c) != 0; },
     Dialect::kOther, "it has flags that splatkiln doesn't know, and they were ignored",
     "if the result looks wrong, export the scene as a plain SPZ or PLY"},

    {Verdict::kWarn,
     [](const Clues& clues) { return clues.gltf_colour_space == "lin_rec709_display"; },
     Dialect::kLinearColours,
     "its colours are linear and were converted to sRGB, so where splats blend they look a little "
     "different",
     "export the scene in sRGB for exact colours"},
    {Verdict::kWarn, has_log_scales, Dialect::kLogScales,
     "many of its scales are negative, so all were read as logarithms, as in a draft of "
     "KHR_gaussian_splatting",
     "if the splats' sizes look wrong, export the scene again with a newer writer"},

    {Verdict::kRefuse, is_lossy_image, Dialect::kOther,
     "this image is lossy, which scrambles the numbers that a SOG keeps in its pixels",
     "get the scene's original images, and keep image optimizers away from them"},
    {Verdict::kRefuse, [](const Clues& clues) { return clues.sog_image.starts_with("\x89PNG"); },
     Dialect::kOther, "this is a PNG image, and a SOG's images are lossless WebP",
     "convert each PNG with cwebp -lossless -exact, and put the new names in meta.json"},
});

}  // namespace

Recognized recognize(const Clues& clues, const std::string& name,
                     std::vector<Diagnostic>& warnings) {
  Recognized recognized;
  for (const DialectRow& row : kDialects) {
    if (!row.matches(clues)) continue;
    if (row.verdict == Verdict::kRefuse) throw Error(code::kBadInput, name, row.cause, row.remedy);
    if (row.verdict == Verdict::kWarn)
      warnings.push_back({code::kOtherDialect, name, row.cause, row.remedy});
    recognized.found.set(static_cast<size_t>(row.dialect));
  }
  return recognized;
}

}  // namespace splatkiln
