#pragma once

#include "core/triangle_mesh.hpp"
#include "io/outputs.hpp"

namespace splatkiln {

// Without triangles, the scene is empty. Throws LimitError if the mesh doesn't fit a GLB.
void write_glb(const TriangleMesh& mesh, Sink& file);

}  // namespace splatkiln
