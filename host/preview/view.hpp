#pragma once

#include "preview/canvas.hpp"

namespace splatkiln::preview {

// A panel that looks along one axis: down y for the plan, along -z or +x for a section.
struct View {
  int across;    // the axis that runs to the right
  int vertical;  // z runs down the picture, and y up
  Box<double> box;
  double scale;  // pixels a unit
  int left = 0;
  int top = 0;

  [[nodiscard]] int depth_axis() const { return 3 - across - vertical; }
  [[nodiscard]] int width() const { return pixels_along(across); }
  [[nodiscard]] int height() const { return pixels_along(vertical); }

  // Both count from the panel's corner.
  [[nodiscard]] Point pixel_of(const Double3& point) const {
    return {(point[across] - box.min[across]) * scale,
            (vertical == 1 ? box.max[1] - point[1] : point[2] - box.min[2]) * scale};
  }
  [[nodiscard]] Double3 point_at(int x, int y, double depth) const {
    Double3 point{depth, depth, depth};
    point[across] = box.min[across] + (x + 0.5) / scale;
    point[vertical] =
        vertical == 1 ? box.max[1] - (y + 0.5) / scale : box.min[2] + (y + 0.5) / scale;
    return point;
  }

  [[nodiscard]] Point on_canvas(const Double3& point) const {
    return {left + pixel_of(point).x, top + pixel_of(point).y};
  }

 private:
  [[nodiscard]] int pixels_along(int axis) const {
    return greater(1, static_cast<int>((box.max[axis] - box.min[axis]) * scale));
  }
};

}  // namespace splatkiln::preview
