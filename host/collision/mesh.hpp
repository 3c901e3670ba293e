#pragma once

#include "collision/world_voxels.hpp"
#include "core/triangle_mesh.hpp"

namespace splatkiln {

enum class MeshShape {
  kSmooth,  // marching cubes, through the centres of the voxels' faces
  kFaces,   // the voxels' own faces
};

// The closed surface of the solid voxels, with the outside empty. Each flat part has the fewest
// triangles that leave no T-junction. Throws LimitError if it is too large for a GLB or the memory.
TriangleMesh collision_mesh(const WorldVoxels& voxels, MeshShape shape,
                            const ProgressShare& progress = {});

}  // namespace splatkiln
