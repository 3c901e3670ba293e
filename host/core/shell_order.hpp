// The order in which the reference looks for a voxel near a seed: cubic shells around it, each by
// z, then y, then x.
#pragma once

#include <algorithm>

#include "core/portable.hpp"

namespace splatkiln {

// The shell, then z, y and x.
using ShellRank = std::array<int32_t, 4>;

// Of the first voxel of an inclusive box.
inline ShellRank shell_rank(const Box<int32_t>& box, const Int3& seed) {
  int32_t shell = 0;
  for (size_t axis = 0; axis < 3; ++axis)
    shell = std::max({shell, box.min[axis] - seed[axis], seed[axis] - box.max[axis]});
  return {shell, std::max(box.min[2], seed[2] - shell), std::max(box.min[1], seed[1] - shell),
          std::max(box.min[0], seed[0] - shell)};
}

}  // namespace splatkiln
