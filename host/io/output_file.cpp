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

std::string temporary_prefix(const fs::path& target) {
  // Leaves room for the rest within the 255 bytes that a name may have.
  return fmt::format(".{}.splatkiln-", target.filename().string().substr(0, 200));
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

// A killed run's lock died with it, so a temporary file that can be locked is nobody's.
void OutputFile::remove_leftovers(const fs::path& target) {
  const std::string prefix = temporary_prefix(target);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(target.parent_path(), ignored)) {
    const fs::path& path = entry.path();
    if (!path.filename().string().starts_with(prefix)) continue;
    const FileDescriptor leftover(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (leftover.is_open() && flock(leftover.get(), LOCK_EX | LOCK_NB) == 0) unlink(path.c_str());
  }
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
