// A grid with a byte for each voxel, and the fills as their definitions state them.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "collision/fills.hpp"
#include "support/scenes.hpp"

namespace splatkiln::test {

struct Dense {
  Double3 corner{};
  double size = 0;
  Int3 sides{};
  std::vector<uint8_t> cells;

  Dense(const Double3& least_corner, double voxel_size, const Int3& voxels_a_side);
  explicit Dense(const Octree& octree);

  [[nodiscard]] bool holds(const Int3& voxel) const;
  // The outside is empty.
  [[nodiscard]] bool has(const Int3& voxel) const {
    return holds(voxel) && cells[index(voxel)] != 0;
  }
  [[nodiscard]] size_t count() const;
  [[nodiscard]] Double3 centre_of(const Int3& voxel) const;
  [[nodiscard]] Int3 voxel_at(const Double3& point) const;
  // In the order z, y, x, with x fastest.
  void for_each(const std::function<void(const Int3&)>& visit) const;

  // Both corners are inside. The box may reach beyond the grid.
  Dense& set(const Int3& first, const Int3& last, bool is_solid = true);
  // Walls one voxel thick, on the box's faces.
  Dense& add_room(const Int3& first, const Int3& last);

  // Its scene fills the grid but for a quarter voxel.
  [[nodiscard]] Octree octree() const;

  [[nodiscard]] size_t index(const Int3& voxel) const {
    return voxel[0] + sides[0] * (voxel[1] + size_t{1} * sides[1] * voxel[2]);
  }
};

testing::AssertionResult same_voxels(const Dense& found, const Dense& expected);

// Rooms with openings, slabs and noise. The sides are whole blocks.
Dense random_dense(Random& random, int most_blocks);

// Of `plain`'s octree(). None if a step leaves no empty voxel.
std::optional<Dense> obvious_fills(const Dense& plain, const FillOptions& options,
                                   const Double3& seed);

}  // namespace splatkiln::test
