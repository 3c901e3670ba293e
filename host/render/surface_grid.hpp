// A coarse grid of where a scene is opaque, in which rays are cheap enough to try many views.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/splat.hpp"

namespace splatkiln::render {

// In the world frame.
class SurfaceGrid {
 public:
  struct Hit {
    uint32_t cell;
    float distance;
  };

  // The grid spans `box`, which must have a volume.
  SurfaceGrid(std::span<const Splat> splats, const Box<double>& box);

  [[nodiscard]] double cell_size() const { return cell_size_; }
  [[nodiscard]] const Int3& cells_across() const { return across_; }
  [[nodiscard]] std::optional<uint32_t> cell_at(const Double3& point) const;
  [[nodiscard]] Double3 centre_of(const Int3& place) const;
  [[nodiscard]] Double3 centre_of(uint32_t cell) const;

  [[nodiscard]] bool is_opaque(uint32_t cell) const { return cover_[cell] >= kOpaqueCover; }
  // About how many splats each cell has, with faint ones counting less. A capture has most where
  // its camera came near, so this says how well a place was captured.
  [[nodiscard]] const std::vector<float>& detail() const { return detail_; }

  // How much the splats outside the box hide of all directions from its middle. Overlaps count
  // twice, so a full sky may give more than a half.
  [[nodiscard]] double backdrop() const { return backdrop_; }

  // The first opaque cell along a unit direction, other than the one at `start`. None if the ray
  // first leaves the grid, or has gone `distance`.
  [[nodiscard]] std::optional<Hit> cast(
      const Double3& start, const Double3& direction,
      double distance = std::numeric_limits<double>::infinity()) const;

 private:
  static constexpr float kOpaqueCover = 0.6F;

  void add(const Splat& splat, double weight);

  Double3 corner_;
  Double3 middle_;
  double cell_size_;
  Int3 across_{};
  std::vector<float> cover_;  // the area that a cell's splats hide, as a share of its face
  std::vector<float> detail_;
  double backdrop_ = 0;
};

}  // namespace splatkiln::render
