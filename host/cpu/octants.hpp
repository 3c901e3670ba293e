// One step of the descent: from a cube and its splats to what is known of its octants.
#pragma once

#include <span>
#include <vector>

#include "cpu/fog_rasterizer.hpp"
#include "cpu/kernels.hpp"
#include "cpu/splat_bins.hpp"

namespace splatkiln::cpu {

// A cube still to be decided, and the splats that can reach it.
struct Region {
  Cube cube;
  std::span<const uint32_t> splats;
  std::span<const BinnedSplat> binned;  // in the bins inside it; they join at kBinLevel
};

// Classifies a region's octants as solid, empty or open (undecided), from bounds on their density.
class Octants {
 public:
  void judge(const Region& region, Footprints footprints, const Kernels& kernels) {
    region_ = region;
    if (region.cube.level() == kBinLevel && !region.binned.empty()) {
      joined_.assign(region.splats.begin(), region.splats.end());
      for (const BinnedSplat& entry : region.binned) joined_.push_back(entry.splat);
      region_.splats = joined_;
      region_.binned = {};
    }
    if (reached_.size() < region_.splats.size()) reached_.resize(region_.splats.size());
    sums_ = kernels.bound_octants({footprints, region_.splats}, region.cube.first_voxel(),
                                  static_cast<float>(region.cube.child(0).side_in_voxels()),
                                  reached_.data(), nullptr);
  }

  // After judge: decides more octants where the splats are mostly fog.
  void narrow_in_fog(Footprints footprints, FogRasterizer& fog) {
    const SplatList list{footprints, region_.splats};
    const Float3 corner = region_.cube.first_voxel();
    const auto side = static_cast<float>(region_.cube.child(0).side_in_voxels());
    if (is_mostly_fog(list, corner, 2 * side, side)) fog.narrow(list, corner, side, sums_);
  }

  [[nodiscard]] size_t splat_count() const { return region_.splats.size(); }

  [[nodiscard]] bool is_solid(uint32_t octant) const {
    return sums_.least[octant] == kSolidDensity;
  }

  [[nodiscard]] bool is_open(uint32_t octant) const {
    return !is_solid(octant) &&
           (sums_.greatest[octant] == kSolidDensity || !binned_in(octant).empty());
  }

  // The result's splats lie in `storage`.
  Region region_of(uint32_t octant, std::vector<uint32_t>& storage) const {
    if (storage.size() < splat_count()) storage.resize(splat_count());
    size_t kept = 0;
    for (size_t i = 0; i < splat_count(); ++i) {
      storage[kept] = region_.splats[i];
      kept += reached_[i] >> octant & 1U;
    }
    return {region_.cube.child(octant), {storage.data(), kept}, binned_in(octant)};
  }

 private:
  [[nodiscard]] std::span<const BinnedSplat> binned_in(uint32_t octant) const {
    const Cube child = region_.cube.child(octant);
    const auto first_from = [&](uint64_t name) {
      return first_where(0, region_.binned.size(),
                         [&](size_t i) { return region_.binned[i].cube().name >= name; });
    };
    const size_t begin = first_from(child.first_name());
    return region_.binned.subspan(begin, first_from(child.last_name()) - begin);
  }

  Region region_{};
  OctantBounds sums_{};
  std::vector<uint32_t> joined_;
  std::vector<uint8_t> reached_;
};

}  // namespace splatkiln::cpu
