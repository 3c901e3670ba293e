#include "collision/columns.hpp"

#include <numeric>
#include <utility>

#include "collision/set_search.hpp"
#include "core/error.hpp"
#include "core/system_limits.hpp"

namespace splatkiln {
namespace {

// With the floors that are found on it.
constexpr uint64_t kBytesPerTile = 8'000;

[[noreturn]] void refuse_floors() {
  throw LimitError("there is not enough memory to find its floors", code::kOutOfMemory);
}

// The parts of the grid, each of its full height and at most 1,024 columns wide, that have a solid
// within `margin`. They come in the order of the tiles.
void split_into_patches(const VoxelSet& solid, const Place& place, int32_t margin, size_t most,
                        std::vector<VoxelBox>& patches) {
  constexpr int kPatchLevel = 6;
  VoxelBox patch = place.box();
  patch.max[1] = solid.grid.max[1];
  patch = overlap(patch, solid.grid);
  if (patch.empty() || !has_any(solid, Side::kIn, grown(patch, margin))) return;
  if (place.level <= kPatchLevel) {
    if (patches.size() == most) refuse_floors();
    return patches.push_back(patch);
  }
  for (const uint32_t lower : {0U, 1U, 4U, 5U})
    split_into_patches(solid, place.child(lower), margin, most, patches);
}

// A mixed cube of the size in question, or a full one of any size.
struct Segment {
  const Region* region;
  Run heights;
};

// From the lowest up.
struct Stack {
  int32_t x;
  int32_t z;
  std::vector<Segment> segments;
};

void split_into_tiles(const VoxelBox& grid, Stack stack, int level, size_t most,
                      std::vector<Stack>& tiles) {
  const int32_t side = Brick::kSide << level;
  if (stack.segments.empty() || stack.x > grid.max[0] || stack.x + side <= grid.min[0] ||
      stack.z > grid.max[2] || stack.z + side <= grid.min[2]) {
    return;
  }
  if (level == 0) {
    if (tiles.size() == most) refuse_floors();
    return tiles.push_back(std::move(stack));
  }
  const int32_t half = side / 2;
  for (const uint32_t lower : {0U, 1U, 4U, 5U}) {
    Stack part{stack.x + (lower % 2 == 1 ? half : 0), stack.z + (lower >= 4 ? half : 0), {}};
    for (const Segment& segment : stack.segments) {
      if (segment.region->is_full()) {
        part.segments.push_back(segment);
        continue;
      }
      for (const int32_t up : {0, 1}) {
        const Region& child = segment.region->child(lower + 2 * up);
        const int32_t bottom = segment.heights.bottom + up * half;
        if (!child.is_empty()) part.segments.push_back({&child, {bottom, bottom + half}});
      }
    }
    split_into_tiles(grid, std::move(part), level - 1, most, tiles);
  }
}

// Goes up a tile layer by layer, and notes where each column changes.
class TileScan {
 public:
  TileScan(const Stack& stack, const VoxelBox& grid) {
    const Brick inside = Place{{stack.x, grid.min[1], stack.z}}.brick_of(grid);
    for (const auto& [region, heights] : stack.segments) {
      const Run own{std::max(heights.bottom, grid.min[1]), std::min(heights.top, grid.max[1] + 1)};
      if (own.bottom >= own.top) continue;
      if (own.bottom != reached_) enter_layer(reached_, {}, 0);
      if (region->is_full()) enter_layer(own.bottom, inside, 0);
      for (int32_t y = own.bottom; y < own.top && region->is_mixed(); ++y)
        enter_layer(y, region->brick(), y - heights.bottom);
      reached_ = own.top;
    }
    enter_layer(reached_, {}, 0);
  }

  [[nodiscard]] TileLists<Run> runs() const {
    TileLists<Run>::Starts starts{};
    for (const Ended& ended : ended_) ++starts[ended.column + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<Run> runs(ended_.size());
    auto next = starts;
    for (const Ended& ended : ended_) runs[next[ended.column]++] = ended.run;
    return {starts, runs};
  }

 private:
  struct Ended {
    int column;
    Run run;
  };

  void enter_layer(int32_t y, const Brick& brick, int layer) {
    for (int z = 0; z < Brick::kSide; ++z) {
      const uint16_t row = brick.rows[layer + Brick::kSide * z];
      for (uint32_t changed = row ^ std::exchange(rows_[z], row); changed != 0;
           changed &= changed - 1) {
        const int x = lowest_bit(changed);
        const int column = x + Brick::kSide * z;
        if ((row >> x & 1) == 0) ended_.push_back({column, {bottoms_[column], y}});
        bottoms_[column] = y;
      }
    }
  }

  std::array<uint16_t, Brick::kSide> rows_{};
  std::array<int32_t, kTileColumns> bottoms_{};
  std::vector<Ended> ended_;
  int32_t reached_ = 0;
};

}  // namespace

Columns::Columns(const VoxelSet& solid, const DiscWidths& disc, const ProgressShare& progress) {
  const size_t most_tiles = std::min<uint64_t>(available_memory_bytes() / kBytesPerTile, 1 << 20);
  const auto radius = static_cast<int32_t>(disc.size()) - 1;
  // The widened solids take more memory than their runs, so they are made a patch at a time.
  std::vector<VoxelBox> patches;
  split_into_patches(solid, solid.top, radius, most_tiles, patches);
  for (const VoxelBox& patch : patches) {
    const ProgressShare half = progress.part(0.5 / static_cast<double>(patches.size()));
    const VoxelSet wider =
        widened(cropped(solid, overlap(grown(patch, radius), solid.grid)), disc, half);
    const auto [x, y, z] = wider.top.corner;
    const size_t first = tiles_.size();
    std::vector<Stack> stacks;
    split_into_tiles(patch, {x, z, {{&wider.root, {y, y + wider.top.side()}}}}, wider.top.level,
                     most_tiles - first, stacks);
    tiles_.resize(first + stacks.size());
    parallel_for(stacks.size(), [&](size_t index) {
      const Stack& stack = stacks[index];
      tiles_[first + index] = {stack.x, stack.z, TileScan(stack, patch).runs()};
      half.advance(1, stacks.size());
    });
  }
  for (const Tile& tile : tiles_)
    tile_indices_.emplace(key_of(tile.x, tile.z), tile_indices_.size());
}

const Columns::Tile* Columns::find(uint64_t key) const {
  const auto found = tile_indices_.find(key);
  return found == tile_indices_.end() ? nullptr : &tiles_[found->second];
}

Run Columns::Reader::gap_at(const Int3& voxel) {
  Run gap{INT32_MIN, INT32_MAX};
  for (const Run& run : at(voxel[0], voxel[2])) {
    if (run.bottom > voxel[1]) return {gap.bottom, run.bottom};
    gap.bottom = run.top;
  }
  return gap;
}

}  // namespace splatkiln
