// The folder of a streamed SOG, and what earlier runs have left in it.
#pragma once

#include "io/outputs.hpp"

namespace splatkiln {

inline constexpr const char* kEnvironmentFolder = "env";

// Removes the temporary files of killed runs from the folders beside this index. It comes before
// any part is added.
void sweep_part_folders(const std::string& index_path, OutputGroup& outputs);

// Has the commit remove the SOG files that an older index of this name lists. Other folders may be
// the user's own, whatever their names, so nothing goes if that index cannot be read.
void retire_streamed_parts(const std::string& index_path, OutputGroup& outputs);

}  // namespace splatkiln
