// Which end of a vertical axis is the top.
#pragma once

#include <array>

#include "analysis/level_surfaces.hpp"

namespace splatkiln {

// Independent pieces of evidence. Each is 1 if every part of the scene says that the axis points
// up, -1 if every part says down, and near 0 if the parts disagree or have nothing to say.
struct UpCues {
  std::array<double, 3> votes{};
  // Whether the skyline is jagged. Indoors it only raises doubt: the ceiling may be a canopy.
  double skyline = 0;
};

UpCues read_up_cues(const LevelSurfaces& surfaces);

}  // namespace splatkiln
