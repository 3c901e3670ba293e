// The demo's floor plan, in the world frame and in metres. docs/demo.md describes it.
#pragma once

#include <vector>

#include "core/portable.hpp"

namespace splatkiln {

enum class Finish { kPlain, kPlanks, kTiles, kStripes };

// A rectangle that faces along one axis, on which its bounds have no extent.
struct Panel {
  Box<double> bounds;
  int normal_axis;
  Float3 colour;
  Finish finish;
};

std::vector<Panel> apartment_panels();

}  // namespace splatkiln
