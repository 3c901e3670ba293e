// A set of voxels in a grid, as an octree over bricks. Its cost follows the set's surface.
//
// What lies outside the grid doesn't count: a cube is full if its part inside the grid is. So the
// grid's own faces cost nothing, even for the air around a scene that is kilometres wide.
#pragma once

#include <memory>

#include "collision/brick.hpp"
#include "core/cube.hpp"
#include "core/parallel.hpp"
#include "core/progress_share.hpp"

namespace splatkiln {

// A cube of the tree. At level 0 it is a brick.
struct Place {
  Int3 corner{};
  int level = 0;

  [[nodiscard]] int32_t side() const { return Brick::kSide << level; }
  [[nodiscard]] VoxelBox box() const {
    return {corner, {corner[0] + side() - 1, corner[1] + side() - 1, corner[2] + side() - 1}};
  }
  [[nodiscard]] Place child(uint32_t octant) const {
    Place place{corner, level - 1};
    for (int axis = 0; axis < 3; ++axis)
      place.corner[axis] += static_cast<int32_t>(octant_half(octant, axis)) * place.side();
    return place;
  }
  // The brick that holds the part of `box` here.
  [[nodiscard]] Brick brick_of(VoxelBox box) const;
};

// What a cube holds. It never changes, so sets share what they have in common.
class Region {
 public:
  using Children = std::array<Region, 8>;

  Region() = default;
  static Region full() { return Region({std::shared_ptr<const void>(), &kFullTag}); }
  // Both throw std::bad_alloc before the system would end the process.
  static Region of(const Brick& brick);
  static Region of(Children children);

  [[nodiscard]] bool is_empty() const { return node_ == nullptr; }
  [[nodiscard]] bool is_full() const { return node_.get() == &kFullTag; }
  [[nodiscard]] bool is_mixed() const { return !is_empty() && !is_full(); }

  // Above level 0.
  [[nodiscard]] const Region& child(uint32_t octant) const {
    return is_mixed() ? (*static_cast<const Children*>(node_.get()))[octant] : *this;
  }
  // At level 0.
  [[nodiscard]] const Brick& brick() const;

 private:
  static constexpr char kFullTag = 0;

  explicit Region(std::shared_ptr<const void> node) : node_(std::move(node)) {}

  std::shared_ptr<const void> node_;
};

// A mixed region has voxels of both kinds inside the grid, and a mixed brick has none outside it.
struct VoxelSet {
  VoxelBox grid;
  Place top;  // covers the grid; its level is at least 1
  Region root;
};

// Calls `body(octant)` for all eight, on several threads where the cube is worth it.
template <class Body>
void for_each_octant(const Place& place, const Body& body) {
  constexpr int kLeastParallelLevel = 4;
  if (place.level >= kLeastParallelLevel)
    return parallel_for(8, [&](size_t octant) { body(static_cast<uint32_t>(octant)); });
  for (uint32_t octant = 0; octant < 8; ++octant) body(octant);
}

// A walk through a tree cannot know how much is left, so it only says that it is still at work.
inline void keep_alive_at(const Place& place, const ProgressShare& progress) {
  if (place.level == 2) progress.keep_alive();
}

// These two build a set's regions. `make_child(octant, place)` is asked only inside the grid.
Region leaf_in(const VoxelBox& grid, const Place& place, Brick brick);

template <class MakeChild>
Region branch_in(const VoxelBox& grid, const Place& place, const MakeChild& make_child) {
  Region::Children children;
  std::array<bool, 8> is_full{};
  for_each_octant(place, [&](uint32_t octant) {
    const Place child = place.child(octant);
    const bool is_outside = overlap(grid, child.box()).empty();
    if (!is_outside) children[octant] = make_child(octant, child);
    is_full[octant] = is_outside || children[octant].is_full();
  });
  if (is_full == std::array{true, true, true, true, true, true, true, true}) return Region::full();
  return Region::of(std::move(children));
}

// `grid` lies within the set's own.
VoxelSet cropped(const VoxelSet& set, const VoxelBox& grid);
// `grid` holds the set's own, and lies within its top cube. What is added is empty.
VoxelSet in_larger_grid(const VoxelSet& set, const VoxelBox& grid);
VoxelSet complement(const VoxelSet& set);
// Both have the same grid.
VoxelSet united(const VoxelSet& first, const VoxelSet& second);

}  // namespace splatkiln
