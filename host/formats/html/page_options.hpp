#pragma once

#include <string>

namespace splatkiln {

struct PageOptions {
  std::string viewer_folder = {};  // empty for the embedded viewer
  // These two are for an .html output.
  std::string settings_path = {};  // empty for a camera that is fitted to the scene
  bool is_unbundled = false;       // the scene and the viewer are files beside the page
};

}  // namespace splatkiln
