#include "formats/lod/lod_folder.hpp"

#include "core/error.hpp"
#include "formats/read_limits.hpp"
#include "formats/sog/sog_folder.hpp"
#include "formats/sog/sog_part.hpp"

namespace splatkiln {
namespace {

// LEVEL_NUMBER, or the environment's.
bool is_part_folder(const std::string& name) {
  const size_t bar = name.find('_');
  return name == kEnvironmentFolder ||
         (name.find_first_not_of("0123456789_") == std::string::npos && bar != std::string::npos &&
          bar > 0 && bar + 1 < name.size() && bar == name.rfind('_'));
}

// As the index spells them. None if it is missing or damaged.
std::vector<std::filesystem::path> parts_listed_in(const std::string& index_path) try {
  const std::unique_ptr<SogStore> store = open_folder_store(index_path);
  const JsonValue index = read_sog_json(*store, store->index(), kMaxStreamedJsonBytes);
  std::vector<std::filesystem::path> parts(index["filenames"].size());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = index["filenames"][i].text();
  if (index.has("environment")) parts.emplace_back(index["environment"].text());
  return parts;
} catch (const Error&) {
  return {};
}

}  // namespace

void sweep_part_folders(const std::string& index_path, OutputGroup& outputs) {
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator(
           std::filesystem::path(index_path).parent_path() / ".", unlisted)) {
    if (is_part_folder(entry.path().filename())) outputs.sweep(entry.path());
  }
}

void retire_streamed_parts(const std::string& index_path, OutputGroup& outputs) {
  if (!outputs.has_older(index_path)) return;
  for (const std::filesystem::path& part : parts_listed_in(index_path)) {
    const auto folder = std::filesystem::path(index_path).parent_path() / part.parent_path();
    if (std::error_code absent; part.filename() == "meta.json" &&
                                is_part_folder(part.parent_path()) && !is_symlink(folder, absent))
      retire_sog_files(folder, outputs);
  }
}

}  // namespace splatkiln
