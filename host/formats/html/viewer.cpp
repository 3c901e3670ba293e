#include "formats/html/viewer.hpp"

#include <filesystem>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

bool has_viewer_file(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent);
}

std::string read_viewer_file(const std::filesystem::path& path) {
  const InputFile file(path);
  return file.head(file.size());
}

}  // namespace

Phrase advice_to_get_viewer() {
  return phrase("run `npm install {0}@{1}`, and give {2} the folder node_modules/{0}",
                "@playcanvas/supersplat-viewer", VIEWER_VERSION, setting::kViewer);
}

std::optional<Viewer> find_viewer(const std::string& folder) {
  if (folder.empty()) return embedded_viewer();
  std::filesystem::path files = folder;
  if (has_viewer_file(files / "public/index.html")) files /= "public";
  const auto read = [&](const char* name) {
    if (has_viewer_file(files / name)) return read_viewer_file(files / name);
    throw Error(code::kCannotRead, folder,
                fmt::format("this is not the SuperSplat viewer: it has no {}", name),
                advice_to_get_viewer());
  };
  Viewer viewer{read("index.html"), read("index.js"), read("index.css"), ""};
  for (const std::string_view part :
       {page_part::kData, page_part::kStyle, page_part::kImport, page_part::kStart}) {
    if (viewer.page.find(part) != std::string::npos) continue;
    throw Error(code::kBadInput, folder,
                "its index.html is not that of a SuperSplat viewer that splatkiln knows",
                advice_to_get_viewer());
  }
  // In the package, the licences lie beside public/.
  const bool is_in_package = std::filesystem::canonical(files).filename() == "public";
  for (const char* name : {"LICENSE", "THIRD_PARTY_NOTICES.md"}) {
    const std::filesystem::path path = (is_in_package ? files / ".." : files) / name;
    if (has_viewer_file(path)) viewer.licences += read_viewer_file(path);
  }
  return viewer;
}

}  // namespace splatkiln
