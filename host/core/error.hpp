#pragma once

#include <memory>
#include <stdexcept>

#include "core/diagnostic.hpp"

namespace splatkiln {

// A failure to show to the user. what() is the command's wording.
class Error : public std::runtime_error {
 public:
  explicit Error(const Diagnostic& diagnostic)
      : std::runtime_error(diagnostic.message().command),
        diagnostic_(std::make_shared<Diagnostic>(diagnostic)) {}
  Error(Code code, const std::string& subject, const Phrase& cause, const Phrase& remedy = {})
      : Error(Diagnostic{code, subject, cause, remedy}) {}

  [[nodiscard]] Code code() const { return diagnostic_->code; }
  [[nodiscard]] const Diagnostic& diagnostic() const { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  // shared, since copying an error must not throw
};

// A wrong command line or argument.
class UsageError : public Error {
 public:
  explicit UsageError(const Phrase& message) : Error(code::kBadUsage, "", message) {}
};

// The work cannot fit its format or the memory. Low layers give only the cause: the operation
// that knows the file's name adds it, and the settings that would work.
class LimitError : public Error {
 public:
  using Error::Error;
  explicit LimitError(const Phrase& cause, Code code = code::kTooLarge) : Error(code, "", cause) {}
};

// A GPU is absent or failed. The same job may still succeed on the CPU.
class DeviceError : public Error {
 public:
  using Error::Error;
  explicit DeviceError(const Phrase& cause, Code code = code::kGpuFailed)
      : Error(code, "", cause) {}
};

}  // namespace splatkiln
