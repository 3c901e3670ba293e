#include "formats/input_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "core/error.hpp"

namespace splatkiln {

InputFile::InputFile(std::string path)
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!descriptor_.is_open() || fstat(descriptor_.get(), &status) != 0) {
    refuse(fmt::format("cannot open it: {}; check the path and its permissions", error_text()));
  }
  if (S_ISDIR(status.st_mode)) refuse("this is a folder; name the scene file inside it");
  if (!S_ISREG(status.st_mode))
    refuse("this is a pipe or a device; save the scene to a file first");
  size_ = static_cast<uint64_t>(status.st_size);
}

void InputFile::read(uint64_t offset, size_t bytes, void* destination) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t got = pread(descriptor_.get(), static_cast<char*>(destination) + done,
                              bytes - done, static_cast<off_t>(offset + done));
    if (got > 0) {
      done += static_cast<size_t>(got);
    } else if (got == 0) {
      refuse("the file was truncated while it was read; run again once nothing is writing it");
    } else if (errno != EINTR) {
      refuse(fmt::format("cannot read it: {}; check the disk, or copy it again", error_text()));
    }
  }
}

void InputFile::refuse(std::string_view reason) const {
  throw Error(fmt::format("{}: {}", path_, reason));
}

}  // namespace splatkiln
