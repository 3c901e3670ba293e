// Counts a sample of the splats in a coarse grid, and keeps the large groups of well-filled cells.
// Quantiles alone would fail: a sky can be any fraction of the splats, and a far room a small one.
#include "analysis/dense_part.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "analysis/quantile.hpp"
#include "core/footprint.hpp"
#include "core/touching_cells.hpp"

namespace splatkiln {
namespace {

constexpr size_t kMostSamples = 65536;
// An opacity of 5%. Fainter splats are haze.
constexpr float kFaintLogit = -3;
// The number of cells across the splats' interquartile range, on the axis where that is widest.
constexpr double kCellsAcrossCore = 6;
// A cell is kept if it holds at least this fraction of the count in the median splat's cell.
constexpr double kFilledShare = 0.01;
// A group of cells is kept if it holds at least this fraction of the largest group's count.
constexpr double kGroupShare = 0.05;

struct Sample {
  Double3 centre;
  double largest_sigma;
};

struct Crowd {
  size_t count = 0;
  Box<double> centres;

  void add(const Crowd& other) {
    count += other.count;
    centres = Enclose()(centres, other.centres);
  }
};

using Cell = std::array<int64_t, 3>;

std::vector<Sample> sample_splats(std::span<const Splat> splats, float least_logit) {
  std::vector<Sample> samples;
  const size_t count = std::min(splats.size(), kMostSamples);
  for (size_t i = 0; i < count; ++i) {
    const Splat& splat = splats[i * splats.size() / count];
    if (splat.opacity_logit < least_logit) continue;
    samples.push_back(
        {world_position(splat),
         portable_exp(*std::max_element(splat.log_scale.begin(), splat.log_scale.end()))});
  }
  return samples;
}

Box<double> crowded_centres(const std::vector<Sample>& samples, const Double3& middle,
                            double cell_size) {
  const auto cell_of = [&](const Sample& sample) {
    Cell cell{};
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] =
          std::llround(clamped((sample.centre[axis] - middle[axis]) / cell_size, -1e15, 1e15));
    }
    return cell;
  };
  std::map<Cell, Crowd> cells;
  for (const Sample& sample : samples)
    cells[cell_of(sample)].add({1, {sample.centre, sample.centre}});
  const double typical = quantile(samples, 0.5, [&](const Sample& sample) {
    return static_cast<double>(cells[cell_of(sample)].count);
  });
  std::erase_if(cells, [&](const auto& cell) {
    return static_cast<double>(cell.second.count) < kFilledShare * typical;
  });

  const std::vector<Crowd> groups = take_groups(cells);
  size_t largest = 0;
  for (const Crowd& group : groups) largest = std::max(largest, group.count);
  Crowd kept;
  for (const Crowd& group : groups) {
    if (static_cast<double>(group.count) >= kGroupShare * static_cast<double>(largest))
      kept.add(group);
  }
  return kept.centres;
}

}  // namespace

Box<double> centre_bounds(std::span<const Splat> splats) {
  Box<double> bounds;
  for (const Splat& splat : splats)
    bounds = Enclose()(bounds, {world_position(splat), world_position(splat)});
  return bounds;
}

DensePart find_dense_part(std::span<const Splat> splats) {
  std::vector<Sample> samples = sample_splats(splats, kFaintLogit);
  if (samples.empty()) samples = sample_splats(splats, -std::numeric_limits<float>::infinity());

  Double3 middle{};
  double core = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto coordinate = [axis](const Sample& sample) { return sample.centre[axis]; };
    middle[axis] = quantile(samples, 0.5, coordinate);
    core =
        std::max(core, quantile(samples, 0.75, coordinate) - quantile(samples, 0.25, coordinate));
  }
  const double sigma =
      quantile(samples, 0.5, [](const Sample& sample) { return sample.largest_sigma; });
  const double cell_size = std::max({core / kCellsAcrossCore, sigma, 1e-30});

  DensePart part{crowded_centres(samples, middle, cell_size), {}};
  // Room for the splats that the sample missed, and for the typical splat's own box.
  const double margin = cell_size / 2 + 3 * std::sqrt(3.0) * sigma;
  for (int axis = 0; axis < 3; ++axis) {
    part.box.min[axis] -= margin;
    part.box.max[axis] += margin;
  }
  const auto remoteness = [&](const Sample& sample) {
    const Double3& at = sample.centre;
    return std::pair(overlap(part.box, {at, at}).empty(),
                     std::hypot(at[0] - middle[0], at[1] - middle[1], at[2] - middle[2]));
  };
  part.middle =
      std::min_element(samples.begin(), samples.end(), [&](const Sample& a, const Sample& b) {
        return remoteness(a) < remoteness(b);
      })->centre;
  return part;
}

}  // namespace splatkiln
