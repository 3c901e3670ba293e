#pragma once

#include "core/progress_share.hpp"
#include "core/triangle_mesh.hpp"

namespace splatkiln {

// Collapses edges, those that change the shape least first, until at most `most_triangles` are
// left. The remaining vertices stay where they were. A closed mesh stays closed, but thin parts can
// become flat or vanish.
//
// Returns the error of the worst collapse: the root mean square distance of its vertex from the
// planes of the original triangles that it replaces.
double simplify(TriangleMesh& mesh, uint64_t most_triangles, const ProgressShare& progress = {});

}  // namespace splatkiln
