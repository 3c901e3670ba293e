// The names that readers and writers of splat PLY files share.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/splat.hpp"

namespace splatkiln {

// In the order of the floats in a Splat.
inline constexpr std::array<std::string_view, kSplatFloats> kSplatColumns{
    "x",       "y",       "z",       "rot_0",   "rot_1",  "rot_2",  "rot_3",
    "scale_0", "scale_1", "scale_2", "opacity", "f_dc_0", "f_dc_1", "f_dc_2"};

// The scale that a flat (2DGS) splat lacks.
inline constexpr size_t kThicknessColumn = 9;

// In the order of ChunkRanges. Older files stop before the colours.
inline constexpr std::array<std::string_view, 18> kChunkColumns{
    "min_x",       "min_y",       "min_z",       "max_x",       "max_y",       "max_z",
    "min_scale_x", "min_scale_y", "min_scale_z", "max_scale_x", "max_scale_y", "max_scale_z",
    "min_r",       "min_g",       "min_b",       "max_r",       "max_g",       "max_b"};

// In the order of PackedSplat.
inline constexpr std::array<std::string_view, 4> kPackedColumns{
    "packed_position", "packed_rotation", "packed_scale", "packed_color"};

inline constexpr std::string_view kShPrefix = "f_rest_";

inline std::string sh_column(size_t index) {
  return std::string(kShPrefix) + std::to_string(index);
}

}  // namespace splatkiln
