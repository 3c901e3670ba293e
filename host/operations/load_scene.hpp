#pragma once

#include <vector>

#include "core/progress.hpp"
#include "cpu/kernels.hpp"
#include "edit/recipe.hpp"

namespace splatkiln {

// What is needed of a scene beyond the splats themselves.
struct ScenePlan {
  bool sh_bytes = false;
  bool all_columns = false;
  // A scene that needs more is refused before it is read.
  uint64_t memory_bytes = std::numeric_limits<uint64_t>::max();
  bool keeps_broken = false;
  bool opacities = false;        // also part of all_columns
  bool measures_errors = false;  // keeps sh_errors and exact positions, to compare a file with
  // A decimated scene otherwise comes with wider splats in place of opacities above 1.
  bool high_opacities = false;
  // The same as all_columns, except that a trainer's arrays may stay on their GPU.
  bool all_columns_of_files = false;
  // If set, it hears of the splats so far several times during the read. They don't move
  // afterwards.
  std::function<void(std::span<const Splat>)> on_splats_read = nullptr;
  bool world_frame = false;       // a WorkingScene then also has its world_scene()
  bool only_world_frame = false;  // and that is its scene() too

  [[nodiscard]] bool needs_host() const {
    return all_columns || opacities || measures_errors || world_frame;
  }
};

struct FilterEffect {
  std::shared_ptr<const Recipe::FilterName> filter;
  uint64_t splats_before = 0;
  uint64_t removed = 0;
};

struct LoadedScene {
  Scene scene;
  std::vector<FaultCounts> dropped;  // for each part of the recipe
  uint64_t clipped_splats = 0;       // whose sh_bytes lose a coefficient beyond kFarBeyondShLimit
  std::vector<FilterEffect> filtered;
};

// Reads and edits the recipe's parts into one scene. Whatever columns the plan keeps, the same
// splats are dropped as broken, so an output doesn't depend on which others are written.
LoadedScene load_scene(const Recipe& recipe, const ScenePlan& plan, const cpu::Kernels& kernels,
                       Progress& progress);

}  // namespace splatkiln
