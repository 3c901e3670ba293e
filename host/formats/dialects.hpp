// Files that other programs write in their own way. One table recognizes them all.
#pragma once

#include <bitset>

#include "core/scene.hpp"
#include "formats/ply/ply_header.hpp"

namespace splatkiln {

// What a reader has seen of a file so far. Each row of the table looks at one kind of clue, and an
// empty one matches no row.
struct Clues {
  PlyElement* ply_columns = nullptr;       // a row may rename them, or say what their numbers mean
  std::span<const Splat> ply_sample = {};  // as they were read
  std::span<const double> ply_halves =
      {};  // those of its values that were half floats, but positions
  std::string_view dot_splat_start = {};
  uint8_t spz_flags = 0;
  std::string_view gltf_colour_space = {};
  std::span<const double> gltf_scales = {};  // a sample
  std::string_view sog_image = {};           // all of the file, or its start
};

// Those that a reader must act on.
enum class Dialect {
  kOther,
  kFilter3d,
  kKsplat,
  kSparkTree,
  kSpzExtensions,
  kLinearColours,
  kLogScales,
  kCount
};

struct Recognized {
  [[nodiscard]] bool has(Dialect dialect) const { return found[static_cast<size_t>(dialect)]; }

  std::bitset<static_cast<size_t>(Dialect::kCount)> found;
};

// Throws an Error about the file `name` if it cannot be read rightly, and adds a warning if it may
// not be.
Recognized recognize(const Clues& clues, const std::string& name,
                     std::vector<Diagnostic>& warnings);

inline constexpr std::string_view kFilter3dColumn = "filter_3D";

}  // namespace splatkiln
