// Warnings that a format loses much of a scene. `name` is their subject. They look at samples, so
// splats on a GPU come to the host only to find a remedy.
#pragma once

#include "core/diagnostic.hpp"
#include "core/quantize.hpp"
#include "core/scene.hpp"

namespace splatkiln {

// `splats` must not be empty.
void warn_if_far_from_origin(SplatView splats, const std::string& name, const Warn& warn,
                             bool are_in_world_frame = false);
void warn_of_coarse_chunks(SplatView splats, std::span<const uint32_t> order,
                           std::span<const ChunkRanges> chunks, const std::string& name,
                           const Warn& warn);
void warn_of_clipped_sh(uint64_t clipped_splats, uint64_t splats, const std::string& name,
                        const Warn& warn);
// For a format that cannot state the scene's render mode. The default one gets no warning.
void warn_of_lost_mode(const SceneInfo& info, std::string_view format, const std::string& name,
                       const Warn& warn);
// For a format whose opacities end at `limit`. Needs the scene's opacities.
void warn_of_opacity_above(float limit, const Scene& scene, const std::string& name,
                           const Warn& warn);

}  // namespace splatkiln
