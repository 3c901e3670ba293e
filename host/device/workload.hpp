#pragma once

#include <bitset>
#include <cstdint>

#include "core/backend.hpp"

namespace splatkiln {

// What a job asks of its device. Each order stands for sorting and packing.
struct Workload {
  enum Task {
    kMortonOrder,
    kKdOrder,
    kStandardVoxels,
    kWatertightVoxels,
    kPalette,
    kDecimation,
    kTaskCount
  };

  uint64_t splats = 0;
  std::bitset<kTaskCount> tasks = {};

  Workload& add(SplatOrder order) {
    tasks.set(order == SplatOrder::kKd ? kKdOrder : kMortonOrder);
    return *this;
  }
  Workload& add(VoxelModel model) {
    tasks.set(model == VoxelModel::kWatertight ? kWatertightVoxels : kStandardVoxels);
    return *this;
  }

  [[nodiscard]] bool sorts() const { return tasks[kMortonOrder] || tasks[kKdOrder]; }
  [[nodiscard]] bool voxelizes() const {
    return tasks[kStandardVoxels] || tasks[kWatertightVoxels];
  }
  // The other tasks upload data of their own.
  [[nodiscard]] bool reads_splats() const { return sorts() || voxelizes(); }
};

}  // namespace splatkiln
