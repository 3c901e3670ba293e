#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/codes.hpp"
#include "io/file_descriptor.hpp"

namespace splatkiln {

// A regular file that many threads read at once. It is not mapped: a mapping would count toward
// the process's memory, and would turn a file that shrinks or a failing disk into a crash.
class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uint64_t size() const { return size_; }

  // A merge may have more inputs than the process may keep open. The later ones are opened again
  // for each read.
  [[nodiscard]] bool stays_open() const { return kept_ != nullptr; }

  // Reads exactly `bytes`.
  void read(uint64_t offset, size_t bytes, void* destination) const;

  // The first `bytes`, or all if there are fewer.
  [[nodiscard]] std::string head(size_t bytes) const;

  // Reads into a buffer that one thread reuses, and returns its start.
  const std::byte* read_into(std::vector<float>& buffer, uint64_t offset, size_t bytes) const;

  // Refuses the file as truncated unless it has `bytes`. `parts` is what needs them.
  void require_size(uint64_t bytes, std::string_view parts) const;

  // Throws an Error that names this file.
  [[noreturn]] void refuse(std::string_view reason, Code code = code::kBadInput) const;

 private:
  FileDescriptor open_file(struct stat& status) const;

  std::string path_;
  std::shared_ptr<const FileDescriptor> kept_;
  std::pair<dev_t, ino_t> identity_;
  uint64_t size_ = 0;
};

}  // namespace splatkiln
