#pragma once

#include <vector>

#include "cpu/kernels.hpp"

namespace splatkiln::cpu {

// Finds the masks of the eight blocks of a cube of 8 x 8 x 8 voxels. It keeps its buffers between
// cubes, so each thread needs its own.
class LeafRasterizer {
 public:
  explicit LeafRasterizer(const Kernels& kernels) : kernels_(kernels) {}

  std::array<uint64_t, 8> rasterize(SplatList list, const Float3& corner);

 private:
  // A block's splats, grouped by the gap between their density bounds. Wide gaps are summed first.
  struct Tier {
    std::vector<uint32_t> splats;
    size_t count = 0;
    uint64_t least = 0;
    uint64_t greatest = 0;
  };
  static constexpr size_t kTiers = 4;

  void sort_into_tiers(SplatList list, uint32_t octant);
  uint64_t rasterize_block(Footprints footprints, const Float3& corner);

  const Kernels& kernels_;
  std::vector<uint8_t> reached_;
  std::vector<OctantBounds> bounds_;
  std::array<Tier, kTiers> tiers_;
};

}  // namespace splatkiln::cpu
