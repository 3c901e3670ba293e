// Where a capture has its detail. Splats are many and small near where the camera went, while the
// outside, the underside and the distance are a few large blurs.
#pragma once

#include <span>
#include <vector>

#include "core/splat.hpp"

namespace splatkiln {

// A splat that stands for many, in the world frame.
struct DetailPoint {
  Double3 position;
  double sigma;  // the middle one of its three
  double share;  // of all detail, so the shares add up to 1
};

using Detail = std::vector<DetailPoint>;

// A few thousand of the splats inside `dense`. Faint and large ones have smaller shares.
Detail sample_detail(std::span<const Splat> splats, const Box<double>& dense);

}  // namespace splatkiln
