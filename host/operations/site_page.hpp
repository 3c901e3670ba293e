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

// Adds the page and the viewer to the job's outputs. If there is no viewer, or the folder has a
// page of the user's own, it adds nothing, and tells the listener what to do in a note.
void add_site_page(const std::string& folder, const SiteFiles& files, const PageOptions& options,
                   Context& context);

// The files that publish may replace unasked, since nothing is lost: what a failed try left, and a
// copy of the viewer's own page. An empty `report_path` stands for the folder's report.
std::vector<std::string> expendable_files(const std::string& folder, const std::string& report_path,
                                          const PageOptions& options);

}  // namespace splatkiln
