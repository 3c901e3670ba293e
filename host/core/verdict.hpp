// Whether a published scene can be sent to a client.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/diagnostic.hpp"

namespace splatkiln {

struct Verdict {
  enum class Kind { kGood, kDoubtful, kFailed };
  static constexpr std::array<std::string_view, 3> kNames{"good", "doubtful", "failed"};

  Kind kind = Kind::kGood;
  std::vector<Diagnostic> reasons = {};  // without subjects; a failure comes first

  [[nodiscard]] std::string_view name() const { return kNames[static_cast<size_t>(kind)]; }
};

}  // namespace splatkiln
