// From a scene to compressed PLYs, for the command and the library alike.
#pragma once

#include <optional>

#include "core/scene.hpp"
#include "formats/byte_sink.hpp"
#include "pipeline/device.hpp"

namespace splatkiln {

struct Chunking {
  Ordering order;
  HostArray<ChunkRanges> chunks;
};

// Writes the same file to each sink, and frees the scene's sh_bytes. Without a `kind` of order, the
// splats keep the one that they have. `words`, unless empty, gets a copy of the packed splats.
Chunking compress_scene(Scene& scene, std::optional<SplatOrder> kind,
                        std::span<const ByteSink> sinks, Device& device, Progress& progress,
                        std::span<PackedSplat> words = {});

}  // namespace splatkiln
