#pragma once

#include <filesystem>

namespace splatkiln {

// A new folder among the temporary files, removed with all that it holds.
class ScratchFolder {
 public:
  // `spare` is the folder to make it in if that fails; empty for none.
  explicit ScratchFolder(const std::string& spare = {});
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // For a process that is about to die of a signal.
  static void remove_all();

 private:
  std::filesystem::path path_;
};

}  // namespace splatkiln
