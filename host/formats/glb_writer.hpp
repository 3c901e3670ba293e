#pragma once

#include "core/triangle_mesh.hpp"
#include "formats/output_file.hpp"

namespace splatkiln {

// Without triangles, the scene is empty. Throws LimitError if the mesh doesn't fit a GLB.
void write_glb(const TriangleMesh& mesh, OutputFile& file);

}  // namespace splatkiln
