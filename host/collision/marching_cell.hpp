// Marching cubes on a field of 0 and 1, in half voxels: a cell spans 0 to 2 on each axis, and its
// vertices are the middles of its edges.
#pragma once

#include <vector>

#include "core/portable.hpp"

namespace splatkiln {

using CellTriangle = std::array<Int3, 3>;

// Bit x + 2y + 4z of `solid_corners` is the corner (2x, 2y, 2z). The triangles are
// counter-clockwise from the empty side. Solid corners that share only a face's diagonal are kept
// apart, as in the classic table.
const std::vector<CellTriangle>& marching_cell(uint32_t solid_corners);

inline Int3 difference(const Int3& a, const Int3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

// The shortest whole vector that points the same way.
Int3 direction_of(Int3 vector);
Int3 normal_of(const CellTriangle& triangle);

}  // namespace splatkiln
