// The levels of detail and the environment that a streamed output takes from its inputs.
#pragma once

#include "operations/source.hpp"

namespace splatkiln {

inline constexpr int kEnvironmentTag = -1;

// Sorts a source that open_source gave for `paths` into its finest level, its coarser_levels and
// its environment. They come from the paths' tags, or else from a streamed scene that is the only
// input besides an environment. Of that, `chosen` are the levels to take, the first being the one
// that is open; empty for all.
Source with_levels(Source source, std::span<const InputPath> paths, std::span<const int> chosen);

struct LoadedLevels {
  std::vector<Scene> coarser;
  std::optional<Scene> environment;  // none also if the filters leave nothing of it
};

// Loads those two parts of a source with all columns, in the PLY frame.
LoadedLevels load_levels(std::vector<Source> coarser, std::vector<Source> environment,
                         bool keeps_high_opacities, Context& context);

}  // namespace splatkiln
