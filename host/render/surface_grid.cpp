#include "render/surface_grid.hpp"

#include <algorithm>
#include <numbers>

#include "core/encodings.hpp"
#include "core/footprint.hpp"
#include "core/host_array.hpp"
#include "core/vectors.hpp"

namespace splatkiln::render {
namespace {

constexpr size_t kMostGridSamples = 131072;
// An apartment's cells are then about 0.2 m wide.
constexpr double kCellsWanted = 150000;
constexpr double kMostCellsAcross = 256;
// A splat is spread over points out to this many sigmas, with at most so many to each side.
constexpr double kSpreadSigmas = 1.25;
constexpr double kMostPointsAside = 6;
// For one splat, so that a few huge ones don't pass for a sky.
constexpr double kMostBackdropShare = 0.01;

double cell_size_for(const Double3& sides) {
  const double log_volume = log_of(sides[0]) + log_of(sides[1]) + log_of(sides[2]);
  return std::max(portable_exp((log_volume - log_of(kCellsWanted)) / 3),
                  std::ranges::max(sides) / kMostCellsAcross);
}

}  // namespace

SurfaceGrid::SurfaceGrid(std::span<const Splat> splats, const Box<double>& box)
    : corner_(box.min),
      middle_(0.5 * (box.min + box.max)),
      cell_size_(cell_size_for(box.max - box.min)) {
  for (int axis = 0; axis < 3; ++axis)
    across_[axis] = 1 + static_cast<int>((box.max[axis] - box.min[axis]) / cell_size_);
  cover_.resize(size_t{1} * across_[0] * across_[1] * across_[2]);
  detail_.resize(cover_.size());
  const size_t samples = std::min(splats.size(), kMostGridSamples);
  for (size_t i = 0; i < samples; ++i) {
    fetch_early(&splats[std::min(i + 8, samples - 1) * splats.size() / samples]);
    add(splats[i * splats.size() / samples],
        static_cast<double>(splats.size()) / static_cast<double>(samples));
  }
}

[[gnu::flatten]] void SurfaceGrid::add(const Splat& splat, double weight) {
  weight *= opacity_of_logit(splat.opacity_logit);
  // It counts as a rectangle along its two longest axes.
  const WorldGaussian gaussian = world_gaussian(splat);
  const auto thinnest = std::ranges::min_element(gaussian.sigma) - gaussian.sigma.begin();
  const std::optional<uint32_t> home = cell_at(gaussian.centre);
  if (!home) {
    const Double3 offset = gaussian.centre - middle_;
    const double area = gaussian.sigma[(thinnest + 1) % 3] * gaussian.sigma[(thinnest + 2) % 3];
    backdrop_ += weight * std::min(area / (2 * dot(offset, offset)), kMostBackdropShare);
    return;
  }
  detail_[*home] += static_cast<float>(weight);

  double cover = weight * 2 * std::numbers::pi;
  std::array<int, 2> aside{};
  std::array<Double3, 2> steps{};
  for (int i = 0; i < 2; ++i) {
    const auto axis = (thinnest + 1 + i) % 3;
    const double sigma = std::min(gaussian.sigma[axis] / cell_size_, kMostCellsAcross);
    aside[i] = static_cast<int>(std::min(kSpreadSigmas * sigma + 0.5, kMostPointsAside));
    const double points = 2 * aside[i] + 1;
    steps[i] = 2 * kSpreadSigmas * sigma * cell_size_ / points * gaussian.axes[axis];
    cover *= sigma / points;
  }
  for (int first = -aside[0]; first <= aside[0]; ++first) {
    for (int second = -aside[1]; second <= aside[1]; ++second) {
      if (const auto cell = cell_at(gaussian.centre + first * steps[0] + second * steps[1]))
        cover_[*cell] += static_cast<float>(cover);
    }
  }
}

std::optional<uint32_t> SurfaceGrid::cell_at(const Double3& point) const {
  uint32_t cell = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const double place = (point[axis] - corner_[axis]) / cell_size_;
    if (!(place >= 0 && place < across_[axis])) return std::nullopt;
    cell = cell * across_[axis] + static_cast<uint32_t>(place);
  }
  return cell;
}

Double3 SurfaceGrid::centre_of(const Int3& place) const {
  return corner_ + cell_size_ * Double3{place[0] + 0.5, place[1] + 0.5, place[2] + 0.5};
}

Double3 SurfaceGrid::centre_of(uint32_t cell) const {
  const auto number = static_cast<int>(cell);
  return centre_of(Int3{number % across_[0], number / across_[0] % across_[1],
                        number / across_[0] / across_[1]});
}

std::optional<SurfaceGrid::Hit> SurfaceGrid::cast(const Double3& start, const Double3& direction,
                                                  double distance) const {
  // Steps of half a cell seldom slip through a wall. They are counted in cells, which keeps them
  // from vanishing beside large coordinates.
  const Double3 step = 0.5 * direction;
  Double3 place = (1 / cell_size_) * (start - corner_);
  const std::optional<uint32_t> own = cell_at(start);
  const double most_steps = 2 * distance / cell_size_;
  for (int steps = 1; steps <= most_steps; ++steps) {
    place = place + step;
    uint32_t cell = 0;
    for (int axis = 2; axis >= 0; --axis) {
      if (!(place[axis] >= 0 && place[axis] < across_[axis])) return std::nullopt;
      cell = cell * across_[axis] + static_cast<uint32_t>(place[axis]);
    }
    if (is_opaque(cell) && cell != own)
      return Hit{cell, static_cast<float>(0.5 * steps * cell_size_)};
  }
  return std::nullopt;
}

}  // namespace splatkiln::render
