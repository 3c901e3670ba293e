#pragma once

#include <string>

namespace splatkiln {

// The JSON of a user's settings for the viewer, in version 2 or the older form without a version.
// Throws an Error that names the first value that the viewer would refuse.
std::string read_viewer_settings(const std::string& path);

}  // namespace splatkiln
