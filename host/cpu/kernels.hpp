// The CPU's inner loops, once for each instruction set. All of them give the same bits.
#pragma once

#include <span>
#include <string_view>

#include "core/cube.hpp"
#include "core/quantize.hpp"
#include "core/scene.hpp"
#include "core/watertight.hpp"
#include "cpu/fog_model.hpp"
#include "cpu/palette_kernels.hpp"

namespace splatkiln::cpu {

// density_bounds for each octant of a cube. Not over-aligned: GCC 12 misplaces such return values.
struct OctantBounds {
  std::array<uint32_t, 8> least;
  std::array<uint32_t, 8> greatest;
};

// The density of each voxel of a block, in the order of the mask's bits.
struct alignas(64) BlockDensity {
  std::array<uint32_t, kBlockVoxels> of_voxel;
};

// The descent ends at cubes of this many voxels a side.
inline constexpr uint32_t kLeafSide = 2 * kBlockSide;

// Any voxels of such a cube, and their densities. Kernels may change the densities past `count`.
struct alignas(64) VoxelList {
  static constexpr size_t kCapacity = 8 * kBlockVoxels;

  std::array<std::array<int32_t, kCapacity>, 3> places;  // by axis, counted from `corner`
  std::array<uint32_t, kCapacity> density;
  Float3 corner;
  size_t count;
};

struct Footprints {
  const Footprint* footprints;
  const Chains* chains;  // in the same places; null for the standard model
};

// Some of a scene's footprints.
struct SplatList {
  Footprints splats;
  std::span<const uint32_t> indices;
};

// At most kMostSplatsPerModel splats that pass is_fog, and their footprints in the same order.
struct FogList {
  SplatList list;
  std::span<const FogPack> packs;
};

// Their saturated sums cannot overflow before this many splats are added.
inline constexpr size_t kMostSplatsPerAdd = 2048;

struct Kernels {
  std::string_view name;

  // The greatest absolute value, which is not finite if any value isn't. Rows are 9 floats wide or
  // more.
  float (*magnitude)(const FloatRows& rows);

  // Writes rows.width bytes a row, and returns their magnitude. A NaN gives any byte.
  float (*quantize_sh)(const FloatRows& rows, uint8_t* bytes);

  // Packs the splats at the first 256 indices in `order`, or all if it has fewer. Meanwhile it
  // prefetches the next 256.
  void (*pack_chunk)(const Splat* splats, std::span<const uint32_t> order, ChunkRanges& ranges,
                     PackedSplat* packed);

  // Returns the saturated sums over the list, for octants of `side` voxels. For each splat it
  // writes a bit for each octant that it may add to, and its own bounds if `each` is not null.
  OctantBounds (*bound_octants)(SplatList list, const Float3& corner, float side, uint8_t* reached,
                                OctantBounds* each);

  // Adds at most kMostSplatsPerAdd splats to a block, and saturates.
  void (*add_to_block)(SplatList list, const Float3& corner, BlockDensity& density);

  // The mask of the voxels with `units` or more.
  uint64_t (*at_least)(const BlockDensity& density, uint32_t units);

  // Sets the models of those octants of `side` voxels that have a bit in `wanted`.
  void (*model_fog)(const FogList& fog, const Float3& corner, float side, uint32_t wanted,
                    std::array<FogModelLanes, 8>& models);

  // Adds each splat's exact density, without saturating.
  void (*add_fog_to_voxels)(const FogList& fog, VoxelList& voxels);

  ScoreTiles* score_tiles;
};

// The kernels that this processor can run, fastest first. The last is always "portable".
std::span<const Kernels* const> supported_kernels();

// Plain loops over the functions in core/, which define what the others must give.
const Kernels& portable_kernels();

}  // namespace splatkiln::cpu
