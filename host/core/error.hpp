#pragma once

#include <stdexcept>

namespace splatkiln {

// A failure to show to the user: the message names the file, the cause and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The voxels cannot fit their format or the memory. The message is only the cause: the code that
// knows the file's name adds it, and the flags that would work.
class LimitError : public Error {
 public:
  using Error::Error;
};

// A GPU is absent or failed. The same job may still succeed on the CPU.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace splatkiln
