#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace splatkiln {

// Of a streamed SOG. Counts are in units of 1,024 splats, as on splat-transform's command line.
struct LodOptions {
  static constexpr int kAutomatic = 0;
  static constexpr int kMostLevels = 32;
  static constexpr int kMostUnits = 1 << 21;
  static constexpr uint64_t kUnit = 1024;

  // How many there are to be. Without it, levels are made only for a scene that comes with no
  // others.
  std::optional<int> levels = std::nullopt;
  // A node of the tree is split if it holds more than chunk_count splats of all levels together, or
  // more than chunk_min and is longer than chunk_extent.
  int chunk_count = 32;
  double chunk_extent = 16;
  int chunk_min = 8;
  // A file is closed once it holds more. One for each level from the finest; the last repeats.
  std::vector<int> file_counts = {256};
};

}  // namespace splatkiln
