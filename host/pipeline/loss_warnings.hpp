// Where an output's format loses much of a scene. Each gives the loss and its cure, or nothing.
// They look at samples, so splats on a GPU come to the host only to find a cure.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/quantize.hpp"
#include "core/splat_view.hpp"

namespace splatkiln {

// `splats` must not be empty.
std::optional<std::string> loss_to_floats(SplatView splats);

std::optional<std::string> loss_to_chunks(SplatView splats, std::span<const uint32_t> order,
                                          std::span<const ChunkRanges> chunks);

std::optional<std::string> loss_to_clipping(uint64_t clipped_splats, uint64_t splats);

}  // namespace splatkiln
