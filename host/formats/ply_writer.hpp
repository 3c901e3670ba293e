#pragma once

#include "core/backend.hpp"
#include "core/scene.hpp"
#include "formats/output_file.hpp"

namespace splatkiln {

// Needs the scene's sh_bytes.
void write_compressed_ply(const Scene& scene, const CompressedSplats& compressed, OutputFile& file,
                          Progress& progress);

// Needs the scene's sh_floats and extras. Every value is written as it was read.
void write_plain_ply(const Scene& scene, OutputFile& file, Progress& progress);

}  // namespace splatkiln
