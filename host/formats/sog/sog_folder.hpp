// The files of a SOG that is not an archive.
#pragma once

#include <filesystem>

#include "formats/sog/zip_writer.hpp"

namespace splatkiln {

void write_sog_parts(std::span<const NamedBytes> files, const std::filesystem::path& folder,
                     OutputGroup& outputs);

// Has the commit remove the folder's files with a SOG's usual names, unless they are new.
void retire_sog_files(const std::filesystem::path& folder, OutputGroup& outputs);

}  // namespace splatkiln
