// The steps that make voxels fit for walking. The fills and the carve give the reference's results.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collision/floors.hpp"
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
  std::optional<Walker> walk = std::nullopt;
  double least_island = 0;                          // as a volume
  std::optional<Box<double>> dense = std::nullopt;  // where a seed is looked for first
  std::shared_ptr<const Detail> detail = nullptr;   // by which floors are weighed, if it is known

  [[nodiscard]] bool has_fill() const { return external_fill || floor_fill; }
  [[nodiscard]] bool needs_seed() const { return external_fill || carve || walk; }
  [[nodiscard]] bool any() const { return needs_seed() || floor_fill || least_island > 0; }
};

// Voxels in their scene's grid, with the islands removed.
struct CleanVoxels {
  WorldVoxels voxels;
  std::shared_ptr<const Floors> floors;  // theirs, if they have been found already
};

struct Filled {
  WorldVoxels voxels;
  std::optional<Double3> seed;           // as given, found, or moved by walk mode
  std::shared_ptr<const Floors> walked;  // what walk mode started from, if it ran
  bool has_lid = false;                  // which walk mode puts on the open space under the sky
};

// The solids without their connected pieces that are smaller than `least_volume`.
VoxelSet without_islands(const WorldVoxels& voxels, double least_volume,
                         const ProgressShare& progress);

// Runs the steps asked for, then the final crop. Without a seed, it finds one. Its warnings and
// errors have no subject yet.
Filled fill_and_carve(const Octree& octree, const FillOptions& options,
                      const std::optional<Double3>& seed, Progress& progress, const Warn& warn);
// The steps after the islands' removal. For a fill, the grid must have that fill's margin.
Filled fill_and_carve(CleanVoxels clean, const FillOptions& options,
                      const std::optional<Double3>& seed, Progress& progress, const Warn& warn);

}  // namespace splatkiln
