#pragma once

#include "core/cells.hpp"
#include "core/progress.hpp"
#include "cpu/kernels.hpp"
#include "cpu/splat_bins.hpp"
#include "cpu/thread_machine.hpp"

namespace splatkiln::cpu {

// The solid voxels before cleanup. Throws LimitError as soon as they cannot fit the format.
Cells<ThreadMachine> rasterize_cells(const SplatBins& bins, int root_level, const Kernels& kernels,
                                     Progress& progress);

}  // namespace splatkiln::cpu
