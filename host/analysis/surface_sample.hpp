// A sample of a scene's splats as small pieces of surface, for the search for up.
#pragma once

#include <span>
#include <vector>

#include "core/splat.hpp"
#include "core/vectors.hpp"

namespace splatkiln {

struct Patch {
  Double3 centre;
  Double3 normal;  // zero unless the splat is flat
  double sigma;    // the middle one of its three
  double weight;   // its sigma, capped so that a few giants cannot outweigh the rest
  double brightness;
};

// In the world frame. Turning or scaling the scene turns or scales the sample with it.
struct SurfaceSample {
  std::vector<Patch> patches;
  Double3 middle{};
  double radius = 0;  // four fifths of the splats are this near to the middle
};

// No patch is farther from the middle than this many times the sample's radius.
inline constexpr int kSampleReach = 2;

// Leaves out faint splats, and those outside `dense`. There may be no patches.
SurfaceSample sample_surfaces(std::span<const Splat> splats, const Box<double>& dense);

}  // namespace splatkiln
