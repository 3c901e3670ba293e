#pragma once

#include <string>

namespace splatkiln {

// The path of a streamed SOG's environment, such as its sky; empty if it has none.
std::string environment_of(const std::string& lod_meta_path);

}  // namespace splatkiln
