#pragma once

#include <filesystem>

#include "batch/result.hpp"
#include "io/file_descriptor.hpp"

namespace splatkiln::batch {

// One scene's file of results, whose last whole line counts. Lines are only appended, so a kill
// loses at most the one being written. It is also the scene's lock, because NFS refreshes just the
// file that is locked. A lock ends with its process.
class Journal {
 public:
  // Creates it if need be.
  Journal(std::filesystem::path path, std::string name);

  // False if another worker has the scene. Where files cannot be locked, both get it.
  [[nodiscard]] bool try_lock() const;
  void lock() const;

  [[nodiscard]] std::optional<Result> last() const;
  [[nodiscard]] uint64_t inode() const;
  void append(const Result& result) const;
  void sync() const;
  void clear() const;

  // Takes no lock.
  static std::optional<Result> last_in(const std::filesystem::path& path, const std::string& name);

 private:
  [[noreturn]] void refuse_write() const;

  std::filesystem::path path_;
  std::string name_;
  FileDescriptor descriptor_;
};

}  // namespace splatkiln::batch
