// A web page that shows a scene in the SuperSplat viewer.
#pragma once

#include "formats/html/viewer.hpp"

namespace splatkiln {

// Files are named relative to the page. Empty ones are left out.
struct Page {
  enum class Start { kAsViewerChooses, kWalking, kOrbiting };

  // One of these two.
  std::string content_file = {};
  std::string_view sog_bytes = {};
  // And one of these.
  std::string settings_file = {};
  std::string settings_json = {};

  std::string title = {};
  std::string collision_file = {};
  std::string poster_file = {};  // shown while the scene loads
  // NAME, for the viewer's NAME.js and NAME.css. If it is empty, the page holds them.
  std::string viewer_name = {};
  Start start = Start::kAsViewerChooses;
};

// It ends with the viewer's licences.
std::string html_of(const Page& page, const Viewer& viewer);

// Whether html_of made this text.
bool is_our_page(std::string_view html);

// Text that stays text, in an element or an attribute.
std::string as_html_text(std::string_view text);

// A relative URL for a file's path.
std::string url_of(std::string_view path);

}  // namespace splatkiln
