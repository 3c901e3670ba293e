#include "batch/input_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/text.hpp"
#include "formats/voxel/voxel_names.hpp"

namespace splatkiln::batch {
namespace {

namespace fs = std::filesystem;

// A streamed SOG's index names the indexes of its parts, and those name images.
constexpr int kLevelsOfIndexes = 2;

// Any string may be a file's name, which saves knowing each version of SOG here.
std::set<std::string> strings_in(const fs::path& index) {
  std::set<std::string> strings;
  const auto collect = [&](int /*depth*/, nlohmann::json::parse_event_t event,
                           const nlohmann::json& value) {
    if (event != nlohmann::json::parse_event_t::value) return true;
    if (value.is_string()) strings.insert(value.get<std::string>());
    return false;
  };
  std::ignore = nlohmann::json::parse(std::ifstream(index), collect, false);
  return strings;
}

void add(InputFiles& files, const fs::path& path, int levels) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  files.bytes += static_cast<uint64_t>(status.st_size);
  files.state += fmt::format("{} {} {}.{} {}.{}\n", path.filename().string(), status.st_size,
                             status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec);
  if (is_voxel_header(path.string())) return add(files, companion_of(path), 0);
  if (levels == 0 || !lower_case(path.string()).ends_with(".json")) return;
  for (const std::string& name : strings_in(path)) {
    if (fs::path(name).is_relative()) add(files, path.parent_path() / name, levels - 1);
  }
}

}  // namespace

InputFiles::InputFiles(const std::string& input) { add(*this, input, kLevelsOfIndexes); }

}  // namespace splatkiln::batch
