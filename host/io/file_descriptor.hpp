#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace splatkiln {

class FileDescriptor {
 public:
  // Takes what open() returned.
  explicit FileDescriptor(int number = -1);
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

inline std::string error_text(int error_number = errno) {
  return std::generic_category().message(error_number);
}

// How many files the process may have open.
size_t most_open_files();

// The way out of a failed system call. `usual` is for an error that says no more.
std::string remedy_for(int error_number, const std::string& usual);
// The same for writing, which some mounts cannot do as we need it.
std::string remedy_for_writing(int error_number);

}  // namespace splatkiln
