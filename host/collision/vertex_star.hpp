// What a surface looks like around one vertex, which the few voxels in a window decide.
#pragma once

#include <atomic>
#include <vector>

#include "core/portable.hpp"

namespace splatkiln {

// A window is 2 x 2 x 2 voxels around a corner, for the mesh of faces. For the smooth mesh it is
// two voxels along an axis, with the vertex between them, and three along the others.
struct Window {
  static constexpr int kCorner = 3;  // a shape, beside the three axes
  static constexpr int kMostVoxels = 18;

  static constexpr Int3 extent_of(int shape) {
    if (shape == kCorner) return {2, 2, 2};
    return {shape == 0 ? 2 : 3, shape == 1 ? 2 : 3, shape == 2 ? 2 : 3};
  }

  uint32_t solid : kMostVoxels;  // x runs fastest, then y
  uint32_t shape : 2;
};

using SmallVector = std::array<int8_t, 3>;

// Every way that an edge can run, of those that go up in the order x, y, z.
inline constexpr std::array<Int3, 21> kRayDirections{
    {{0, 0, 1},  {0, 1, -1}, {0, 1, 0},  {0, 1, 1},   {1, -2, -1}, {1, -2, 1}, {1, -1, -2},
     {1, -1, 0}, {1, -1, 2}, {1, 0, -1}, {1, 0, 0},   {1, 0, 1},   {1, 1, -2}, {1, 1, 0},
     {1, 1, 2},  {1, 2, -1}, {1, 2, 1},  {2, -1, -1}, {2, -1, 1},  {2, 1, -1}, {2, 1, 1}}};

// One of the planes that meet at a vertex.
struct StarPlane {
  SmallVector normal;
  uint32_t rays;  // the rim edges that leave the vertex, as bits for kRayDirections
};

// Empty where the surface is flat or has one straight crease, so that it needs no vertex.
using Star = std::vector<StarPlane>;

// Works each star out once. Any thread may ask.
class StarTable {
 public:
  StarTable() : stars_(size_t{4} << Window::kMostVoxels) {}
  StarTable(const StarTable&) = delete;
  StarTable& operator=(const StarTable&) = delete;
  ~StarTable();

  const Star& operator[](Window window) {
    std::atomic<const Star*>& slot = stars_[window.shape << Window::kMostVoxels | window.solid];
    const Star* star = slot.load(std::memory_order_acquire);
    return star != nullptr ? *star : work_out(window, slot);
  }

 private:
  static const Star& work_out(Window window, std::atomic<const Star*>& slot);

  std::vector<std::atomic<const Star*>> stars_;
};

}  // namespace splatkiln
