// Draws the collision voxels and the reachable floor on top of the splats.
#pragma once

#include "preview/preview.hpp"
#include "preview/view.hpp"

namespace splatkiln::preview {

inline constexpr Paint kReachable{0x00c496, 0.45};
inline constexpr Paint kCutOff{0xffd400, 0.65};
inline constexpr Paint kTight{0xffd9d0, 0.8};
inline constexpr Paint kWall{0x1c2333, 0.85};
inline constexpr Paint kLowObstacle{0xff6a13, 0.75};
inline constexpr Paint kHighObstacle{0xc22bd6, 0.7};
inline constexpr Paint kNoFloor{0x3d8bff, 0.55};
inline constexpr Paint kClosed{0x9aa1ad, 0.3};
inline constexpr Paint kSpawn{0x0b4fe0};
inline constexpr Paint kFall{0xe5142b};

// For each pixel of the plan, the height of the reachable floor there or nearest to it. Of several
// storeys, it takes the one nearest to `usual`, which also serves if nothing is reachable.
class Levels {
 public:
  Levels(const View& plan, const Collision* collision, double usual);

  [[nodiscard]] double height_at(int x, int y) const { return levels_[index(x, y)].height; }
  // In pixels, along the axes. 0 is on the reachable floor.
  [[nodiscard]] int distance_at(int x, int y) const { return levels_[index(x, y)].distance; }

 private:
  struct Level {
    double height;
    int distance;
  };

  [[nodiscard]] size_t index(int x, int y) const { return size_t{1} * y * width_ + x; }

  int width_;
  std::vector<Level> levels_;
};

void draw_plan_overlay(Canvas& canvas, const View& plan, const Collision& collision,
                       const Levels& levels);
void draw_section_overlay(Canvas& canvas, const View& section, const Collision& collision,
                          double cut);

}  // namespace splatkiln::preview
