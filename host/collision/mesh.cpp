// No small triangle is ever made. The vertices that will stay are found in the voxels, each is
// listed under the planes that meet there, and each plane is triangulated on its own.
#include "collision/mesh.hpp"

#include <bit>
#include <numeric>

#include "collision/mesh_vertices.hpp"
#include "collision/plane_sweep.hpp"
#include "core/parts.hpp"
#include "core/system_limits.hpp"
#include "cpu/radix_sort.hpp"

namespace splatkiln {
namespace {

constexpr size_t kPerTask = 16384;
// A vertex and its two triangles, in a file of under 4 GiB.
constexpr uint64_t kMostVerticesInGlb = (uint64_t{1} << 32) / (sizeof(Float3) + 2 * sizeof(UInt3));
// Mostly its corners and their spare copy.
constexpr uint64_t kWorkBytesPerVertex = 200;

// A vertex as one plane has it.
struct Corner {
  uint32_t vertex;
  uint32_t rays;
  uint32_t height;  // of the plane, along its normal from the lowest corner of the grid
  SmallVector normal;

  [[nodiscard]] bool shares_plane(const Corner& other) const {
    return height == other.height && normal == other.normal;
  }
};

HostArray<Corner> list_corners(std::span<const MeshVertex> vertices, StarTable& stars,
                               const Int3& span, const ProgressShare& progress) {
  std::vector<size_t> starts(ceil_div(vertices.size(), kPerTask) + 1);
  parallel_pieces(vertices.size(), kPerTask, [&](size_t begin, size_t end) {
    size_t count = 0;
    for (size_t vertex = begin; vertex < end; ++vertex)
      count += stars[vertices[vertex].window].size();
    starts[begin / kPerTask + 1] = count;
    progress.advance(end - begin, 2 * vertices.size());
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  HostArray<Corner> corners(starts.back());
  parallel_pieces(vertices.size(), kPerTask, [&](size_t begin, size_t end) {
    Corner* next = &corners[starts[begin / kPerTask]];
    for (auto vertex = static_cast<uint32_t>(begin); vertex < end; ++vertex) {
      for (const auto& [normal, rays] : stars[vertices[vertex].window]) {
        uint32_t height = 0;
        for (int axis = 0; axis < 3; ++axis)
          height +=
              normal[axis] * (vertices[vertex].place[axis] - (normal[axis] < 0 ? span[axis] : 0));
        *next++ = {vertex, rays, height, normal};
      }
    }
    progress.advance(end - begin, 2 * vertices.size());
  });
  return corners;
}

// Stably, so that each plane keeps the vertices' order.
void sort_by_plane(HostArray<Corner>& corners, const Int3& span) {
  // No normal has a part beyond 4, so these have 9 values each.
  constexpr int kGreatestPart = 4;
  constexpr int kNormalBits = 10;
  const auto highest = static_cast<uint32_t>(kGreatestPart * (span[0] + span[1] + span[2]));
  HostArray<Corner> spare(corners.size());
  cpu::radix_sort_in(corners, spare, kNormalBits + static_cast<int>(std::bit_width(highest)),
                     [](const Corner& corner) {
                       uint64_t normal = 0;
                       for (const int8_t part : corner.normal)
                         normal = normal * (2 * kGreatestPart + 1) + (part + kGreatestPart);
                       return uint64_t{corner.height} << kNormalBits | normal;
                     });
}

HostArray<UInt3> triangulate(std::span<const MeshVertex> vertices, std::span<const Corner> corners,
                             const ProgressShare& progress) {
  const auto starts_plane = [&](size_t index) {
    return index == 0 || index == corners.size() ||
           !corners[index].shares_plane(corners[index - 1]);
  };
  std::vector<Part<UInt3>> triangles(ceil_div(corners.size(), kPerTask));
  // A task takes the planes that start in its piece.
  parallel_pieces(corners.size(), kPerTask, [&](size_t next, size_t end) {
    progress.advance(end - next, corners.size());
    PlaneSweep sweep(triangles[next / kPerTask].values);
    while (next < end && !starts_plane(next)) ++next;
    while (next < end) {
      sweep.start(corners[next].normal);
      do {
        if (next + kFetchAhead < corners.size())
          fetch_early(&vertices[corners[next + kFetchAhead].vertex]);
        const Corner& corner = corners[next];
        sweep.add(corner.vertex, vertices[corner.vertex].place, corner.rays);
      } while (!starts_plane(++next));
    }
  });
  return joined(triangles);
}

}  // namespace

TriangleMesh collision_mesh(const WorldVoxels& voxels, MeshShape shape,
                            const ProgressShare& progress) {
  StarTable stars;
  const HostArray<MeshVertex> vertices = find_mesh_vertices(
      voxels.solid, shape, stars,
      std::min(kMostVerticesInGlb, available_memory_bytes() / kWorkBytesPerVertex),
      progress.part(0.4));
  Int3 span{};
  for (int axis = 0; axis < 3; ++axis)
    span[axis] = 2 * (voxels.solid.grid.max[axis] - voxels.solid.grid.min[axis] + 1);
  HostArray<Corner> corners = list_corners(vertices.span(), stars, span, progress.part(0.1));
  sort_by_plane(corners, span);
  progress.advance(0.2);

  TriangleMesh mesh{HostArray<Float3>(vertices.size()),
                    triangulate(vertices.span(), corners.span(), progress.part(0.3))};
  parallel_pieces(vertices.size(), kPerTask, [&](size_t begin, size_t end) {
    for (size_t vertex = begin; vertex < end; ++vertex) {
      for (int axis = 0; axis < 3; ++axis) {
        mesh.positions[vertex][axis] = static_cast<float>(
            voxels.bounds.min[axis] + 0.5 * vertices[vertex].place[axis] * voxels.voxel_size);
      }
    }
  });
  return mesh;
}

}  // namespace splatkiln
