#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "core/progress.hpp"
#include "core/scene.hpp"
#include "cpu/kernels.hpp"

namespace splatkiln {

// What a job's outputs need beyond the splats themselves.
struct ScenePlan {
  bool sh_bytes = false;
  bool all_columns = false;  // sh_floats and extras
  // A scene that needs more is refused before it is read.
  uint64_t memory_bytes = std::numeric_limits<uint64_t>::max();
};

// Why a splat is dropped; the first that applies counts. These are also keys of the report.
inline constexpr std::array<std::string_view, 6> kFaultNames{"position", "rotation", "scale",
                                                             "opacity",  "colour",   "harmonics"};
using FaultCounts = std::array<uint64_t, kFaultNames.size()>;

using Sources = std::vector<std::unique_ptr<SplatSource>>;

struct LoadedScene {
  Scene scene;
  std::vector<FaultCounts> dropped;  // for each source
};

// Reads the sources, one after another, into one scene without their broken splats. Whatever the
// plan, the same splats are dropped, so an output doesn't depend on which others are written.
LoadedScene load_scene(const Sources& sources, const ScenePlan& plan, const cpu::Kernels& kernels,
                       Progress& progress);

}  // namespace splatkiln
