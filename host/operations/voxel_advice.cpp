#include "operations/voxel_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/dense_part.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "cpu/size_estimate.hpp"

namespace splatkiln {
namespace {

// A suggestion's high estimate stays below this share of the limit; each guess aims a little lower.
constexpr double kSafeLoad = 0.8;
constexpr double kAimedLoad = 0.65;
constexpr int kMostGuesses = 24;

double next_round_number(double least) {
  const int exponent = static_cast<int>(std::floor(std::log10(least))) - 1;
  for (const double digits : {10, 12, 15, 20, 25, 30, 40, 50, 60, 80}) {
    if (decimal(digits, exponent) >= least) return decimal(digits, exponent);
  }
  return decimal(100, exponent);
}

class Adviser {
 public:
  Adviser(std::span<const Splat> splats, const VoxelOptions& refused, const cpu::Kernels& kernels,
          const ProgressShare& progress)
      : splats_(splats),
        refused_(refused),
        kernels_(kernels),
        progress_(progress),
        bounds_(cpu::scene_bounds(splats)) {}

  [[nodiscard]] std::optional<double> size() const {
    if (wanted_part().empty()) return std::nullopt;
    VoxelOptions options = refused_;
    double too_small = options.size;
    std::optional<double> fitting;
    for (int guess = 0; guess < kMostGuesses && options.size <= kLargestVoxelSize; ++guess) {
      const double load = load_of(options);
      const bool fits = load <= kSafeLoad && guess > 0;
      if (fits) fitting = options.size;
      if (!fits) too_small = options.size;
      // A guess from far away overshoots, so one that fits may be followed by a finer one.
      options.size =
          next_round_number(std::max(options.size * coarsening_for(load), too_small * 1.05));
      if (fitting && options.size >= *fitting) break;
    }
    return fitting;
  }

  // The dense part of the scene, or as much around its middle as fits.
  [[nodiscard]] std::optional<Box<double>> box() const {
    const DensePart dense = find_dense_part(splats_);
    Box<double> whole = overlap(dense.box, wanted_part());
    if (whole.empty()) whole = wanted_part().empty() ? dense.box : wanted_part();
    VoxelOptions options = refused_;
    double reach = widest_side(whole);
    for (int guess = 0; guess < kMostGuesses && reach > 0; ++guess) {
      Box<double> around;
      for (int axis = 0; axis < 3; ++axis) {
        const double centre = clamped(dense.middle[axis], whole.min[axis], whole.max[axis]);
        around.min[axis] = centre - reach;
        around.max[axis] = centre + reach;
      }
      options.box = rounded_outward(overlap(whole, around));
      const double load = load_of(options);
      if (load <= kSafeLoad) return options.box;
      reach = std::min(reach, widest_side(*options.box) / 2) / coarsening_for(load);
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] Box<double> wanted_part() const {
    return overlap(bounds_, refused_.box.value_or(bounds_));
  }

  // Nodes follow the surface, which grows with the square of the resolution.
  static double coarsening_for(double load) { return std::sqrt(std::max(load, 0.1) / kAimedLoad); }

  // The job's share of the limit, or for one that cannot start a number that leads away from it.
  [[nodiscard]] double load_of(const VoxelOptions& options) const {
    const double width = widest_side(overlap(bounds_, options.box.value_or(bounds_))) /
                         options.size / (kBlockSide * ((1 << kMaxOctreeDepth) - 2));
    if (width > 1) return width * width;
    try {
      const VoxelGrid grid = VoxelGrid::around(bounds_, options);
      const cpu::SplatBins bins = cpu::bin_splats(splats_, grid, options);
      progress_.keep_alive();
      return cpu::estimate_nodes(bins, grid, kernels_).high /
             static_cast<double>(1 + cpu::most_nodes(bins));
    } catch (const LimitError&) {
      return 4;
    }
  }

  std::span<const Splat> splats_;
  const VoxelOptions& refused_;
  const cpu::Kernels& kernels_;
  ProgressShare progress_;
  Box<double> bounds_;
};

}  // namespace

Phrase VoxelAdvice::text() const {
  if (!size && !box) return "allow the job more memory, or move the scene near the origin";
  return phrase(
      "use {}{}{}", size ? phrase("{} {} for all of it", setting::kVoxelSize, *size) : "",
      size && box ? ", or " : "",
      box ? phrase("{} {} for a part of it at this size", setting::kVoxelBox, box_text(*box)) : "");
}

VoxelAdvice advise_on_voxels(std::span<const Splat> splats, const VoxelOptions& refused,
                             const cpu::Kernels& kernels, const ProgressShare& progress) {
  const Adviser adviser(splats, refused, kernels, progress);
  return {adviser.size(), adviser.box()};
}

VoxelJob estimate_voxel_job(std::span<const Splat> splats, const VoxelOptions& options,
                            const cpu::Kernels& kernels, const ProgressShare& progress) {
  try {
    const VoxelGrid grid = VoxelGrid::around(cpu::scene_bounds(splats), options);
    progress.keep_alive();
    const cpu::SplatBins bins = cpu::bin_splats(splats, grid, options);
    progress.keep_alive();
    const cpu::NodeEstimate estimate = cpu::estimate_nodes(bins, grid, kernels);
    const double nodes = (estimate.low + estimate.high) / 2;
    return {nodes, nodes <= static_cast<double>(cpu::most_nodes(bins))};
  } catch (const LimitError&) {
    return {};
  }
}

}  // namespace splatkiln
