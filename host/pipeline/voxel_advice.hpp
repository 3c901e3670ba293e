#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/voxel_grid.hpp"
#include "cpu/kernels.hpp"

namespace splatkiln {

// Two ways out of a voxel job that is too large. Each is enough alone, with room to spare.
struct VoxelAdvice {
  std::optional<double> size;      // for all that was asked for
  std::optional<Box<double>> box;  // for a part of it, at the size asked for

  // As flags to type.
  [[nodiscard]] std::string text() const;
};

VoxelAdvice advise_on_voxels(std::span<const Splat> splats, const VoxelOptions& refused,
                             const cpu::Kernels& kernels);

struct VoxelJob {
  std::optional<double> nodes;  // none if the grid alone is too much
  bool fits = false;
};

VoxelJob estimate_voxel_job(std::span<const Splat> splats, const VoxelOptions& options,
                            const cpu::Kernels& kernels);

// Rounds outward to a few digits, so that the box can be typed again exactly.
Box<double> rounded_outward(Box<double> box);

// As --voxel-box takes it.
std::string box_text(const Box<double>& box);

}  // namespace splatkiln
