// Adds up the voxels of blocks. Most lists hold a few splats and some hold thousands, so lists are
// cut into pieces, and the pieces are sorted by length: the threads of a warp then end together.
#include "core/cleanup.hpp"
#include "cuda/rasterizer.cuh"

namespace splatkiln::cuda {
namespace {

constexpr uint32_t kPieceSegments = kPieceSplats / kSegmentSplats;
static_assert(kPieceSplats % kSegmentSplats == 0);

// A thread takes the voxels of a block that have one x. Number y + 4z is bit x + 4 times that.
constexpr uint32_t kSliceVoxels = kBlockVoxels / kBlockSide;
using SliceDensity = std::array<uint32_t, kSliceVoxels>;

// The atomics want this very type.
using AtomicMask = unsigned long long;

// A piece is named by its first segment. The blocks' first pieces come first, then the others.
struct ListPiece {
  DeviceSpan<const OpenCube> blocks;
  DeviceSpan<const uint32_t> block_of_segment;
  DeviceSpan<uint64_t> shortfalls;  // so that the longest start first
  DeviceSpan<uint32_t> pieces;

  __device__ void operator()(size_t segment) const {
    const uint32_t number = block_of_segment[segment];
    const OpenCube& block = blocks[number];
    const auto within = static_cast<uint32_t>(segment - block.first_segment);
    if (within % kPieceSegments != 0) return;
    const size_t place =
        within == 0 ? number
                    : blocks.size() + block.first_extra_piece + within / kPieceSegments - 1;
    shortfalls[place] = kPieceSplats - lesser(block.splats - within * kSegmentSplats, kPieceSplats);
    pieces[place] = static_cast<uint32_t>(segment);
  }
};

// A NaN outside the splat's box, where it then adds nothing, without a branch.
__device__ float offset_in_box(const Footprint& splat, int axis, float voxel) {
  return box_holds(splat, axis, voxel) ? nearest_offset(splat, axis, voxel)
                                       : std::numeric_limits<float>::quiet_NaN();
}

__device__ void add_to_slice(const Footprint& splat, const Float3& corner, SliceDensity& density) {
  const float dx = offset_in_box(splat, 0, corner[0]);
  std::array<float, kBlockSide> dy{};
  std::array<float, kBlockSide> dz{};
  for (uint32_t step = 0; step < kBlockSide; ++step) {
    dy[step] = offset_in_box(splat, 1, corner[1] + static_cast<float>(step));
    dz[step] = offset_in_box(splat, 2, corner[2] + static_cast<float>(step));
  }
#pragma unroll
  for (uint32_t voxel = 0; voxel < kSliceVoxels; ++voxel)
    density[voxel] += density_at(splat, {dx, dy[voxel % kBlockSide], dz[voxel / kBlockSide]});
}

__device__ void add_to_slice(const Footprint& splat, const Chains& chains, const Float3& corner,
                             SliceDensity& density) {
#pragma unroll
  for (uint32_t voxel = 0; voxel < kSliceVoxels; ++voxel) {
    const uint32_t y = voxel % kBlockSide;
    const uint32_t z = voxel / kBlockSide;
    density[voxel] += watertight_density(
        splat, chains,
        {corner[0], corner[1] + static_cast<float>(y), corner[2] + static_cast<float>(z)});
  }
}

// Four threads a piece. They read the same footprints, and keep their sums in registers.
template <bool kIsWatertight>
struct AddUpPiece {
  DeviceFootprints scene;
  DeviceSpan<const OpenCube> blocks;
  DeviceSpan<const uint32_t> block_of_segment;
  DeviceSpan<const uint32_t> splats;
  DeviceSpan<const uint32_t> pieces;
  DeviceSpan<uint32_t> shared_sums;  // of the blocks with several pieces
  DeviceSpan<AtomicMask> masks;

  __device__ void operator()(size_t thread) const {
    const uint32_t segment = pieces[thread / kBlockSide];
    const auto x = static_cast<uint32_t>(thread % kBlockSide);
    const uint32_t number = block_of_segment[segment];
    const OpenCube& block = blocks[number];
    Float3 corner = Cube{block.name}.first_voxel();
    corner[0] += static_cast<float>(x);

    const size_t first = size_t{segment} * kSegmentSplats;
    const uint32_t count =
        lesser(block.splats - (segment - block.first_segment) * kSegmentSplats, kPieceSplats);
    SliceDensity density{};
#pragma unroll 1
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t splat = splats[first + i];
      const Footprint footprint = scene.footprints[splat];
      if constexpr (kIsWatertight) {
        add_to_slice(footprint, Chains(scene.chains[splat]), corner, density);
      } else {
        add_to_slice(footprint, corner, density);
      }
    }
    if (block.splats > kPieceSplats)
      add_other_pieces(size_t{block.first_extra_piece} * kBlockVoxels + x, density);

    AtomicMask solid = 0;
#pragma unroll
    for (uint32_t voxel = 0; voxel < kSliceVoxels; ++voxel)
      solid |= density[voxel] >= kSolidDensity ? AtomicMask{1} << kBlockSide * voxel : 0;
    if (solid != 0) atomicOr(&masks[number], solid << x);
  }

  // Whichever piece takes a sum over the threshold sees that, so it is harmless if the sum later
  // wraps around.
  __device__ void add_other_pieces(size_t first_sum, SliceDensity& density) const {
#pragma unroll
    for (uint32_t voxel = 0; voxel < kSliceVoxels; ++voxel) {
      if (density[voxel] == 0 || density[voxel] >= kSolidDensity) continue;
      density[voxel] +=
          atomicAdd(&shared_sums[first_sum + size_t{kBlockSide} * voxel], density[voxel]);
    }
  }
};

// A block with a solid voxel tallies one in the low half, and one more in the high half if it will
// stay mixed. There is one more tally than there are blocks, so that a scan leaves the total there.
constexpr uint64_t kOneMixed = uint64_t{1} << 32;

struct TallyBlock {
  DeviceSpan<const AtomicMask> masks;
  DeviceSpan<uint64_t> tallies;

  __device__ void operator()(size_t block) const {
    const uint64_t mask = block < masks.size() ? masks[block] : 0;
    tallies[block] = (mask != 0 ? 1 : 0) + (stays_mixed(mask) ? kOneMixed : 0);
  }
};

struct EmitBlock {
  DeviceSpan<const OpenCube> blocks;
  DeviceSpan<const AtomicMask> masks;
  DeviceSpan<const uint64_t> tallies_before;
  DeviceSpan<uint64_t> cell_names;
  DeviceSpan<uint64_t> cell_masks;

  __device__ void operator()(size_t block) const {
    if (masks[block] == 0) return;
    const size_t place = tallies_before[block] % kOneMixed;
    cell_names[place] = blocks[block].name;
    cell_masks[place] = masks[block];
  }
};

DeviceArray<uint32_t> pieces_by_length(Stream& stream, const Frontier& blocks) {
  auto pieces = stream.array<uint32_t>(blocks.cubes.size() + blocks.extra_pieces);
  auto shortfalls = stream.array<uint64_t>(pieces.size());
  stream.for_each(blocks.cube_of_segment.size(),
                  ListPiece{blocks.cubes.span(), blocks.cube_of_segment.span(), shortfalls.span(),
                            pieces.span()});
  stream.sort_pairs(shortfalls, pieces, highest_bit(kPieceSplats - 1) + 1);
  return pieces;
}

template <bool kIsWatertight>
DeviceArray<AtomicMask> masks_of(Stream& stream, const DeviceFootprints& splats,
                                 const Frontier& blocks) {
  const DeviceArray<uint32_t> pieces = pieces_by_length(stream, blocks);
  auto sums = stream.zeros<uint32_t>(size_t{blocks.extra_pieces} * kBlockVoxels);
  auto masks = stream.zeros<AtomicMask>(blocks.cubes.size());
  stream.for_each(
      pieces.size() * kBlockSide,
      AddUpPiece<kIsWatertight>{splats, blocks.cubes.span(), blocks.cube_of_segment.span(),
                                blocks.splats.span(), pieces.span(), sums.span(), masks.span()});
  return masks;
}

}  // namespace

uint64_t bytes_to_rasterize(uint64_t blocks, uint64_t extra_pieces) {
  // A piece while it is sorted, or later a block's mask, tally and cell.
  constexpr uint64_t kPieceBytes = 32;
  return (blocks + extra_pieces) * kPieceBytes + extra_pieces * kBlockVoxels * sizeof(uint32_t);
}

void rasterize_blocks(Stream& stream, const DeviceFootprints& splats, const Frontier& blocks,
                      FoundCells& found) {
  const size_t count = blocks.cubes.size();
  const DeviceArray<AtomicMask> masks = splats.chains.empty()
                                            ? masks_of<false>(stream, splats, blocks)
                                            : masks_of<true>(stream, splats, blocks);
  auto tallies = stream.array<uint64_t>(count + 1);
  stream.for_each(tallies.size(), TallyBlock{masks.span(), tallies.span()});
  stream.scan(tallies);
  const uint64_t total = stream.read(tallies, count);
  found.size.found_mixed_blocks(total / kOneMixed);
  Cells<Stream> cells{stream.array<uint64_t>(total % kOneMixed),
                      stream.array<uint64_t>(total % kOneMixed)};
  stream.for_each(count, EmitBlock{blocks.cubes.span(), masks.span(), tallies.span(),
                                   cells.names.span(), cells.masks.span()});
  found.parts.push_back(std::move(cells));
}

}  // namespace splatkiln::cuda
