#pragma once

#include "preview/canvas.hpp"

namespace splatkiln::preview {

// A figure with a white rim, to judge the scene's scale by. `height` is in pixels.
void draw_person(Canvas& canvas, const Point& feet, double height, const Paint& paint);

}  // namespace splatkiln::preview
