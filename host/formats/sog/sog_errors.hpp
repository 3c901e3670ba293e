#pragma once

#include "analysis/splat_errors.hpp"
#include "core/scene.hpp"
#include "formats/sog/zip_writer.hpp"

namespace splatkiln {

// Reads the finished files back, the last being meta.json, and compares them with the scene.
// `rows` gives each pixel's splat.
SplatErrors errors_of_sog(std::span<const NamedBytes> files, const Scene& scene,
                          std::span<const uint32_t> rows);

}  // namespace splatkiln
