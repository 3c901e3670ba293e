// What PLY files, filters and statistics call a splat's values.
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

inline constexpr size_t kFirstRotationColumn = 3;
inline constexpr size_t kFirstScaleColumn = 7;
// The scale that a flat (2DGS) splat lacks.
inline constexpr size_t kThicknessColumn = 9;

inline constexpr size_t kOpacityColumn = 10;
inline constexpr size_t kFirstColourColumn = 11;

inline constexpr std::string_view kShPrefix = "f_rest_";

inline std::string sh_column(size_t index) {
  return std::string(kShPrefix) + std::to_string(index);
}

}  // namespace splatkiln
