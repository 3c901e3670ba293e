#include "collision/mesh_vertices.hpp"

#include <fmt/format.h>

#include <bit>

#include "collision/marching_cell.hpp"
#include "collision/set_search.hpp"
#include "core/error.hpp"
#include "core/parts.hpp"
#include "cpu/radix_sort.hpp"

namespace splatkiln {
namespace {

// A brick owns the windows that start from two voxels before it, so it looks only downward.
constexpr int kMargin = 2;
constexpr int kPatchSide = Brick::kSide + kMargin;
using Patch = std::array<std::array<uint32_t, kPatchSide>, kPatchSide>;  // rows, by z and y

Patch patch_at(const VoxelSet& solid, const Place& place) {
  Patch patch{};
  for (uint32_t octant = 0; octant < 8; ++octant) {
    Place source = place;
    Int3 first{};
    for (int axis = 0; axis < 3; ++axis) {
      if (octant_half(octant, axis) != 0) continue;
      source.corner[axis] -= Brick::kSide;
      first[axis] = Brick::kSide - kMargin;
    }
    const Brick brick = brick_at(solid, source);
    const auto start = [&](int axis) { return first[axis] == 0 ? kMargin : 0; };
    for (int z = first[2]; z < Brick::kSide; ++z) {
      for (int y = first[1]; y < Brick::kSide; ++y) {
        patch[z - first[2] + start(2)][y - first[1] + start(1)] |=
            uint32_t{brick.rows[y + Brick::kSide * z]} >> first[0] << start(0);
      }
    }
  }
  return patch;
}

// Where a bit is set among the next `width`.
uint32_t any_within(uint32_t bits, int width) {
  return bits | (width > 1 ? bits >> 1 : 0) | (width > 2 ? bits >> 2 : 0);
}

// The windows of a row that may need a vertex. One that is the same all along an axis cannot.
template <int kShape>
uint32_t candidates_in(const Patch& patch, int y, int z) {
  constexpr Int3 kExtent = Window::extent_of(kShape);
  uint32_t crossed = 0xffff;
  if (kShape == 0) crossed &= patch[z + 1][y + 1] ^ patch[z + 1][y + 1] >> 1;
  if (kShape == 1) crossed &= (patch[z + 1][y] ^ patch[z + 1][y + 1]) >> 1;
  if (kShape == 2) crossed &= (patch[z][y + 1] ^ patch[z + 1][y + 1]) >> 1;
  if (crossed == 0) return 0;
  UInt3 changes{};
  for (int layer = z; layer < z + kExtent[2]; ++layer) {
    for (int line = y; line < y + kExtent[1]; ++line) {
      const uint32_t row = patch[layer][line];
      changes[0] |= row ^ row >> 1;
      changes[1] |= row ^ patch[layer][y];
      changes[2] |= row ^ patch[z][line];
    }
  }
  return crossed & any_within(changes[0], kExtent[0] - 1) & any_within(changes[1], kExtent[0]) &
         any_within(changes[2], kExtent[0]);
}

template <int kShape>
Window window_at(const Patch& patch, int x, int y, int z) {
  constexpr Int3 kExtent = Window::extent_of(kShape);
  uint32_t solid = 0;
  for (int layer = kExtent[2] - 1; layer >= 0; --layer) {
    for (int line = kExtent[1] - 1; line >= 0; --line)
      solid = solid << kExtent[0] | (patch[z + layer][y + line] >> x & ((1U << kExtent[0]) - 1));
  }
  return {solid, kShape};
}

class VertexFinder {
 public:
  VertexFinder(const VoxelSet& solid, MeshShape shape, StarTable& stars, uint64_t most,
               const ProgressShare& progress)
      : solid_(solid), shape_(shape), stars_(stars), most_(most), progress_(progress) {}

  HostArray<MeshVertex> run() {
    // The windows on the grid's upper faces may start beyond the set's top cube.
    visit({solid_.top.corner, solid_.top.level + 1});
    progress_.advance(1);
    return joined(found_);
  }

 private:
  [[nodiscard]] bool may_have_vertices(const Place& place) const {
    const VoxelBox seen{grown(place.box(), kMargin).min, place.box().max};
    if (!has_any(solid_, Side::kIn, seen)) return false;
    for (int axis = 0; axis < 3; ++axis) {
      if (seen.min[axis] >= solid_.grid.min[axis] && seen.max[axis] <= solid_.grid.max[axis])
        return has_any(solid_, Side::kOut, seen);
    }
    return true;
  }

  void visit(const Place& place) {
    if (!may_have_vertices(place)) return;
    keep_alive_at(place, progress_);
    if (place.level > 0)
      return for_each_octant(place, [&](uint32_t octant) { visit(place.child(octant)); });
    const Patch patch = patch_at(solid_, place);
    const Int3 corner = difference(place.corner, solid_.grid.min);
    std::vector<MeshVertex>& found = found_[thread_index()].values;
    const size_t before = found.size();
    if (shape_ == MeshShape::kFaces) {
      scan<Window::kCorner>(patch, corner, found);
    } else {
      scan<0>(patch, corner, found);
      scan<1>(patch, corner, found);
      scan<2>(patch, corner, found);
    }
    const uint64_t count = count_ += found.size() - before;
    if (count > most_) throw LimitError(fmt::format("the mesh has over {} vertices", most_));
  }

  template <int kShape>
  void scan(const Patch& patch, const Int3& corner, std::vector<MeshVertex>& found) {
    constexpr Int3 kExtent = Window::extent_of(kShape);
    for (int z = 0; z < Brick::kSide; ++z) {
      for (int y = 0; y < Brick::kSide; ++y) {
        for (uint32_t rest = candidates_in<kShape>(patch, y, z); rest != 0; rest &= rest - 1) {
          MeshVertex vertex{{lowest_bit(rest), y, z},
                            window_at<kShape>(patch, lowest_bit(rest), y, z)};
          if (stars_[vertex.window].empty()) continue;
          for (int axis = 0; axis < 3; ++axis)
            vertex.place[axis] = 2 * (corner[axis] + vertex.place[axis] - kMargin) + kExtent[axis];
          found.push_back(vertex);
        }
      }
    }
  }

  const VoxelSet& solid_;
  MeshShape shape_;
  StarTable& stars_;
  uint64_t most_;
  ProgressShare progress_;
  std::atomic<uint64_t> count_ = 0;
  std::vector<Part<MeshVertex>> found_{thread_count()};
};

}  // namespace

HostArray<MeshVertex> find_mesh_vertices(const VoxelSet& solid, MeshShape shape, StarTable& stars,
                                         uint64_t most, const ProgressShare& progress) {
  HostArray<MeshVertex> vertices =
      VertexFinder(solid, shape, stars, most, progress.part(0.7)).run();
  HostArray<MeshVertex> spare(vertices.size());
  for (const int axis : {2, 1, 0}) {
    const auto greatest =
        static_cast<uint32_t>(2 * (solid.grid.max[axis] - solid.grid.min[axis] + 1));
    cpu::radix_sort_in(
        vertices, spare, static_cast<int>(std::bit_width(greatest)),
        [axis](const MeshVertex& vertex) { return static_cast<uint32_t>(vertex.place[axis]); });
    progress.advance(0.1);
  }
  return vertices;
}

}  // namespace splatkiln
