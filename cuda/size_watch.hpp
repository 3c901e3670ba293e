#pragma once

#include "core/splat_view.hpp"
#include "core/voxel_grid.hpp"

namespace splatkiln::cuda {

// Follows the rasterizer, and throws LimitError once it is clear that the format cannot hold the
// result. The CPU's estimate can tell that early, but must first bin all splats on the host, so it
// is asked only when the descent looks too wide.
class SizeWatch {
 public:
  SizeWatch(SplatView splats, const VoxelGrid& grid, const VoxelOptions& options)
      : splats_(splats), grid_(grid), options_(options) {}

  // These cubes, all of one level, stand for `share` of the work.
  void opened(uint64_t cubes, int level, double share);

  // These will take a node each, whatever cleanup does.
  void found_mixed_blocks(uint64_t blocks) { check_octree_size(mixed_blocks_ += blocks); }

 private:
  void estimate() const;

  SplatView splats_;
  VoxelGrid grid_;
  VoxelOptions options_;
  uint64_t opened_cubes_ = 0;
  uint64_t mixed_blocks_ = 0;
  bool has_estimated_ = false;
};

}  // namespace splatkiln::cuda
