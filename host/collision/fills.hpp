// The steps that make voxels fit for walking, with the reference's results.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "collision/world_voxels.hpp"
#include "core/error.hpp"
#include "core/progress.hpp"

namespace splatkiln {

// The box that a carve moves about, centred on the seed.
struct Body {
  double height = 1.6;
  double radius = 0.2;
};

inline constexpr double kDefaultFillSize = 1.6;

struct FillOptions {
  std::optional<double> external_fill;  // openings up to twice this wide count as closed
  std::optional<double> floor_fill;     // and so do holes in the floor
  std::optional<Body> carve;

  [[nodiscard]] bool any() const { return external_fill || floor_fill || carve; }
};

using Warn = std::function<void(const std::string&)>;

// A step left no empty voxel. The message names no file.
class NoSpaceError : public Error {
 public:
  using Error::Error;
};

// Runs the steps asked for, then the final crop.
WorldVoxels fill_and_carve(const Octree& octree, const FillOptions& options, const Double3& seed,
                           Progress& progress, const Warn& warn);

}  // namespace splatkiln
