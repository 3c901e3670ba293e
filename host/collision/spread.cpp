#include "collision/spread.hpp"

#include <algorithm>
#include <atomic>
#include <memory_resource>
#include <span>

#include "core/error.hpp"
#include "core/voxel_grid.hpp"

namespace splatkiln {
namespace {

// The union of a set's copies, moved along one axis by each distance from `least` to `most`. It
// goes top-down: a cube carries the cubes of its own size and line that can reach it.
class Spreader {
 public:
  Spreader(const VoxelSet& set, int axis, int32_t least, int32_t most, const VoxelBox& new_grid,
           const ProgressShare& progress)
      : set_(set),
        axis_(axis),
        least_(least),
        most_(most),
        new_grid_(new_grid),
        progress_(progress) {}

  [[nodiscard]] VoxelSet run() const {
    const std::array sources{Source{set_.top.corner[axis_], &set_.root}};
    VoxelSet spread{new_grid_, set_.top, branch(set_.top, sources)};
    progress_.advance(1);
    return spread;
  }

 private:
  struct Source {
    int32_t start;
    const Region* region;
  };
  struct Range {
    int32_t first;
    int32_t last;
  };

  [[nodiscard]] Range part_in(const VoxelBox& grid, int32_t start, int32_t side) const {
    return {std::max(start, grid.min[axis_]), std::min(start + side - 1, grid.max[axis_])};
  }

  [[nodiscard]] Region branch(const Place& place, std::span<const Source> sources) const {
    // A few huge cubes can have any surface. This much would not fit the format, or the memory.
    constexpr uint64_t kMostCubes = kMaxOctreeEntries / 8;
    if (place.level == 1 && ++cubes_ > kMostCubes)
      throw LimitError("the voxels' surface is too large");
    keep_alive_at(place, progress_);
    return branch_in(new_grid_, place, [&](uint32_t octant, const Place& child) {
      return fill(child, octant, sources);
    });
  }

  [[nodiscard]] Region fill(const Place& place, uint32_t octant,
                            std::span<const Source> parents) const {
    std::array<Source, 32> room;
    std::pmr::monotonic_buffer_resource memory(room.data(), sizeof room);
    std::pmr::vector<Source> sources(&memory);
    sources.reserve(2 * parents.size());

    const Range own = part_in(new_grid_, place.corner[axis_], place.side());
    int32_t first_uncovered = own.first;
    for (const Source& parent : parents) {
      for (uint32_t half = 0; half < 2; ++half) {
        const Region& region = parent.region->child((octant & ~(1U << axis_)) | half << axis_);
        if (region.is_empty()) continue;
        const int32_t start = parent.start + static_cast<int32_t>(half) * place.side();
        const auto [first, last] = part_in(set_.grid, start, place.side());
        if (first > last || last + most_ < own.first || first + least_ > own.last) continue;
        if (region.is_full() && first + least_ <= first_uncovered)
          first_uncovered = last + most_ + 1;
        if (first_uncovered > own.last) return Region::full();
        sources.push_back({start, &region});
      }
    }
    if (sources.empty()) return {};
    return place.level == 0 ? leaf(place, sources) : branch(place, sources);
  }

  [[nodiscard]] Region leaf(const Place& place, std::span<const Source> sources) const {
    constexpr int kFarthest = Brick::kSide - 1;
    Brick sum;
    // Those that reach every voxel of the line are spread together.
    Brick near;
    for (const Source& source : sources) {
      const int32_t offset = source.start - place.corner[axis_];
      if (source.region->is_full()) {
        const auto [first, last] = part_in(set_.grid, source.start, Brick::kSide);
        VoxelBox slab = place.box();
        slab.min[axis_] = first + least_;
        slab.max[axis_] = last + most_;
        sum |= place.brick_of(slab);
      } else if (offset + least_ <= -kFarthest && offset + most_ >= kFarthest) {
        near |= source.region->brick();
      } else {
        sum.add_spread(source.region->brick(), axis_, offset + least_, offset + most_);
      }
    }
    if (!near.is_empty()) sum.add_spread(near, axis_, -kFarthest, kFarthest);
    return leaf_in(new_grid_, place, sum);
  }

  const VoxelSet& set_;
  int axis_;
  int32_t least_;
  int32_t most_;
  VoxelBox new_grid_;
  ProgressShare progress_;
  mutable std::atomic<uint64_t> cubes_ = 0;
};

struct Shaded {
  Region region;
  Region shade;  // the region's top layer, repeated at every height
};

// The shade is the same at every height, so an empty cube shares it and costs nothing.
Shaded shade_upward(const Region& own, const Region& shade, const Place& place,
                    const ProgressShare& progress) {
  if (shade.is_full() || own.is_empty()) return {shade, shade};
  if (own.is_full()) return {own, own};
  if (place.level == 0) {
    Brick region = shade.brick();
    region.add_spread(own.brick(), 1, 0, Brick::kSide);
    Brick top;
    top.add_spread(region, 1, -Brick::kSide, 0);
    return {Region::of(region), Region::of(top)};
  }
  keep_alive_at(place, progress);
  constexpr uint32_t kUpper = 2;
  Region::Children regions;
  Region::Children shades;
  for_each_octant(place, [&](uint32_t lower) {
    if ((lower & kUpper) != 0) return;
    const uint32_t upper = lower | kUpper;
    const Shaded below =
        shade_upward(own.child(lower), shade.child(lower), place.child(lower), progress);
    const Shaded above = shade_upward(own.child(upper), below.shade, place.child(upper), progress);
    regions[lower] = below.region;
    regions[upper] = above.region;
    shades[lower] = shades[upper] = above.shade;
  });
  return {Region::of(std::move(regions)), Region::of(std::move(shades))};
}

}  // namespace

VoxelSet dilated(VoxelSet set, const Reach& reach, const ProgressShare& progress) {
  // A longer first step would find the inside of its result brick by brick. After it, full cubes
  // stand for the inside, and the steps can grow with them.
  constexpr int32_t kFirstStep = 64;
  for (const int axis : {1, 2, 0}) {
    const int32_t whole =
        std::min(axis == 1 ? reach.up : reach.across, set.grid.max[axis] - set.grid.min[axis]);
    if (whole == 0) progress.advance(1, 3);
    for (int32_t done = 0, step = 0; done < whole; done += step) {
      step = std::min(whole - done, std::max(kFirstStep, 2 * done));
      set = Spreader(set, axis, -step, step, set.grid, progress.part(step / (3.0 * whole))).run();
    }
  }
  return set;
}

VoxelSet widened(const VoxelSet& set, int32_t x, int32_t z, const ProgressShare& progress) {
  const ProgressShare half = progress.part(0.5);
  return Spreader(Spreader(set, 2, -z, z, set.grid, half).run(), 0, -x, x, set.grid, half).run();
}

VoxelSet with_all_above(const VoxelSet& set, const ProgressShare& progress) {
  const Region shaded = shade_upward(set.root, {}, set.top, progress).region;
  progress.advance(1);
  return cropped({set.grid, set.top, shaded}, set.grid);
}

VoxelSet moved_to_origin(VoxelSet set, const ProgressShare& progress) {
  const ProgressShare third = progress.part(1.0 / 3);
  for (int axis = 0; axis < 3; ++axis) {
    Int3 move{};
    move[axis] = -set.grid.min[axis];
    if (move[axis] == 0) third.advance(1);
    if (move[axis] != 0)
      set = Spreader(set, axis, move[axis], move[axis], moved(set.grid, move), third).run();
  }
  return set;
}

}  // namespace splatkiln
