#include "cpu/leaf_rasterizer.hpp"

#include <algorithm>

namespace splatkiln::cpu {
namespace {

constexpr size_t kSplatsPerCheck = 8;

// The density that a voxel needs now in order to be solid once `rest` is added.
uint32_t needed_before(uint64_t rest) {
  return static_cast<uint32_t>(kSolidDensity - std::min<uint64_t>(rest, kSolidDensity));
}

}  // namespace

std::array<uint64_t, 8> LeafRasterizer::rasterize(SplatList list, const Float3& corner) {
  const size_t count = list.indices.size();
  if (reached_.size() < count) {
    reached_.resize(count);
    bounds_.resize(count);
    for (Tier& tier : tiers_) tier.splats.resize(count);
  }
  const OctantBounds sums =
      kernels_.bound_octants(list, corner, kBlockSide, reached_.data(), bounds_.data());
  std::array<uint64_t, 8> masks{};
  for (uint32_t octant = 0; octant < 8; ++octant) {
    if (sums.least[octant] == kSolidDensity) {
      masks[octant] = kFullMask;
    } else if (sums.greatest[octant] == kSolidDensity) {
      sort_into_tiers(list, octant);
      masks[octant] = rasterize_block(list.splats, octant_corner(corner, kBlockSide, octant));
    }
  }
  return masks;
}

void LeafRasterizer::sort_into_tiers(SplatList list, uint32_t octant) {
  for (Tier& tier : tiers_) tier.count = tier.least = tier.greatest = 0;
  for (size_t i = 0; i < list.indices.size(); ++i) {
    const uint32_t least = bounds_[i].least[octant];
    const uint32_t greatest = bounds_[i].greatest[octant];
    const uint32_t slack = greatest - least;
    Tier& tier = tiers_[(slack < kSolidDensity / 8) + (slack < kSolidDensity / 128) +
                        (slack < kSolidDensity / 2048)];
    tier.splats[tier.count] = list.indices[i];
    tier.count += greatest != 0;
    tier.least += least;
    tier.greatest += greatest;
  }
}

uint64_t LeafRasterizer::rasterize_block(Footprints footprints, const Float3& corner) {
  uint64_t least_to_come = 0;
  uint64_t greatest_to_come = 0;
  for (const Tier& tier : tiers_) {
    least_to_come += tier.least;
    greatest_to_come += tier.greatest;
  }
  BlockDensity density{};
  uint64_t solid = 0;
  for (const Tier& tier : tiers_) {
    if (tier.count == 0) continue;
    least_to_come -= tier.least;
    greatest_to_come -= tier.greatest;
    for (size_t done = 0; done < tier.count; done += kSplatsPerCheck) {
      const std::span some(&tier.splats[done], std::min(kSplatsPerCheck, tier.count - done));
      kernels_.add_to_block({footprints, some}, corner, density);
      solid = kernels_.at_least(density, needed_before(least_to_come));
      if (solid == kFullMask) return solid;
    }
    if (kernels_.at_least(density, needed_before(greatest_to_come)) == solid) break;
  }
  return solid;
}

}  // namespace splatkiln::cpu
