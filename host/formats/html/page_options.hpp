#pragma once

#include <string>

namespace splatkiln {

struct PageOptions {
  std::string viewer_folder = {};  // empty for the embedded viewer
  std::string settings_path = {};  // empty for the usual settings
  bool is_unbundled = false;       // the scene and the viewer are files beside an .html output
  std::string title = {};          // empty for the scene's name
};

}  // namespace splatkiln
