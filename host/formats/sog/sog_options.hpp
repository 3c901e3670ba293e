#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/palette.hpp"

namespace splatkiln {

struct SogOptions {
  static constexpr double kLeastColourError = 0.01;
  static constexpr int kMostIterations = 1000;
  static constexpr int kMostWebpEffort = 9;

  int version = 3;  // or 2
  double sh_colour_error = *PaletteOptions().error;
  std::optional<uint32_t> sh_palette_size = std::nullopt;  // in place of that error
  int sh_iterations = PaletteOptions().searches;
  std::optional<int> webp_effort = std::nullopt;  // none for our own encoder alone
  // Any JSON value, or a file that holds one. With neither, a SOG input's stays.
  std::optional<std::string> extras = std::nullopt;
  std::optional<std::string> extras_path = std::nullopt;
  // The fields of each image of extra columns, or the one word "none". If it is empty, a SOG
  // input's images stay.
  std::vector<std::string> blind = {};

  [[nodiscard]] uint32_t most_palette_entries() const { return version == 2 ? 1 << 16 : 1 << 18; }
};

}  // namespace splatkiln
