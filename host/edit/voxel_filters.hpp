// -F and -C. A back end rasterizes the scene; these judge each splat against the result.
#pragma once

#include <span>

#include "core/splat.hpp"
#include "core/voxel_grid.hpp"
#include "edit/actions.hpp"

namespace splatkiln {

// What to rasterize. `splats` must not be empty.
VoxelOptions voxel_options_for(const VoxelFilter& filter, std::span<const Splat> splats,
                               const Double3& seed);

// The splats that stay, in their order.
HostArray<uint32_t> splats_passing(const VoxelFilter& filter, std::span<const Splat> splats,
                                   const Double3& seed, HostCells cells);

}  // namespace splatkiln
