// The options of web pages.
#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

bool is_page_format(const Format& format) { return format.is_page(); }

void take_viewer(Command& command, const Value& value) {
  if (value.text.empty()) value.refuse("a folder");
  command.job.page.viewer_folder = value.text;
}

void take_viewer_settings(Job& job, const Value& value) {
  if (value.text.empty() || value.text[0] == '{')
    value.refuse("the name of a file that holds the JSON");
  job.page.settings_path = value.text;
}

}  // namespace

std::vector<OptionGroup> page_options() {
  constexpr std::string_view kHeading = "Web pages";
  return {
      {{.heading = kHeading, .explained = kConvert, .named = kPublish | kBatch, .unlisted = kDemo},
       {{"viewer", "DIR", "take the SuperSplat viewer from its npm package (the built-in one)",
         take_viewer},
        {"viewer-settings", "FILE.json", "the viewer's settings (a camera fitted to the scene)",
         take_for_format<is_page_format, take_viewer_settings>},
        {"title", "TEXT", "of the page (the scene's name)",
         [](Command& c, const Value& v) { c.job.page.title = v.text; }}}},
      {{.heading = kHeading, .explained = kConvert, .unlisted = kWriters},
       {{"unbundled", "", "put the scene and the viewer beside an .html output, not in it",
         [](Command& c, const Value& v) { c.job.page.is_unbundled = v.is_on; }}}},
  };
}

}  // namespace splatkiln::cli
