#include "cuda/size_watch.hpp"

#include <cmath>

#include "core/footprint.hpp"
#include "cpu/size_estimate.hpp"
#include "cuda/tuning.hpp"

namespace splatkiln::cuda {

void SizeWatch::opened(uint64_t cubes, int level, double share) {
  opened_cubes_ += cubes;
  // As if a surface ran across each cube.
  const double blocks = std::ldexp(static_cast<double>(cubes), 2 * level) / share;
  if (has_estimated_ || opened_cubes_ < kCubesBeforeEstimate || blocks < 2.0 * kMaxOctreeEntries)
    return;
  has_estimated_ = true;
  estimate();
}

void SizeWatch::estimate() const {
  // A splat, its footprint, and its bins while they are sorted. The exact count needs none of it.
  const uint64_t bytes_per_splat =
      sizeof(Splat) + footprint_bytes(options_.model) + 16 * sizeof(cpu::BinnedSplat);
  if (splats_.size() * bytes_per_splat > options_.memory_bytes) return;
  // The tree is built on the GPU, so only the format limits it here.
  VoxelOptions unlimited = options_;
  unlimited.memory_bytes = VoxelOptions().memory_bytes;
  HostArray<Splat> storage;
  cpu::refuse_if_too_large(cpu::bin_splats(splats_.all_on_host(storage), grid_, unlimited), grid_,
                           *cpu::supported_kernels().front());
}

}  // namespace splatkiln::cuda
