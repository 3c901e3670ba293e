// Most splats are a few voxels wide. Filed by size, they skip all the levels above their own.
#include "cuda/rasterizer.cuh"

namespace splatkiln::cuda {
namespace {

struct FileFootprint {
  DeviceSpan<const Footprint> footprints;
  DeviceSpan<uint32_t> filed;
  DeviceSpan<uint64_t> names;
  DeviceSpan<uint32_t> splats;

  __device__ void operator()(size_t splat) const {
    const BinBox box(footprints[splat]);
    std::array<std::array<uint64_t, 2>, 3> bits{};
    for (int axis = 0; axis < 3; ++axis) {
      for (uint32_t half = 0; half < 2; ++half)
        bits[axis][half] = spread_21_bits(box.first[axis] + half) << axis;
    }
    uint32_t place = atomicAdd(&filed[0], box.cubes());
#pragma unroll
    for (uint32_t corner = 0; corner < 8; ++corner) {
      if ((corner & ~box.straddling) != 0) continue;
      const uint64_t code = bits[0][corner & 1] | bits[1][corner >> 1 & 1] | bits[2][corner >> 2];
      names[place] = (code << 1 | 1) << 3 * box.level;
      splats[place++] = static_cast<uint32_t>(splat);
    }
  }
};

}  // namespace

Bins bin_footprints(Stream& stream, DeviceSpan<const Footprint> footprints, uint64_t entries,
                    int root_level) {
  // The sort needs each entry twice, and about a third more as scratch.
  constexpr uint64_t kBytesToSort = 28;
  if (entries * kBytesToSort > stream.available_bytes() / 2) return {};
  Bins bins{stream.array<uint64_t>(entries), stream.array<uint32_t>(entries)};
  auto filed = stream.zeros<uint32_t>(1);
  stream.for_each(footprints.size(),
                  FileFootprint{footprints, filed.span(), bins.names.span(), bins.splats.span()});
  stream.sort_pairs(bins.names, bins.splats, 3 * root_level + 1);
  return bins;
}

}  // namespace splatkiln::cuda
