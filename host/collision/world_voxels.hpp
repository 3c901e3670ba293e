// A VoxelSet with its place in the world, and the way from an Octree to it and back.
#pragma once

#include <string>

#include "collision/voxel_set.hpp"
#include "core/voxel_grid.hpp"

namespace splatkiln {

struct WorldVoxels {
  VoxelSet solid;      // its grid is whole blocks
  Box<double> bounds;  // of that grid
  Box<double> scene_bounds;
  double voxel_size = 0;

  // A point outside the grid gives a voxel just outside it.
  [[nodiscard]] Int3 voxel_at(const Double3& point) const;
  [[nodiscard]] Double3 centre_of(const Int3& voxel) const;
  // With enough digits to name the same voxel when it is typed again.
  [[nodiscard]] std::string point_text(const Double3& point) const;

  // To the blocks that `box` touches.
  void crop(const VoxelBox& box);
};

// The octree's voxels in the uncropped grid that its scene had, with `padding` on each side. Throws
// LimitError if that is too wide.
WorldVoxels in_scene_grid(const Octree& octree, const Double3& padding);

// The same for the blocks that these bounds touch, in place of the padded scene's.
WorldVoxels in_grid_of(const Octree& octree, const Box<double>& bounds);

WorldVoxels in_own_grid(const Octree& octree);

// Throws LimitError if the format cannot hold the voxels.
Octree to_octree(const WorldVoxels& voxels, const ProgressShare& progress = {});

// The one right encoding of a tree that may reach beyond its grid, or not cover it.
// `turns` takes it from the PLY frame to the world frame.
Octree encoded_anew(const Octree& octree, bool turns);

}  // namespace splatkiln
