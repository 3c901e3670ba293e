// The names that readers and writers of splat PLY files share.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "core/column_names.hpp"

namespace splatkiln {

// In place of "opacity": not a logit, and it may exceed 1.
inline constexpr std::string_view kLinearOpacityName = "opacity_linear";

// In the order of ChunkRanges. Older files stop before the colours.
inline constexpr std::array<std::string_view, 18> kChunkColumns{
    "min_x",       "min_y",       "min_z",       "max_x",       "max_y",       "max_z",
    "min_scale_x", "min_scale_y", "min_scale_z", "max_scale_x", "max_scale_y", "max_scale_z",
    "min_r",       "min_g",       "min_b",       "max_r",       "max_g",       "max_b"};

// In the order of PackedSplat.
inline constexpr std::array<std::string_view, 4> kPackedColumns{
    "packed_position", "packed_rotation", "packed_scale", "packed_color"};

// Whether a header can hold the name, and no reader takes it for one of a splat's own columns.
inline bool is_extra_name(std::string_view name) {
  return !name.empty() &&
         std::none_of(name.begin(), name.end(),
                      [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; }) &&
         std::find(kSplatColumns.begin(), kSplatColumns.end(), name) == kSplatColumns.end() &&
         name != kLinearOpacityName && name != kPackedColumns[0] && !name.starts_with(kShPrefix);
}

}  // namespace splatkiln
