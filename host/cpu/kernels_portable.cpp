#include <algorithm>
#include <cmath>

#include "cpu/kernels.hpp"

namespace splatkiln::cpu {
namespace {

// Read as integers, a NaN's bits are greater than infinity's, and those than any finite value's.
float magnitude(const FloatRows& rows) {
  uint32_t greatest = 0;
  for (size_t row = 0; row < rows.count; ++row) {
    for (const float value : rows.row(row)) {
      greatest = std::max(greatest, bits_as<uint32_t>(std::abs(value)));
    }
  }
  return bits_as<float>(greatest);
}

float quantize_sh_rows(const FloatRows& rows, uint8_t* bytes) {
  for (size_t row = 0; row < rows.count; ++row) {
    for (const float value : rows.row(row)) *bytes++ = std::isnan(value) ? 0 : quantize_sh(value);
  }
  return magnitude(rows);
}

void pack_chunk(const Splat* splats, std::span<const uint32_t> order, ChunkRanges& ranges,
                PackedSplat* packed) {
  order = order.first(std::min(order.size(), kChunkSplats));
  Channels low = ranged_channels(splats[order[0]]);
  Channels high = low;
  for (const uint32_t index : order) {
    const Channels channels = ranged_channels(splats[index]);
    for (int channel = 0; channel < kRangedChannels; ++channel) {
      low[channel] = lesser(low[channel], channels[channel]);
      high[channel] = greater(high[channel], channels[channel]);
    }
  }
  for (int channel = 0; channel < kRangedChannels; ++channel) {
    ranges.values[ChunkRanges::min_index(channel)] = range_end(channel, low[channel]);
    ranges.values[ChunkRanges::max_index(channel)] = range_end(channel, high[channel]);
  }
  const OpacityTable& opacity = opacity_table();
  for (const uint32_t index : order) *packed++ = pack_splat(splats[index], ranges, opacity);
}

OctantBounds bound_octants(SplatList list, const Float3& corner, float side, uint8_t* reached,
                           OctantBounds* each) {
  OctantBounds sums{};
  for (size_t i = 0; i < list.indices.size(); ++i) {
    OctantBounds own{};
    reached[i] = 0;
    for (uint32_t octant = 0; octant < 8; ++octant) {
      const DensityBounds bounds = density_bounds(list.splats.footprints[list.indices[i]],
                                                  octant_corner(corner, side, octant), side);
      own.least[octant] = bounds.least;
      own.greatest[octant] = bounds.greatest;
      sums.least[octant] = add_density(sums.least[octant], bounds.least);
      sums.greatest[octant] = add_density(sums.greatest[octant], bounds.greatest);
      if (bounds.greatest != 0) reached[i] |= static_cast<uint8_t>(1U << octant);
    }
    if (each != nullptr) each[i] = own;
  }
  return sums;
}

uint32_t density_of(Footprints splats, uint32_t index, const Float3& voxel) {
  const Footprint& splat = splats.footprints[index];
  return splats.chains != nullptr ? watertight_density(splat, splats.chains[index], voxel)
                                  : voxel_density(splat, voxel);
}

void add_to_block(SplatList list, const Float3& corner, BlockDensity& density) {
  for (uint32_t bit = 0; bit < kBlockVoxels; ++bit) {
    const Float3 voxel{corner[0] + static_cast<float>(bit & 3),
                       corner[1] + static_cast<float>(bit >> 2 & 3),
                       corner[2] + static_cast<float>(bit >> 4)};
    uint32_t& sum = density.of_voxel[bit];
    for (size_t i = 0; i < list.indices.size() && sum < kSolidDensity; ++i) {
      sum = add_density(sum, density_of(list.splats, list.indices[i], voxel));
    }
  }
}

uint64_t at_least(const BlockDensity& density, uint32_t units) {
  uint64_t mask = 0;
  for (uint32_t bit = 0; bit < kBlockVoxels; ++bit) {
    if (density.of_voxel[bit] >= units) mask |= uint64_t{1} << bit;
  }
  return mask;
}

void model_fog(const FogList& fog, const Float3& corner, float side, uint32_t wanted,
               std::array<FogModelLanes, 8>& models) {
  for (uint32_t octant = 0; octant < 8; ++octant) {
    if ((wanted >> octant & 1U) == 0) continue;
    models[octant] = {};
    for (size_t i = 0; i < fog.list.indices.size(); ++i) {
      add_to_fog_model(fog.list.splats.footprints[fog.list.indices[i]], corner, side, octant,
                       i % kFogLanes, models[octant]);
    }
  }
}

void add_fog_to_voxels(const FogList& fog, VoxelList& voxels) {
  for (size_t i = 0; i < voxels.count; ++i) {
    Float3 voxel = voxels.corner;
    for (int axis = 0; axis < 3; ++axis) voxel[axis] += static_cast<float>(voxels.places[axis][i]);
    for (const uint32_t index : fog.list.indices) {
      voxels.density[i] += density_of(fog.list.splats, index, voxel);
    }
  }
}

}  // namespace

const Kernels& portable_kernels() {
  static constexpr Kernels kPortable{
      "portable",   magnitude, quantize_sh_rows, pack_chunk,        bound_octants,
      add_to_block, at_least,  model_fog,        add_fog_to_voxels, score_tiles_portable};
  return kPortable;
}

}  // namespace splatkiln::cpu
