#pragma once

#include <string>

namespace splatkiln {

// Whether the name is that of a .sog, a meta.json or a lod-meta.json.
bool is_sog_name(const std::string& path);

// Holds a SOG to what the PlayCanvas engine requires, where the reader takes whatever is clear.
// Returns a line that describes it, or throws an Error that names the first rule broken.
std::string check_sog(const std::string& path);

}  // namespace splatkiln
