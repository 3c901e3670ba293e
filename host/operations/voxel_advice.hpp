#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/round_box.hpp"
#include "core/diagnostic.hpp"
#include "core/progress_share.hpp"
#include "core/voxel_grid.hpp"
#include "cpu/kernels.hpp"

namespace splatkiln {

// Two ways out of a voxel job that is too large. Each is enough alone, with room to spare.
struct VoxelAdvice {
  std::optional<double> size;      // for all that was asked for
  std::optional<Box<double>> box;  // for a part of it, at the size asked for

  [[nodiscard]] Phrase text() const;
};

VoxelAdvice advise_on_voxels(std::span<const Splat> splats, const VoxelOptions& refused,
                             const cpu::Kernels& kernels, const ProgressShare& progress = {});

struct VoxelJob {
  std::optional<double> nodes;  // none if the grid alone is too much
  bool fits = false;
};

VoxelJob estimate_voxel_job(std::span<const Splat> splats, const VoxelOptions& options,
                            const cpu::Kernels& kernels, const ProgressShare& progress = {});

}  // namespace splatkiln
