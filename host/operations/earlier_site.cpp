#include "operations/earlier_site.hpp"

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "formats/html/viewer.hpp"
#include "formats/lod/lod_folder.hpp"
#include "formats/read_limits.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "operations/publish_folder.hpp"
#include "operations/site_page.hpp"

namespace splatkiln {
namespace {

namespace fs = std::filesystem;

// Lists nothing unless the file is a report of ours.
class EarlierReport {
 public:
  explicit EarlierReport(const std::string& path) {
    try {
      // Opening a pipe would wait for a writer.
      if (std::error_code absent; !fs::is_regular_file(path, absent)) return;
      const nlohmann::json report = nlohmann::json::parse(std::ifstream(path));
      if (!report.at("generator").get<std::string>().starts_with("splatkiln ")) return;
      for (const nlohmann::json& output : report.at("outputs"))
        sizes_.emplace(fs::path(output.at("path").get<std::string>()).filename(),
                       output.at("bytes"));
      // Release 0.1.0 wrote no error code.
      has_failed_ = report.value("error_code", nlohmann::json()).is_string() ||
                    (report.contains("walk") && !report.at("walk").at("walkable").get<bool>());
    } catch (const nlohmann::json::exception&) {
      sizes_.clear();
    }
  }

  [[nodiscard]] bool has_failed() const { return has_failed_; }
  // Other jobs write reports too, but only publish writes both of these files.
  [[nodiscard]] bool is_of_site() const {
    return sizes_.contains(published::kSettings) && sizes_.contains(published::kPicture);
  }

  // One that has another size by now is the user's.
  [[nodiscard]] bool lists(const fs::path& file) const {
    std::error_code absent;
    const auto listed = sizes_.find(file.filename());
    return listed != sizes_.end() && listed->second == fs::file_size(file, absent);
  }

 private:
  std::map<fs::path, uint64_t> sizes_;
  bool has_failed_ = false;
};

}  // namespace

std::string start_of_older_file(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return {};
  std::string text(kMaxJsonBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(static_cast<size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  return text;
}

std::vector<std::string> expendable_files(const std::string& folder, const std::string& report_path,
                                          const PageOptions& options) {
  const fs::path site = folder;
  const std::string report =
      report_path.empty() ? (site / published::kReport).string() : report_path;
  std::vector<std::string> files;
  if (const EarlierReport earlier(report); earlier.has_failed()) {
    files.push_back(report);
    if (earlier.lists(site / published::kPicture)) files.push_back(site / published::kPicture);
  }
  // This also refuses a wrong folder for the viewer before the work.
  const std::optional<Viewer> viewer = find_viewer(options.viewer_folder);
  if (viewer && start_of_older_file(site / kSitePage) == viewer->page)
    files.push_back(site / kSitePage);
  return files;
}

void retire_earlier_site(const std::string& folder, const std::string& kept_page,
                         Context& context) {
  const fs::path site = folder;
  const EarlierReport earlier(site / published::kReport);
  if (!earlier.is_of_site()) return;
  const auto may_go = [&](const std::string& name) {
    return earlier.lists(site / name) && !is_among(site / name, context.report.inputs) &&
           kept_page.find(name) == std::string::npos;
  };
  const auto retire = [&](const std::string& name) {
    if (may_go(name)) context.outputs.retire(site / name);
  };
  const std::string index = published::splats_in(SiteFormat::kStreamed);
  const bool reads_streamed_scene =
      std::ranges::any_of(context.report.inputs, [&](const Recipe::InputFile& input) {
        std::error_code absent;
        const fs::path holder = fs::absolute(input.path, absent).parent_path();
        return fs::equivalent(holder, (site / index).parent_path(), absent) ||
               fs::equivalent(holder / "..", (site / index).parent_path(), absent);
      });
  if (may_go(index) && !reads_streamed_scene) {
    retire_streamed_parts(site / index, context.outputs);
    retire(index);
  }
  retire(published::splats_in(SiteFormat::kCompressedPly));
  retire(published::splats_in(SiteFormat::kSog));
  if (!context.report.site.value().is_orbit || !may_go(published::kVoxels)) return;
  const std::string voxels = published::kVoxels;
  for (const std::string& name : {voxels, companion_of(voxels), companion_of(voxels, kMeshSuffix)})
    retire(name);
}

}  // namespace splatkiln
