#include "collision/vertex_star.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <memory>

#include "collision/marching_cell.hpp"
#include "core/cube.hpp"

namespace splatkiln {
namespace {

// Between two polygons of one plane an edge comes twice, and cancels. What stays is the rim.
class Rims {
 public:
  // Of a polygon, given its next and its previous vertex as seen from this one.
  void add(const Int3& next, const Int3& previous) {
    by_normal_[normal_of({Int3{}, next, previous})] ^= bit_of(next) ^ bit_of(previous);
  }

  [[nodiscard]] Star star() const {
    Star star;
    uint32_t lines = 0;
    for (const auto& [normal, rays] : by_normal_) {
      if (rays == 0) continue;
      lines |= static_cast<uint32_t>(rays | rays >> kBackward);
      star.push_back({{static_cast<int8_t>(normal[0]), static_cast<int8_t>(normal[1]),
                       static_cast<int8_t>(normal[2])},
                      static_cast<uint32_t>(rays)});
    }
    return std::popcount(lines) > 1 ? star : Star();
  }

 private:
  static constexpr int kBackward = 32;

  static uint64_t bit_of(const Int3& edge) {
    if (edge < Int3{}) return bit_of(difference({}, edge)) << kBackward;
    return uint64_t{1} << (std::find(kRayDirections.begin(), kRayDirections.end(),
                                     direction_of(edge)) -
                           kRayDirections.begin());
  }

  std::map<Int3, uint64_t> by_normal_;
};

Star star_of_corner(uint32_t solid) {
  Rims rims;
  for (uint32_t voxel = 0; voxel < 8; ++voxel) {
    for (int axis = 0; axis < 3; ++axis) {
      if ((solid >> voxel & 1) == 0 || (solid >> (voxel ^ 1U << axis) & 1) != 0) continue;
      const auto edge_along = [&](int other) {
        Int3 edge{};
        edge[other] = octant_half(voxel, other) != 0 ? 1 : -1;
        return edge;
      };
      const Int3 first = edge_along((axis + 1) % 3);
      const Int3 second = edge_along((axis + 2) % 3);
      // Mirroring the voxel along any axis reverses its faces' winding.
      if (count_ones(voxel) % 2 == 0) {
        rims.add(first, second);
      } else {
        rims.add(second, first);
      }
    }
  }
  return rims.star();
}

Star star_of_edge(Window window) {
  const Int3 extent = Window::extent_of(window.shape);
  const auto bit_at = [&](uint32_t octant) {
    return octant_half(octant, 0) +
           extent[0] * (octant_half(octant, 1) + extent[1] * octant_half(octant, 2));
  };
  Rims rims;
  for (uint32_t cell = 0; cell < 8; ++cell) {
    if (octant_half(cell, window.shape) != 0) continue;
    uint32_t corners = 0;
    for (uint32_t corner = 0; corner < 8; ++corner)
      corners |= (window.solid >> (bit_at(cell) + bit_at(corner)) & 1U) << corner;
    Int3 vertex{};
    for (int axis = 0; axis < 3; ++axis)
      vertex[axis] = extent[axis] - 1 - 2 * static_cast<int32_t>(octant_half(cell, axis));
    for (const CellTriangle& triangle : marching_cell(corners)) {
      for (int own = 0; own < 3; ++own) {
        if (triangle[own] != vertex) continue;
        rims.add(difference(triangle[(own + 1) % 3], vertex),
                 difference(triangle[(own + 2) % 3], vertex));
      }
    }
  }
  return rims.star();
}

}  // namespace

StarTable::~StarTable() {
  for (const std::atomic<const Star*>& slot : stars_) delete slot.load(std::memory_order_relaxed);
}

const Star& StarTable::work_out(Window window, std::atomic<const Star*>& slot) {
  auto star = std::make_unique<const Star>(
      window.shape == Window::kCorner ? star_of_corner(window.solid) : star_of_edge(window));
  const Star* earlier = nullptr;
  return slot.compare_exchange_strong(earlier, star.get()) ? *star.release() : *earlier;
}

}  // namespace splatkiln
