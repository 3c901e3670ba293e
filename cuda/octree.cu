// Compiles the recipes for cleanup and the octree, which the CPU also runs, into kernels.
#include "core/cleanup.hpp"
#include "core/octree.hpp"
#include "cuda/stages.cuh"

namespace splatkiln::cuda {

void clean_up_cells(Stream& stream, Cells<Stream>& cells) { clean_up(stream, cells); }

Octree encode_octree(Stream& stream, const DeviceOccupancy& occupancy) {
  return build_octree_on(stream, occupancy.cells, occupancy.grid);
}

}  // namespace splatkiln::cuda
