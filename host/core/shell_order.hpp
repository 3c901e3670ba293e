// The order in which splat-transform searches for a voxel near a seed: in cubic shells of growing
// radius around the seed, and within a shell by z, then y, then x.
#pragma once

#include <algorithm>

#include "core/portable.hpp"

namespace splatkiln {

// A voxel's sort key in that order: the shell's radius, then z, y and x.
using ShellRank = std::array<int32_t, 4>;

// The lowest rank of any voxel in `box`, whose bounds are inclusive.
inline ShellRank shell_rank(const Box<int32_t>& box, const Int3& seed) {
  int32_t shell = 0;
  for (size_t axis = 0; axis < 3; ++axis)
    shell = std::max({shell, box.min[axis] - seed[axis], seed[axis] - box.max[axis]});
  return {shell, std::max(box.min[2], seed[2] - shell), std::max(box.min[1], seed[1] - shell),
          std::max(box.min[0], seed[0] - shell)};
}

}  // namespace splatkiln
