#include "io/scratch_folder.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/error.hpp"
#include "io/file_descriptor.hpp"

namespace splatkiln {

ScratchFolder::ScratchFolder() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent == '\0') parent = "/tmp";
  std::string name = fmt::format("{}/splatkiln-XXXXXX", parent);
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(code::kCannotWrite, parent, "cannot create a folder there: " + error_text(),
                "set TMPDIR to one that you can write to");
  }
  path_ = name;
}

void ScratchFolder::remove(const std::filesystem::path& path) noexcept {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace splatkiln
