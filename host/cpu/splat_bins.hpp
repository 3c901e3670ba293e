// Lists small footprints in the few cubes ("bins") they touch, so the descent's top skips them.
#pragma once

#include <span>
#include <vector>

#include "core/cube.hpp"
#include "core/host_array.hpp"
#include "core/splat.hpp"
#include "core/voxel_grid.hpp"
#include "cpu/kernels.hpp"

namespace splatkiln::cpu {

// Bins are cubes that are 32 voxels wide.
inline constexpr int kBinLevel = 3;

struct BinnedSplat {
  uint64_t bin;  // the Morton code of the bin among the bins
  uint32_t splat;

  [[nodiscard]] Cube cube() const { return {(bin << 1 | 1) << 3 * kBinLevel}; }
};

struct SplatBins {
  HostArray<Footprint> footprints;  // with unused slots, to which no list refers
  HostArray<Chains> chains;         // empty for the standard model
  std::vector<uint32_t> large;      // these start at the root
  HostArray<BinnedSplat> binned;    // sorted by bin
  uint64_t spare_memory_bytes;      // what these leave of the options' memory

  [[nodiscard]] Footprints view() const {
    return {footprints.data(), chains.empty() ? nullptr : chains.data()};
  }
};

// The bounds of all splats' 3-sigma boxes, in the world frame.
Box<double> scene_bounds(std::span<const Splat> splats);

// Throws LimitError if they would not fit the options' memory.
SplatBins bin_splats(std::span<const Splat> splats, const VoxelGrid& grid,
                     const VoxelOptions& options);

}  // namespace splatkiln::cpu
