#pragma once

#include <filesystem>

namespace splatkiln {

// A new folder among the temporary files, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove(path_); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  static void remove(const std::filesystem::path& path) noexcept;

 private:
  std::filesystem::path path_;
};

}  // namespace splatkiln
