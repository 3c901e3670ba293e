// One picture of a scene, its voxels or both: a floor plan and two sections.
#pragma once

#include <span>
#include <string>

#include "collision/walk_check.hpp"
#include "core/splat.hpp"
#include "core/verdict.hpp"

namespace splatkiln::preview {

struct Collision {
  const Floors& floors;
  const WalkCheck& check;
  // The floors before walk mode, which show the real obstacles. Without it, the same as `floors`.
  const Floors& captured;
};

struct Subject {
  std::string name;
  std::span<const Splat> splats;  // may be empty if there is collision
  Box<double> dense;              // of the splats
  std::optional<double> floor;    // its height, estimated from the splats; used without a spawn
  std::optional<Collision> collision = std::nullopt;
  std::optional<Verdict> verdict = std::nullopt;  // from publish
};

// A PNG file's bytes.
std::string draw(const Subject& subject, const ProgressShare& progress = {});

}  // namespace splatkiln::preview
