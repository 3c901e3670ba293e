#include "collision/voxel_set.hpp"

#include <algorithm>
#include <new>

#include "core/system_limits.hpp"

namespace splatkiln {
namespace {

const Brick kEmptyBrick;
constexpr Brick kFullBrick = [] {
  Brick brick;
  brick.rows.fill(0xffff);
  return brick;
}();

// A control group kills a process that takes too much, so each thread looks ahead now and then.
void expect_allocation(size_t bytes) {
  constexpr size_t kBytesPerLook = size_t{8} << 20;
  thread_local size_t since_look = 0;
  since_look += bytes;
  if (since_look < kBytesPerLook) return;
  since_look = 0;
  if (available_memory_bytes() < 2 * kBytesPerLook * thread_count()) throw std::bad_alloc();
}

Region crop(const Region& region, const Place& place, const VoxelBox& grid) {
  if (!region.is_mixed() || contains(grid, place.box())) return region;
  if (place.level == 0) return leaf_in(grid, place, region.brick());
  return branch_in(grid, place, [&](uint32_t octant, const Place& child) {
    return crop(region.child(octant), child, grid);
  });
}

Region extend(const Region& region, const Place& place, const VoxelBox& from, const VoxelBox& to) {
  if (region.is_empty() || overlap(from, place.box()).empty()) return {};
  if (contains(from, place.box())) return region;
  if (place.level == 0) return leaf_in(to, place, place.brick_of(from) &= region.brick());
  return branch_in(to, place, [&](uint32_t octant, const Place& child) {
    return extend(region.child(octant), child, from, to);
  });
}

Region invert(const Region& region, const Place& place, const VoxelBox& grid) {
  if (!region.is_mixed()) return region.is_full() ? Region() : Region::full();
  if (place.level == 0) return leaf_in(grid, place, ~region.brick());
  return branch_in(grid, place, [&](uint32_t octant, const Place& child) {
    return invert(region.child(octant), child, grid);
  });
}

Region unite(const Region& first, const Region& second, const Place& place, const VoxelBox& grid) {
  if (first.is_full() || second.is_empty()) return first;
  if (second.is_full() || first.is_empty()) return second;
  if (place.level == 0) return leaf_in(grid, place, Brick(first.brick()) |= second.brick());
  return branch_in(grid, place, [&](uint32_t octant, const Place& child) {
    return unite(first.child(octant), second.child(octant), child, grid);
  });
}

}  // namespace

Brick Place::brick_of(VoxelBox box) const {
  if (box.empty()) return {};
  return Brick::of_box(moved(box, {-corner[0], -corner[1], -corner[2]}));
}

Region Region::of(const Brick& brick) {
  if (brick.is_empty()) return {};
  if (brick.is_full()) return full();
  expect_allocation(sizeof brick);
  return Region(std::make_shared<const Brick>(brick));
}

Region Region::of(Children children) {
  if (std::all_of(children.begin(), children.end(), std::mem_fn(&Region::is_empty))) return {};
  if (std::all_of(children.begin(), children.end(), std::mem_fn(&Region::is_full))) return full();
  expect_allocation(sizeof children);
  return Region(std::make_shared<const Children>(std::move(children)));
}

const Brick& Region::brick() const {
  if (is_mixed()) return *static_cast<const Brick*>(node_.get());
  return is_full() ? kFullBrick : kEmptyBrick;
}

Region leaf_in(const VoxelBox& grid, const Place& place, Brick brick) {
  if (contains(grid, place.box())) return Region::of(brick);
  const Brick inside = place.brick_of(grid);
  return (brick &= inside) == inside ? Region::full() : Region::of(brick);
}

VoxelSet cropped(const VoxelSet& set, const VoxelBox& grid) {
  return {grid, set.top, crop(set.root, set.top, grid)};
}

VoxelSet in_larger_grid(const VoxelSet& set, const VoxelBox& grid) {
  return {grid, set.top, extend(set.root, set.top, set.grid, grid)};
}

VoxelSet complement(const VoxelSet& set) {
  return {set.grid, set.top, invert(set.root, set.top, set.grid)};
}

VoxelSet united(const VoxelSet& first, const VoxelSet& second) {
  return {first.grid, first.top, unite(first.root, second.root, first.top, first.grid)};
}

}  // namespace splatkiln
