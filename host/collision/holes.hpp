#pragma once

#include "collision/floors.hpp"

namespace splatkiln {

// About what share of the ground around this area is missing, as a mean over where the detail is.
// So a hole in a road counts, and the ragged fringe of a capture doesn't. A hole is a gap, at most
// `widest` across, with no obstacle in it, nothing below it, and floor at the same height beyond
// it.
double share_of_holes(const Floors& floors, AreaId area, double widest, const Detail& detail,
                      const ProgressShare& progress = {});

}  // namespace splatkiln
