// The index.html of a published folder, with the viewer beside it.
#pragma once

#include "formats/html/page_options.hpp"
#include "operations/context.hpp"

namespace splatkiln {

inline constexpr const char* kSitePage = "index.html";

// Names within the folder.
struct SiteFiles {
  std::string content;
  std::string collision = {};       // with it the visitor starts walking, and without it orbiting
  std::string poster = "view.png";  // left out unless it is among the job's outputs
  std::string settings = "settings.json";
};

// Adds the page and the viewer to the job's outputs, and retires the earlier site. If there is no
// viewer, or the folder has a page of the user's own, it adds nothing, and tells the listener what
// to do in a note.
void add_site_page(const std::string& folder, const SiteFiles& files, const PageOptions& options,
                   Context& context);

}  // namespace splatkiln
