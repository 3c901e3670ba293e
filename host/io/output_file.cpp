#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <random>

#include "core/error.hpp"

namespace splatkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryMark = ".splatkiln-";

std::string temporary_prefix(const fs::path& target) {
  // Leaves room for the rest within the 255 bytes that a name may have.
  return fmt::format(".{}{}", target.filename().string().substr(0, 200), kTemporaryMark);
}

}  // namespace

void OutputFile::reserve(uint64_t bytes) {
  // Not every file system can; a write then finds out.
  if (fallocate(descriptor_.get(), 0, 0, static_cast<off_t>(bytes)) != 0 && errno == ENOSPC)
    refuse_write();
}

void OutputFile::store(uint64_t offset, std::span<const std::byte> bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t written = pwrite(descriptor_.get(), bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(offset + done));
    if (written >= 0) {
      done += static_cast<size_t>(written);
    } else if (errno != EINTR) {
      refuse_write();
    }
  }
  // Only a hint: it starts the disk now, while we compute, and leaves less for sync to wait for.
  if (!bytes.empty()) {
    sync_file_range(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(bytes.size()),
                    SYNC_FILE_RANGE_WRITE);
  }
}

void OutputFile::close() {
  if (std::exchange(is_closed_, true)) return;
  if (fsync(descriptor_.get()) != 0) refuse_write();
  // The few others keep their lock until they have their name.
  if (role_ == OutputGroup::Role::kPart) descriptor_ = FileDescriptor();
}

void OutputFile::refuse(const std::string& reason, Code code) const {
  throw Error(code, name(), reason);
}

void OutputFile::refuse_write() const {
  const int error = errno;
  refuse(fmt::format("cannot write it: {}; {}", error_text(error), remedy_for_writing(error)));
}

void OutputFile::remove_leftovers(const fs::path& target) {
  remove_leftovers_in(target.parent_path(), temporary_prefix(target));
}

// A killed run's lock died with it, so a temporary file that can be locked is nobody's.
bool OutputFile::remove_leftovers_in(const fs::path& folder, const std::string& prefix) {
  bool has_removed = false;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path& path = entry.path();
    const std::string name = path.filename();
    if (!name.starts_with(prefix) || name.find(kTemporaryMark) == std::string::npos) continue;
    const FileDescriptor leftover(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (leftover.is_open() && flock(leftover.get(), LOCK_EX | LOCK_NB) == 0)
      has_removed |= unlink(path.c_str()) == 0;
  }
  return has_removed;
}

void OutputFile::create_temporary() {
  std::random_device random;
  struct stat status {};
  // Another run may take the new file for a leftover before we have locked it.
  while (status.st_nlink == 0) {
    const fs::path path =
        target_.parent_path() /
        fmt::format("{}{:08x}{:08x}", temporary_prefix(target_), random(), random());
    descriptor_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!descriptor_.is_open()) {
      const int error = errno;
      refuse(fmt::format("cannot create a file in its folder: {}; {}", error_text(error),
                         remedy_for(error, "choose a folder that you can write to")));
    }
    temporary_ = path;
    flock(descriptor_.get(), LOCK_EX);
    if (fstat(descriptor_.get(), &status) != 0) refuse_write();
  }
  // A file that is replaced keeps its permissions, where the file system has any.
  if (stat(target_.c_str(), &status) == 0) fchmod(descriptor_.get(), status.st_mode & 0777);
}

}  // namespace splatkiln
