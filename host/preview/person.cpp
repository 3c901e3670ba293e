#include "preview/person.hpp"

#include <algorithm>

namespace splatkiln::preview {

void draw_person(Canvas& canvas, const Point& feet, double height, const Paint& paint) {
  // In heights, from the middle of the feet, with y up. Each is also drawn mirrored.
  struct Limb {
    Point from;
    Point to;
    double radius;
  };
  constexpr std::array<Limb, 5> kLimbs{{{{0, 0.935}, {0, 0.925}, 0.062},          // head
                                        {{0, 0.805}, {0.09, 0.805}, 0.038},       // shoulder
                                        {{0.025, 0.78}, {0.025, 0.52}, 0.06},     // trunk
                                        {{0.11, 0.795}, {0.14, 0.48}, 0.027},     // arm
                                        {{0.045, 0.5}, {0.058, 0.037}, 0.037}}};  // leg
  for (const auto& [rim, colour] : {std::pair{1.3, Paint{0xffffff}}, {0.0, paint}}) {
    for (const Limb& limb : kLimbs) {
      for (const double side : {-1, 1}) {
        const auto at = [&](const Point& point) {
          return Point{feet.x + side * point.x * height, feet.y - point.y * height};
        };
        canvas.stroke(at(limb.from), at(limb.to), std::max(1.0, limb.radius * height) + rim,
                      colour);
      }
    }
  }
}

}  // namespace splatkiln::preview
