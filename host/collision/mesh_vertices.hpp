#pragma once

#include "collision/mesh.hpp"
#include "collision/vertex_star.hpp"

namespace splatkiln {

struct MeshVertex {
  Int3 place;  // in half voxels from the grid's corner
  Window window;
};

// The vertices that the merged surface needs, sorted by x, then y, then z. The outside of the grid
// is empty. Throws LimitError on finding more than `most`.
HostArray<MeshVertex> find_mesh_vertices(const VoxelSet& solid, MeshShape shape, StarTable& stars,
                                         uint64_t most, const ProgressShare& progress = {});

}  // namespace splatkiln
