#pragma once

#include "analysis/upright.hpp"
#include "operations/source.hpp"

namespace splatkiln {

// What a scene is like, and the flags that it needs. docs/publish.md has the JSON's keys.
struct Inspection {
  Box<double> bounds;
  Box<double> dense_bounds;
  Upright upright;
  std::string text;
  std::string json;
};

// `ceiling_height` is the true one, in metres.
Inspection inspect(Source source, double voxel_size, const std::optional<double>& ceiling_height,
                   Context& context);

// As in "lie on its side". The scene must not be upright.
const char* posture_text(const Upright& upright);

}  // namespace splatkiln
