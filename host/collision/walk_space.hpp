#pragma once

#include "collision/floors.hpp"

namespace splatkiln {

// Above the floor, in walker's heights: it jumps half its height.
inline constexpr double kReachOfJump = 1.5;

inline bool has_open_sky(const Area& area) { return area.sheltered < area.stands; }

// Voxels that are solid but for the space that a walker on this area passes through, with its
// headroom, inside a shell. Where the walker overhangs a hole or an edge, a floor is laid.
//
// If any of the area is under the sky, single voxels stay open only as high as a jump reaches, and
// whole bricks above that. Its walls then overhang, just above the walker's head.
WorldVoxels walk_space(const Floors& floors, AreaId area, const ProgressShare& progress = {});

}  // namespace splatkiln
