// What an earlier publish has left in a folder, and which of it may go.
#pragma once

#include "formats/html/page_options.hpp"
#include "operations/context.hpp"

namespace splatkiln {

// Enough to hold a page or a report of ours. Empty if the file cannot be read.
std::string start_of_older_file(const std::string& path);

// The files that publish may replace unasked, since nothing is lost: what a failed try left, and a
// copy of the viewer's own page. An empty `report_path` stands for the folder's report.
std::vector<std::string> expendable_files(const std::string& folder, const std::string& report_path,
                                          const PageOptions& options);

// Has the commit remove the splats and voxels of an earlier site that this one doesn't replace,
// as far as that site's report lists them. Inputs stay, and so does what `kept_page` names.
void retire_earlier_site(const std::string& folder, const std::string& kept_page, Context& context);

}  // namespace splatkiln
