#pragma once

#include "core/scene.hpp"
#include "io/input_file.hpp"

namespace splatkiln {

// An SPZ within a glTF file. If it states its coordinate system, it is turned into glTF's.
std::unique_ptr<SplatSource> open_spz_within(std::shared_ptr<const InputFile> file, uint64_t offset,
                                             uint64_t bytes);

}  // namespace splatkiln
