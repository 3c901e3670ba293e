// The columns that an upright cylinder covers, and widening a set by them.
#pragma once

#include <vector>

#include "collision/voxel_set.hpp"

namespace splatkiln {

// Element z says how many columns the disc reaches to each side along x, in the rows at z and -z.
// There is at least one, and none is larger than the one before it or than the last index.
using DiscWidths = std::vector<int32_t>;

// The disc without its outermost columns. A single column stays as it is.
DiscWidths without_rim(const DiscWidths& disc);

// The set with a level disc around each voxel. What leaves the grid is lost.
VoxelSet widened(const VoxelSet& set, const DiscWidths& disc, const ProgressShare& progress = {});

// From a list of offsets that have `x` and `z`.
template <class Offset>
DiscWidths widths_of(const std::vector<Offset>& offsets) {
  DiscWidths widths;
  for (const Offset& offset : offsets) {
    if (offset.z < 0) continue;
    widths.resize(std::max<size_t>(widths.size(), offset.z + 1));
    widths[offset.z] = std::max(widths[offset.z], offset.x);
  }
  return widths;
}

}  // namespace splatkiln
