// How many nodes an octree will have, in a small part of the time that it takes to build.
#pragma once

#include "cpu/kernels.hpp"
#include "cpu/splat_bins.hpp"

namespace splatkiln::cpu {

// Both allow for the error of sampling, so the true number very probably lies between them.
struct NodeEstimate {
  double low = 0;
  double high = 0;
};

// It samples more if the count is near most_nodes. The same splats give the same result, whatever
// the threads and kernels.
NodeEstimate estimate_nodes(const SplatBins& bins, const VoxelGrid& grid, const Kernels& kernels);

// The most nodes that both the format and the memory hold.
uint64_t most_nodes(const SplatBins& bins);

// Throws LimitError if even the low estimate is too many. A closer case is left to the exact count.
void refuse_if_too_large(const SplatBins& bins, const VoxelGrid& grid, const Kernels& kernels);

}  // namespace splatkiln::cpu
