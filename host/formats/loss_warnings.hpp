// Warnings that a format loses much of a scene. `name` is their subject. They look at samples, so
// splats on a GPU come to the host only to find a remedy.
#pragma once

#include "core/diagnostic.hpp"
#include "core/quantize.hpp"
#include "core/splat_view.hpp"

namespace splatkiln {

// `splats` must not be empty.
void warn_if_far_from_origin(SplatView splats, const std::string& name, const Warn& warn);
void warn_of_coarse_chunks(SplatView splats, std::span<const uint32_t> order,
                           std::span<const ChunkRanges> chunks, const std::string& name,
                           const Warn& warn);
void warn_of_clipped_sh(uint64_t clipped_splats, uint64_t splats, const std::string& name,
                        const Warn& warn);

}  // namespace splatkiln
