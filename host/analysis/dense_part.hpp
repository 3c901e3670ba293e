#pragma once

#include <span>

#include "core/splat.hpp"

namespace splatkiln {

// The box around the bulk of a scene's splats, without its sky and floaters. In the world frame.
struct DensePart {
  Box<double> box;
  Double3 middle;  // the centre of a splat near the median position, in `box` if possible
};

// `splats` must not be empty.
DensePart find_dense_part(std::span<const Splat> splats);

Box<double> centre_bounds(std::span<const Splat> splats);

}  // namespace splatkiln
