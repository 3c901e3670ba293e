#include "operations/site_page.hpp"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "formats/html/page.hpp"
#include "formats/read_limits.hpp"
#include "operations/publish.hpp"

namespace splatkiln {
namespace {

// Not the viewer's own "index", which a user's script or stylesheet may be called too.
constexpr const char* kViewerName = "supersplat-viewer";
// As the poster, only the first view at the top of view.png is shown. Its shape is 16 to 9.
constexpr const char* kPosterStyle =
    "\n.sse-viewer .sse-poster {background-position: top; background-size: max(100vw, 178vh);}\n";

std::string path_in_site(const std::string& folder, const std::string& name) {
  return std::filesystem::path(folder) / name;
}

// Enough to hold a page or a report of ours. Empty if the file cannot be read.
std::string start_of_older_file(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return {};
  std::string text(kMaxJsonBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(static_cast<size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  return text;
}

// A failed try's report lists its pictures. One that has another size by now is the user's.
std::vector<std::string> files_of_failed_try(const std::string& folder,
                                             const std::string& report_path) try {
  const nlohmann::json report = nlohmann::json::parse(start_of_older_file(report_path));
  if (!report.at("generator").get<std::string>().starts_with("splatkiln ")) return {};
  // Release 0.1.0 wrote no error code.
  if (!report.value("error_code", nlohmann::json()).is_string() &&
      report.at("walk").at("walkable").get<bool>())
    return {};
  std::vector<std::string> files{report_path};
  for (const nlohmann::json& output : report.at("outputs")) {
    const std::filesystem::path written = output.at("path").get<std::string>();
    const std::string path = path_in_site(folder, written.filename());
    if (std::error_code absent; written.extension() == ".png" &&
                                output.at("bytes") == std::filesystem::file_size(path, absent))
      files.push_back(path);
  }
  return files;
} catch (const nlohmann::json::exception&) {
  return {};
}

}  // namespace

void add_site_page(const std::string& folder, const SiteFiles& files, const PageOptions& options,
                   Context& context) {
  const std::optional<Viewer> viewer = find_viewer(options.viewer_folder);
  const std::string path = path_in_site(folder, kSitePage);
  const std::string older = start_of_older_file(path);
  if (context.outputs.has_older(path) && !is_our_page(older) &&
      !(viewer && older == viewer->page)) {
    return context.listener.note(fmt::format(
        "{} stays, since splatkiln didn't write it. If it is the viewer's, add "
        "?content={}{}&noanim "
        "to its address; or delete it and publish again with -w",
        path, files.content, files.collision.empty() ? "" : "&collision=" + files.collision));
  }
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
      .collision_file = files.collision,
      .poster_file = has_poster ? files.poster : "",
      .viewer_name = kViewerName,
      .start = files.collision.empty() ? Page::Start::kOrbiting : Page::Start::kWalking};
  context.outputs.add(path).write_text(0, html_of(page, *viewer));
  const std::string viewer_path = path_in_site(folder, kViewerName);
  context.outputs.add(viewer_path + ".js").write_text(0, viewer->script);
  context.outputs.add(viewer_path + ".css").write_text(0, viewer->style + kPosterStyle);
}

std::vector<std::string> expendable_files(const std::string& folder, const std::string& report_path,
                                          const PageOptions& options) {
  std::vector<std::string> files = files_of_failed_try(
      folder, report_path.empty() ? path_in_site(folder, published::kReport) : report_path);
  const std::string page = path_in_site(folder, kSitePage);
  // This also refuses a wrong folder for the viewer before the work.
  const std::optional<Viewer> viewer = find_viewer(options.viewer_folder);
  if (viewer && start_of_older_file(page) == viewer->page) files.push_back(page);
  return files;
}

}  // namespace splatkiln
