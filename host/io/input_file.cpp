#include "io/input_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>

#include "core/error.hpp"
#include "core/portable.hpp"

namespace splatkiln {

namespace {

std::atomic<size_t> open_inputs = 0;

struct CountedDescriptor : FileDescriptor {
  explicit CountedDescriptor(FileDescriptor descriptor) : FileDescriptor(std::move(descriptor)) {
    ++open_inputs;
  }
  CountedDescriptor(const CountedDescriptor&) = delete;
  CountedDescriptor& operator=(const CountedDescriptor&) = delete;
  ~CountedDescriptor() { --open_inputs; }
};

}  // namespace

FileDescriptor InputFile::open_file(struct stat& status) const {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  FileDescriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.is_open() && fstat(file.get(), &status) == 0) return file;
  const int error = errno;
  refuse(fmt::format("cannot open it: {}; {}", error_text(error),
                     remedy_for(error, "check the path and its permissions")),
         code::kCannotRead);
}

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  struct stat status {};
  FileDescriptor file = open_file(status);
  identity_ = {status.st_dev, status.st_ino};
  if (open_inputs < most_open_files() / 8)
    kept_ = std::make_shared<CountedDescriptor>(std::move(file));
  if (S_ISDIR(status.st_mode))
    refuse("this is a folder; name the scene file inside it, such as a meta.json or lod-meta.json");
  if (!S_ISREG(status.st_mode))
    refuse("this is a pipe or a device; save the scene to a file first");
  size_ = static_cast<uint64_t>(status.st_size);
}

void InputFile::read(uint64_t offset, size_t bytes, void* destination) const {
  struct stat status {};
  const FileDescriptor again = kept_ ? FileDescriptor() : open_file(status);
  if (!kept_ && identity_ != std::pair(status.st_dev, status.st_ino)) {
    refuse("the file was replaced while it was read; run again once nothing is writing it",
           code::kInputChanged);
  }
  const int descriptor = (kept_ ? *kept_ : again).get();
  for (size_t done = 0; done < bytes;) {
    const ssize_t got = pread(descriptor, static_cast<char*>(destination) + done, bytes - done,
                              static_cast<off_t>(offset + done));
    if (got > 0) {
      done += static_cast<size_t>(got);
    } else if (got == 0) {
      refuse("the file was truncated while it was read; run again once nothing is writing it",
             code::kInputChanged);
    } else if (errno != EINTR) {
      refuse(fmt::format("cannot read it: {}; check the disk, or copy it again", error_text()),
             code::kCannotRead);
    }
  }
}

std::string InputFile::head(size_t bytes) const {
  std::string text(std::min<uint64_t>(bytes, size_), '\0');
  read(0, text.size(), text.data());
  return text;
}

const std::byte* InputFile::read_into(std::vector<float>& buffer, uint64_t offset,
                                      size_t bytes) const {
  buffer.resize(std::max(buffer.size(), ceil_div(bytes, sizeof(float))));
  read(offset, bytes, buffer.data());
  return reinterpret_cast<const std::byte*>(buffer.data());
}

void InputFile::require_size(uint64_t bytes, std::string_view parts) const {
  if (size_ >= bytes) return;
  refuse(
      fmt::format("the file is truncated: it has {} bytes, and {} need {}; copy or export it again",
                  size_, parts, bytes));
}

void InputFile::refuse(std::string_view reason, Code code) const {
  throw Error(code, path_, std::string(reason));
}

}  // namespace splatkiln
