// Top-down and level by level over (cube, splat) pairs: bound, judge, scan, emit. A level that
// would not fit the memory goes on in batches, depth first.
//
// Atomics place the splats in their lists, so a list's order varies from run to run. Density is
// a sum of whole numbers, so the voxels don't.
#include <algorithm>

#include "cuda/level_counts.hpp"
#include "cuda/rasterizer.cuh"

namespace splatkiln::cuda {
namespace {

// The sums over all splats that a cube hands to one child. The atomics want this very type.
struct ChildTally {
  unsigned long long least;
  unsigned long long greatest;
  uint32_t splats;
  uint32_t handed_over;
};

// The entries of the bins that lie in a child. Its own are in the middle, as its name is.
struct alignas(16) ChildEntries {
  uint32_t first;
  uint32_t first_own;
  uint32_t own;
  uint32_t end;
};

// A byte an octant, and in that a bit for each splat of a segment that reaches the octant.
using KeptSplats = uint64_t;
static_assert(kSegmentSplats <= 8);

// One thread a segment, for all eight children: along an axis they share two ranges of offsets.
template <bool kIsWatertight>
struct BoundSegment {
  DeviceSpan<const Footprint> footprints;
  DeviceSpan<const OpenCube> cubes;
  DeviceSpan<const uint32_t> cube_of_segment;
  DeviceSpan<const uint32_t> splats;
  float child_side;
  DeviceSpan<KeptSplats> kept_splats;
  DeviceSpan<ChildTally> tallies;

  // Returns the lowest bit of each octant's byte that the splat reaches.
  __device__ KeptSplats add_splat(Footprint splat, const Float3& corner,
                                  std::array<DensityBounds, 8>& sums) const {
    // It is 0 already. Saying so spares the standard model the other's arithmetic.
    if (!kIsWatertight) splat.margin = 0;
    std::array<std::array<OffsetRange, 2>, 3> ranges{};
    for (int axis = 0; axis < 3; ++axis) {
      ranges[axis] = {offset_range(splat, axis, corner[axis], child_side),
                      offset_range(splat, axis, corner[axis] + child_side, child_side)};
    }
    KeptSplats reached = 0;
#pragma unroll
    for (uint32_t octant = 0; octant < 8; ++octant) {
      const DensityBounds bounds = density_bounds(
          splat, ranges[0][octant & 1], ranges[1][octant >> 1 & 1], ranges[2][octant >> 2]);
      sums[octant].least += bounds.least;
      sums[octant].greatest += bounds.greatest;
      reached |= bounds.greatest != 0 ? KeptSplats{1} << 8 * octant : 0;
    }
    return reached;
  }

  __device__ void operator()(size_t segment) const {
    const size_t parent = cube_of_segment[segment];
    const OpenCube& cube = cubes[parent];
    const Float3 corner = Cube{cube.name}.first_voxel();
    const uint32_t before = static_cast<uint32_t>(segment - cube.first_segment) * kSegmentSplats;
    const uint32_t count = lesser(cube.splats - before, kSegmentSplats);
    std::array<DensityBounds, 8> sums{};
    KeptSplats kept = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < count; ++i)
      kept |= add_splat(footprints[splats[segment * kSegmentSplats + i]], corner, sums) << i;
    kept_splats[segment] = kept;

#pragma unroll
    for (uint32_t octant = 0; octant < 8; ++octant) {
      const DensityBounds sum = sums[octant];
      if (sum.greatest == 0) continue;
      ChildTally& tally = tallies[parent * 8 + octant];
      if (sum.least != 0) atomicAdd(&tally.least, static_cast<unsigned long long>(sum.least));
      atomicAdd(&tally.greatest, static_cast<unsigned long long>(sum.greatest));
      atomicAdd(&tally.splats, static_cast<uint32_t>(count_ones(kept >> 8 * octant & 0xff)));
    }
  }
};

__device__ Cube child_cube(DeviceSpan<const OpenCube> cubes, size_t child) {
  return Cube{cubes[child / 8].name}.child(static_cast<uint32_t>(child % 8));
}

// `counts` holds one more than there are children, so that a scan leaves the total there.
struct JudgeChild {
  DeviceSpan<const OpenCube> cubes;
  DeviceSpan<const ChildTally> tallies;
  DeviceSpan<const uint64_t> entry_names;
  DeviceSpan<ChildEntries> entries;
  DeviceSpan<LevelCounts> counts;

  [[nodiscard]] __device__ uint32_t first_from(uint64_t name, uint32_t begin, uint32_t end) const {
    while (begin < end) {
      const uint32_t middle = begin + (end - begin) / 2;
      const bool is_before = entry_names[middle] < name;
      begin = is_before ? middle + 1 : begin;
      end = is_before ? end : middle;
    }
    return begin;
  }

  [[nodiscard]] __device__ ChildEntries entries_in(Cube cube, const OpenCube& parent) const {
    const uint32_t first = first_from(cube.first_name(), parent.first_entry, parent.end_entry);
    const uint32_t end = first_from(cube.last_name() + 1, first, parent.end_entry);
    if (cube.volume() == 1) return {first, first, end - first, end};
    const uint32_t first_own = first_from(cube.name, first, end);
    return {first, first_own, first_from(cube.name + 1, first_own, end) - first_own, end};
  }

  [[nodiscard]] __device__ LevelCounts judge(size_t child) const {
    const ChildTally tally = tallies[child];
    if (tally.least >= kSolidDensity) return {1, 0, 0, 0};
    const Cube cube = child_cube(cubes, child);
    const ChildEntries inside = entries_in(cube, cubes[child / 8]);
    // The bounds know nothing yet of the splats that are filed inside it.
    if (tally.greatest < kSolidDensity && inside.first == inside.end) return {};
    entries[child] = inside;
    const uint32_t splats = inside.own + tally.splats;
    return {0, 1, (splats + kSegmentSplats - 1) / kSegmentSplats,
            cube.volume() == 1 ? (splats - 1) / kPieceSplats : 0};
  }

  __device__ void operator()(size_t child) const {
    counts[child] = child < tallies.size() ? judge(child) : LevelCounts{};
  }
};

struct EmitSolidChild {
  DeviceSpan<const OpenCube> cubes;
  DeviceSpan<const LevelCounts> counts_before;
  DeviceSpan<uint64_t> names;
  DeviceSpan<uint64_t> masks;

  __device__ void operator()(size_t child) const {
    const uint32_t place = counts_before[child].solid;
    if (counts_before[child + 1].solid == place) return;
    names[place] = child_cube(cubes, child).name;
    masks[place] = kFullMask;
  }
};

// Consecutive children that go on together.
struct Batch {
  size_t begin;
  size_t end;
  LevelCounts before;
  LevelCounts own;
};

struct EmitOpenChild {
  Batch batch;
  DeviceSpan<const OpenCube> cubes;
  DeviceSpan<const ChildTally> tallies;
  DeviceSpan<const ChildEntries> entries;
  DeviceSpan<const LevelCounts> counts_before;
  DeviceSpan<OpenCube> next_cubes;

  __device__ void operator()(size_t index) const {
    const size_t child = batch.begin + index;
    if (counts_before[child + 1].open == counts_before[child].open) return;
    const LevelCounts before = counts_before[child] - batch.before;
    const ChildEntries inside = entries[child];
    next_cubes[before.open] = {child_cube(cubes, child).name,
                               inside.own + tallies[child].splats,
                               before.segments,
                               inside.first_own,
                               inside.own,
                               inside.first,
                               inside.end,
                               before.extra_pieces};
  }
};

// Finds each segment's cube, and starts the lists with the splats that are filed under it.
struct StartSegment {
  DeviceSpan<const OpenCube> cubes;
  DeviceSpan<const uint32_t> entry_splats;
  DeviceSpan<uint32_t> cube_of_segment;
  DeviceSpan<uint32_t> splats;

  __device__ void operator()(size_t segment) const {
    const size_t number =
        first_where(1, cubes.size(), [&](size_t i) { return cubes[i].first_segment > segment; }) -
        1;
    cube_of_segment[segment] = static_cast<uint32_t>(number);
    const OpenCube& cube = cubes[number];
    const uint32_t before = static_cast<uint32_t>(segment - cube.first_segment) * kSegmentSplats;
    const uint32_t own = cube.own_entries;
    const uint32_t first = cube.first_own_entry + before;
    for (uint32_t i = 0; i < kSegmentSplats && before + i < own; ++i)
      splats[segment * kSegmentSplats + i] = entry_splats[first + i];
  }
};

// One thread a segment and octant.
struct HandOverSplats {
  Batch batch;
  size_t first_segment;
  DeviceSpan<const uint32_t> splats;
  DeviceSpan<const uint32_t> cube_of_segment;
  DeviceSpan<const KeptSplats> kept_splats;
  DeviceSpan<const ChildEntries> entries;
  DeviceSpan<const LevelCounts> counts_before;
  DeviceSpan<ChildTally> tallies;
  DeviceSpan<uint32_t> next_splats;

  __device__ void operator()(size_t index) const {
    const size_t segment = first_segment + index / 8;
    const auto kept = static_cast<uint32_t>(kept_splats[segment] >> 8 * (index % 8) & 0xff);
    const size_t child = size_t{cube_of_segment[segment]} * 8 + index % 8;
    if (kept == 0 || child < batch.begin || child >= batch.end) return;
    const uint32_t segments_before = counts_before[child].segments;
    if (counts_before[child + 1].segments == segments_before) return;
    size_t place = size_t{segments_before - batch.before.segments} * kSegmentSplats +
                   entries[child].own +
                   atomicAdd(&tallies[child].handed_over, static_cast<uint32_t>(count_ones(kept)));
#pragma unroll
    for (uint32_t i = 0; i < kSegmentSplats; ++i) {
      if ((kept >> i & 1) != 0) next_splats[place++] = splats[segment * kSegmentSplats + i];
    }
  }
};

// A frontier whose children are judged.
class Judgement {
 public:
  Judgement(Stream& stream, const DeviceFootprints& splats, const Bins& bins, Frontier frontier,
            FoundCells& found)
      : stream_(stream),
        bins_(bins),
        parents_(std::move(frontier)),
        kept_(stream.array<KeptSplats>(parents_.cube_of_segment.size())),
        tallies_(stream.zeros<ChildTally>(8 * parents_.cubes.size())),
        entries_(stream.array<ChildEntries>(children())),
        counts_before_(stream.array<LevelCounts>(children() + 1)) {
    splats.chains.empty() ? bound<false>(splats.footprints) : bound<true>(splats.footprints);
    stream.for_each(children() + 1,
                    JudgeChild{parents_.cubes.span(), tallies_.span(), bins.names.span(),
                               entries_.span(), counts_before_.span()});
    stream.scan(counts_before_);
    total_ = stream.read(counts_before_, children());
    rest_ = {0, children(), {}, total_};
    if (total_.solid == 0) return;
    Cells<Stream> cells{stream.array<uint64_t>(total_.solid), stream.array<uint64_t>(total_.solid)};
    stream.for_each(children(), EmitSolidChild{parents_.cubes.span(), counts_before_.span(),
                                               cells.names.span(), cells.masks.span()});
    found.parts.push_back(std::move(cells));
  }

  // Of the children that no batch has taken yet.
  [[nodiscard]] uint32_t open_children() const { return rest_.own.open; }
  [[nodiscard]] int child_level() const { return parents_.level - 1; }

  // The next batch of open children, and its part of all of them.
  std::pair<Frontier, double> take_batch() {
    Batch batch = rest_;
    while (batch.own.open > 1 && !fits(batch.own)) batch = front_of(batch);
    rest_ = {batch.end, rest_.end, batch.before + batch.own, rest_.own - batch.own};

    Frontier next{child_level(), stream_.array<OpenCube>(batch.own.open),
                  stream_.array<uint32_t>(batch.own.segments),
                  stream_.array<uint32_t>(size_t{batch.own.segments} * kSegmentSplats),
                  batch.own.extra_pieces};
    stream_.for_each(batch.end - batch.begin,
                     EmitOpenChild{batch, parents_.cubes.span(), tallies_.span(), entries_.span(),
                                   counts_before_.span(), next.cubes.span()});
    stream_.for_each(batch.own.segments,
                     StartSegment{next.cubes.span(), bins_.splats.span(),
                                  next.cube_of_segment.span(), next.splats.span()});
    const size_t first = first_segment(batch.begin / 8);
    stream_.for_each(8 * (first_segment(ceil_div(batch.end, 8)) - first),
                     HandOverSplats{batch, first, parents_.splats.span(),
                                    parents_.cube_of_segment.span(), kept_.span(), entries_.span(),
                                    counts_before_.span(), tallies_.span(), next.splats.span()});
    return {std::move(next), weight(batch.own) / weight(total_)};
  }

 private:
  [[nodiscard]] size_t children() const { return tallies_.size(); }

  static double weight(const LevelCounts& counts) {
    return static_cast<double>(counts.open) + counts.segments;
  }

  template <bool kIsWatertight>
  void bound(DeviceSpan<const Footprint> footprints) {
    stream_.for_each(kept_.size(),
                     BoundSegment<kIsWatertight>{
                         footprints, parents_.cubes.span(), parents_.cube_of_segment.span(),
                         parents_.splats.span(), static_cast<float>(kBlockSide << child_level()),
                         kept_.span(), tallies_.span()});
  }

  // Whether the batch and the work on it leave most of the memory to the levels below.
  [[nodiscard]] bool fits(const LevelCounts& batch) const {
    constexpr uint64_t kChildBytes =
        sizeof(ChildTally) + sizeof(ChildEntries) + sizeof(LevelCounts);
    // Also keeps the next level's counts within 32 bits.
    constexpr uint64_t kMostBytes = uint64_t{2} << 30;
    const uint64_t frontier =
        batch.open * sizeof(OpenCube) + batch.segments * sizeof(uint32_t) * (kSegmentSplats + 1);
    const uint64_t work = child_level() == 0
                              ? bytes_to_rasterize(batch.open, batch.extra_pieces)
                              : batch.open * kChildBytes * 8 + batch.segments * sizeof(KeptSplats);
    return frontier + work <= std::min(stream_.available_bytes() / 4, kMostBytes);
  }

  Batch front_of(const Batch& batch) {
    const size_t end = (batch.begin + batch.end) / 2;
    return {batch.begin, end, batch.before, stream_.read(counts_before_, end) - batch.before};
  }

  size_t first_segment(size_t cube) {
    if (cube == 0) return 0;
    if (cube == parents_.cubes.size()) return kept_.size();
    return stream_.read(parents_.cubes, cube).first_segment;
  }

  Stream& stream_;
  const Bins& bins_;
  Frontier parents_;
  DeviceArray<KeptSplats> kept_;
  DeviceArray<ChildTally> tallies_;
  DeviceArray<ChildEntries> entries_;
  DeviceArray<LevelCounts> counts_before_;
  LevelCounts total_{};
  Batch rest_{};
};

struct StartAtRoot {
  OpenCube root;
  DeviceSpan<OpenCube> cubes;
  DeviceSpan<uint32_t> splats;

  __device__ void operator()(size_t place) const {
    if (place == 0) cubes[0] = root;
    if (place < root.splats) splats[place] = static_cast<uint32_t>(place);
  }
};

// No footprint is filed under the root, since each touches at most two of its children an axis.
Frontier root_frontier(Stream& stream, size_t footprints, const Bins& bins, int root_level) {
  OpenCube root{};
  root.name = Cube::root(root_level).name;
  root.end_entry = static_cast<uint32_t>(bins.names.size());
  root.splats = root.end_entry == 0 ? static_cast<uint32_t>(footprints) : 0;
  const size_t segments = ceil_div(root.splats, kSegmentSplats);
  Frontier frontier{root_level, stream.array<OpenCube>(1), stream.zeros<uint32_t>(segments),
                    stream.array<uint32_t>(segments * kSegmentSplats)};
  stream.for_each(std::max(root.splats, 1U),
                  StartAtRoot{root, frontier.cubes.span(), frontier.splats.span()});
  return frontier;
}

}  // namespace

void descend(Stream& stream, const DeviceFootprints& splats, const Bins& bins, int root_level,
             double share, FoundCells& found, Progress& progress) {
  struct Waiting {
    Judgement judgement;
    double share;
  };
  // Only levels with batches still to hand out keep their memory.
  std::vector<Waiting> stack;
  Frontier frontier = root_frontier(stream, splats.footprints.size(), bins, root_level);
  for (;;) {
    if (frontier.level == 0) {
      rasterize_blocks(stream, splats, std::exchange(frontier, {}), found);
      progress.advance(share);
    } else if (Judgement judgement(stream, splats, bins, std::move(frontier), found);
               judgement.open_children() > 0) {
      found.size.opened(judgement.open_children(), judgement.child_level(), share);
      stack.push_back({std::move(judgement), share});
    } else {
      progress.advance(share);
    }
    if (stack.empty()) return;
    std::tie(frontier, share) = stack.back().judgement.take_batch();
    share *= stack.back().share;
    if (stack.back().judgement.open_children() == 0) stack.pop_back();
  }
}

}  // namespace splatkiln::cuda
