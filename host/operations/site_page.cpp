#include "operations/site_page.hpp"

#include <filesystem>

#include "core/text.hpp"
#include "formats/html/page.hpp"
#include "operations/earlier_site.hpp"
#include "operations/preview.hpp"
#include "operations/publish_folder.hpp"

namespace splatkiln {
namespace {

// Not the viewer's own "index", which a user's script or stylesheet may be called too.
constexpr const char* kViewerName = "supersplat-viewer";
// As the poster, only the first view at the top of view.png is shown. Its shape is 16 to 9. The
// viewer would blur it beyond recognition.
constexpr const char* kPosterStyle =
    "\n.sse-viewer .sse-poster {background-position: top; background-size: max(100vw, 178vh); "
    "filter: none !important;}\n";

// An object must not be cropped to fill a phone, so it is as large as the viewer will show it.
constexpr const char* kObjectPosterStyle =
    ".sse-viewer .sse-poster {top: calc(50% - 28vmax); height: 56vmax; background-size: 100vmax; "
    "box-shadow: 0 0 0 100vmax black;}\n";

std::string path_in_site(const std::string& folder, const std::string& name) {
  return std::filesystem::path(folder) / name;
}

// An edited page outlives the splats that it was made for.
void warn_of_stale_splats(const std::string& folder, const std::string& page,
                          const std::string& content, Context& context) {
  // Every page of the viewer names a compressed PLY as its default, so that one is tried last.
  size_t format = published::kSplats.size() - 1;
  while (format > 0 && page.find(published::kSplats[format]) == std::string::npos) --format;
  const std::string shown = published::kSplats[format];
  const std::string path = path_in_site(folder, shown);
  if (shown == content || page.find(shown) == std::string::npos || !context.outputs.has_older(path))
    return;
  context.warn({code::kStaleFile, path,
                fmt::format("the folder's {} still shows these earlier splats", kSitePage),
                fmt::format("name {} in that page, or publish in the format {}", content,
                            kSiteFormatNames[format])});
}

std::string title_of_site(const Report& report) {
  const std::vector<std::string> names = scene_names(report);
  if (names.empty()) return {};
  const Format* format = format_of(names[0]);
  return names[0].substr(
      0, names[0].size() -
             (format == nullptr ? 0 : std::min(names[0].size(), format->ending().size())));
}

}  // namespace

void add_site_page(const std::string& folder, const SiteFiles& files, const PageOptions& options,
                   Context& context) {
  const std::optional<Viewer> viewer = find_viewer(options.viewer_folder);
  const std::string path = path_in_site(folder, kSitePage);
  const std::string older = start_of_older_file(path);
  if (context.outputs.has_older(path) && !is_our_page(older) &&
      !(viewer && older == viewer->page)) {
    warn_of_stale_splats(folder, older, files.content, context);
    context.listener.note(fmt::format(
        "{} stays, since splatkiln didn't write it. If it is the viewer's, add "
        "?content={}{}&noanim "
        "to its address; or delete it and publish again with -w",
        path, files.content, files.collision.empty() ? "" : "&collision=" + files.collision));
    return retire_earlier_site(folder, older, context);
  }
  retire_earlier_site(folder, "", context);
  if (!viewer) {
    return context.listener.note(
        fmt::format("{} is not written, since this splatkiln was built without the viewer; {}",
                    path, advice_to_get_viewer().command));
  }

  const bool has_poster = std::ranges::any_of(context.outputs.files(), [&](const Sink* file) {
    return file->name() == path_in_site(folder, files.poster);
  });
  const Page page{
      .content_file = files.content,
      .settings_file = files.settings,
      .title = options.title.empty() ? title_of_site(context.report) : options.title,
      .collision_file = files.collision,
      .poster_file = has_poster ? files.poster : "",
      .viewer_name = kViewerName,
      .start = files.collision.empty() ? Page::Start::kOrbiting : Page::Start::kWalking};
  context.outputs.add(path).write_text(0, html_of(page, *viewer));
  const std::string viewer_path = path_in_site(folder, kViewerName);
  context.outputs.add(viewer_path + ".js").write_text(0, viewer->script);
  context.outputs.add(viewer_path + ".css")
      .write_text(
          0, viewer->style + kPosterStyle + (files.collision.empty() ? kObjectPosterStyle : ""));
}

}  // namespace splatkiln
