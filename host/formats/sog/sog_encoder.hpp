#pragma once

#include "formats/format.hpp"
#include "formats/sog/zip_writer.hpp"

namespace splatkiln {

struct EncodedSog {
  std::vector<NamedBytes> files;  // the images, and last meta.json
  Written written;
};

inline constexpr size_t kMostSogRuns = 4096;

// Encodes task.scene, and writes nothing. If there are `run_ends`, the splats before each keep
// their range of pixels, and only their order within it changes.
EncodedSog encode_sog(const WriteTask& task, std::span<const uint32_t> run_ends = {});

// As JSON, from the options or the scene. Empty if there are none, or the version holds none.
std::string sog_extras(const WriteTask& task);

// `mode` must not be the default.
inline const char* sog_model_name(RenderMode mode) {
  return mode == RenderMode::kMip ? "antialiased" : "2dgs";
}

}  // namespace splatkiln
