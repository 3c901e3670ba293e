#include "io/scratch_folder.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <mutex>
#include <set>

#include "core/error.hpp"
#include "io/file_descriptor.hpp"

namespace splatkiln {
namespace {

struct LiveFolders {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;
};

LiveFolders& live_folders() {
  // Never destroyed: a signal may arrive while the process exits.
  static auto* const live = new LiveFolders;
  return *live;
}

}  // namespace

ScratchFolder::ScratchFolder(const std::string& spare) {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent == '\0') parent = "/tmp";
  std::string name = fmt::format("{}/splatkiln-XXXXXX", parent);
  bool is_made = mkdtemp(name.data()) != nullptr;
  if (!is_made && !spare.empty()) {
    name = fmt::format("{}/.splatkiln-XXXXXX", spare);
    is_made = mkdtemp(name.data()) != nullptr;
  }
  if (!is_made) {
    throw Error(code::kCannotWrite, parent, "cannot create a folder there: " + error_text(),
                "set TMPDIR to one that you can write to");
  }
  const std::lock_guard lock(live_folders().mutex);
  live_folders().paths.insert(path_ = name);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  const std::lock_guard lock(live_folders().mutex);
  live_folders().paths.erase(path_);
}

void ScratchFolder::remove_all() {
  live_folders().mutex.lock();
  std::error_code ignored;
  for (const auto& path : live_folders().paths) std::filesystem::remove_all(path, ignored);
}

}  // namespace splatkiln
