#pragma once

namespace splatkiln {

// The defaults are what the SuperSplat viewer's walker needs.
struct Walker {
  double height = 1.7;
  double radius = 0.2;
  double step = 0.3;
};

// In square scene units. A smaller floor is a pocket.
inline constexpr double kLeastWalkableArea = 4;

}  // namespace splatkiln
