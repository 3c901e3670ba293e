// The reference sorts each long run of equal codes again, recursively. Here all runs of one depth
// are sorted at once, by a key that holds the run's number above the code.
#include <bit>

#include "core/morton.hpp"
#include "cuda/stages.cuh"

namespace splatkiln::cuda {
namespace {

// A run's place in the order, and where its splats start among those of this round.
struct Run {
  uint32_t first_place;
  uint32_t first_item;
};

// Bounds as unsigned numbers that only grow from zero, so that one atomic serves both ends.
struct RankedBounds {
  UInt3 inverted_min;
  UInt3 max;
};

// Keeps the order of floats. It tells -0 from +0, which no Morton code does.
__device__ uint32_t rank_of(float value) {
  const auto bits = bits_as<uint32_t>(value);
  return bits >> 31 != 0 ? ~bits : bits | 0x80000000U;
}

__device__ float float_of(uint32_t rank) {
  return bits_as<float>(rank >> 31 != 0 ? rank & 0x7fffffffU : ~rank);
}

__device__ size_t run_of(uint64_t key) { return key >> kMortonBits; }

struct NumberInOrder {
  DeviceSpan<uint32_t> order;

  __device__ void operator()(size_t place) const { order[place] = static_cast<uint32_t>(place); }
};

struct NameSplats {
  DeviceSpan<const uint32_t> names;
  DeviceSpan<uint32_t> places;

  __device__ void operator()(size_t place) const { places[place] = names[places[place]]; }
};

struct TakePositions {
  SplatReader splats;
  DeviceSpan<Float3> positions;

  __device__ void operator()(size_t splat) const { positions[splat] = splats.position(splat); }
};

struct ListItems {
  DeviceSpan<const Run> runs;
  DeviceSpan<const uint32_t> order;
  DeviceSpan<const Float3> positions;
  DeviceSpan<uint64_t> keys;
  DeviceSpan<uint32_t> splats;
  DeviceSpan<Float3> item_positions;

  __device__ void operator()(size_t item) const {
    const size_t run =
        first_where(1, runs.size(), [&](size_t i) { return runs[i].first_item > item; }) - 1;
    const uint32_t splat = order[runs[run].first_place + (item - runs[run].first_item)];
    keys[item] = uint64_t{run} << kMortonBits;
    splats[item] = splat;
    item_positions[item] = positions[splat];
  }
};

// A block bounds a tile of items, a row at a time. A thread takes one coordinate of each row, so
// neighbouring threads read neighbouring floats.
constexpr unsigned kRowItems = 64;
constexpr unsigned kRowFloats = 3 * kRowItems;
constexpr unsigned kTileItems = 32 * kRowItems;
// Unless there is only one, each run is longer than kLongestFinalRun.
constexpr unsigned kMostRunsInTile = kTileItems / kLongestFinalRun + 1;

__global__ void __launch_bounds__(kRowFloats)
    bound_runs(DeviceSpan<const float> coordinates, DeviceSpan<const uint64_t> keys,
               DeviceSpan<RankedBounds> bounds) {
  __shared__ std::array<RankedBounds, kMostRunsInTile> in_tile;

  const unsigned thread = threadIdx.x;
  const unsigned axis = thread % 3;
  const size_t first = size_t{blockIdx.x} * kTileItems;
  const size_t end = lesser(first + kTileItems, keys.size());
  const size_t first_run = run_of(keys[first]);
  if (thread < kMostRunsInTile) in_tile[thread] = {};
  __syncthreads();

  size_t run = first_run;
  uint32_t inverted_min = 0;
  uint32_t max = 0;
  const auto hand_in = [&] {
    atomicMax(&in_tile[run - first_run].inverted_min[axis], inverted_min);
    atomicMax(&in_tile[run - first_run].max[axis], max);
    inverted_min = max = 0;
  };
  for (size_t item = first + thread / 3; item < end; item += kRowItems) {
    const size_t own_run = run_of(keys[item]);
    if (own_run != run) hand_in();
    run = own_run;
    const uint32_t rank = rank_of(coordinates[3 * item + axis]);
    inverted_min = greater(inverted_min, ~rank);
    max = greater(max, rank);
  }
  hand_in();
  __syncthreads();

  const unsigned slot = thread / 3;
  if (first_run + slot > run_of(keys[end - 1])) return;
  atomicMax(&bounds[first_run + slot].inverted_min[axis], in_tile[slot].inverted_min[axis]);
  atomicMax(&bounds[first_run + slot].max[axis], in_tile[slot].max[axis]);
}

struct FrameRuns {
  DeviceSpan<const RankedBounds> bounds;
  DeviceSpan<MortonFrame> frames;

  __device__ void operator()(size_t run) const {
    Box<float> box;
    for (int axis = 0; axis < 3; ++axis) {
      box.min[axis] = float_of(~bounds[run].inverted_min[axis]);
      box.max[axis] = float_of(bounds[run].max[axis]);
    }
    frames[run] = MortonFrame::around(box);
  }
};

struct AddCodes {
  DeviceSpan<const Float3> item_positions;
  DeviceSpan<const MortonFrame> frames;
  DeviceSpan<uint64_t> keys;

  __device__ void operator()(size_t item) const {
    keys[item] |= frames[run_of(keys[item])].code(item_positions[item]);
  }
};

// The first item of a long run tallies one run, in the high half, and its length, in the low half.
// One scan then numbers both the next round's runs and their items.
constexpr uint64_t kOneRun = uint64_t{1} << 32;

struct StoreOrderAndTally {
  DeviceSpan<const Run> runs;
  DeviceSpan<const MortonFrame> frames;
  DeviceSpan<const uint64_t> keys;
  DeviceSpan<const uint32_t> splats;
  DeviceSpan<uint32_t> order;
  DeviceSpan<uint64_t> tallies;

  __device__ void operator()(size_t item) const {
    const uint64_t key = keys[item];
    const Run run = runs[run_of(key)];
    order[run.first_place + (item - run.first_item)] = splats[item];

    const size_t far = item + kLongestFinalRun;
    tallies[item] = 0;
    if (far >= keys.size() || keys[far] != key || (item > 0 && keys[item - 1] == key) ||
        frames[run_of(key)].is_point()) {
      return;
    }
    const size_t end = first_where(far, keys.size(), [&](size_t i) { return keys[i] != key; });
    tallies[item] = kOneRun + (end - item);
  }
};

struct EmitLongRuns {
  DeviceSpan<const Run> runs;
  DeviceSpan<const uint64_t> keys;
  DeviceSpan<const uint64_t> tallies_before;
  DeviceSpan<Run> long_runs;

  // No long run starts at the last item, so it is not asked.
  __device__ void operator()(size_t item) const {
    const uint64_t before = tallies_before[item];
    if (tallies_before[item + 1] == before) return;
    const Run run = runs[run_of(keys[item])];
    long_runs[before / kOneRun] = {run.first_place + static_cast<uint32_t>(item - run.first_item),
                                   static_cast<uint32_t>(before % kOneRun)};
  }
};

DeviceArray<MortonFrame> frame_runs(Stream& stream, DeviceSpan<const Float3> item_positions,
                                    DeviceSpan<const uint64_t> keys, size_t runs) {
  auto bounds = stream.zeros<RankedBounds>(runs);
  auto frames = stream.array<MortonFrame>(runs);
  stream.launch(bound_runs, ceil_div(keys.size(), kTileItems), kRowFloats,
                item_positions.parts<float>(), keys, bounds.span());
  stream.for_each(runs, FrameRuns{bounds.span(), frames.span()});
  return frames;
}

// Sorts the `items` splats in `runs`. Replaces both with what needs sorting again.
void sort_round(Stream& stream, DeviceSpan<const Float3> positions, DeviceSpan<uint32_t> order,
                DeviceArray<Run>& runs, size_t& items,
                const std::optional<MortonFrame>& only_frame) {
  auto keys = stream.array<uint64_t>(items);
  auto splats = stream.array<uint32_t>(items);
  auto item_positions = stream.array<Float3>(items);
  stream.for_each(items, ListItems{runs.span(), order, positions, keys.span(), splats.span(),
                                   item_positions.span()});
  const auto frames = only_frame
                          ? stream.to_device(std::span(&*only_frame, 1))
                          : frame_runs(stream, item_positions.span(), keys.span(), runs.size());
  stream.for_each(items, AddCodes{item_positions.span(), frames.span(), keys.span()});
  item_positions = {};
  stream.sort_pairs(keys, splats, kMortonBits + static_cast<int>(std::bit_width(runs.size() - 1)));

  auto tallies = stream.array<uint64_t>(items);
  stream.for_each(items, StoreOrderAndTally{runs.span(), frames.span(), keys.span(), splats.span(),
                                            order, tallies.span()});
  const uint64_t total = stream.exclusive_scan(tallies);
  auto long_runs = stream.array<Run>(total / kOneRun);
  if (total != 0) {
    stream.for_each(items - 1,
                    EmitLongRuns{runs.span(), keys.span(), tallies.span(), long_runs.span()});
  }
  runs = std::move(long_runs);
  items = total % kOneRun;
}

}  // namespace

DeviceArray<uint32_t> morton_places(Stream& stream, DeviceSpan<const Float3> positions,
                                    const std::optional<MortonFrame>& frame) {
  auto places = stream.array<uint32_t>(positions.size());
  stream.for_each(places.size(), NumberInOrder{places.span()});
  auto runs = stream.zeros<Run>(1);
  for (size_t items = positions.size(), round = 0; items > 0; ++round)
    sort_round(stream, positions, places.span(), runs, items, round == 0 ? frame : std::nullopt);
  return places;
}

DeviceArray<uint32_t> morton_order(Stream& stream, const SplatReader& splats) {
  auto positions = stream.array<Float3>(splats.size());
  stream.for_each(positions.size(), TakePositions{splats, positions.span()});
  return morton_places(stream, positions.span(), std::nullopt);
}

void sort_at_once(Stream& stream, const Splat* splats, std::span<uint32_t> order,
                  const std::optional<MortonFrame>& frame) {
  auto positions = stream.array<Float3>(order.size());
  stream.upload_each(positions.span(), [=](size_t i) { return splats[order[i]].position; });
  DeviceArray<uint32_t> places = morton_places(stream, positions.span(), frame);
  // A list of all splats needs no names. A list without a frame ascends, so its last one tells.
  if (!order.empty() && (frame || order.back() != order.size() - 1)) {
    const auto names = stream.to_device<uint32_t>(order);
    stream.for_each(places.size(), NameSplats{names.span(), places.span()});
  }
  stream.download(places.span(), order.data());
}

}  // namespace splatkiln::cuda
