// How far the splats of one scene are from their partners in another.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace splatkiln {

// These are also keys of the report. docs/quality.md defines each error.
inline constexpr std::array<std::string_view, 6> kAttributeNames{"position", "scale",   "rotation",
                                                                 "colour",   "opacity", "sh"};

struct ErrorSummary {
  double rms = 0;
  double p99 = 0;
  double max = 0;
};

// None for harmonics that neither scene has.
using SplatErrors = std::array<std::optional<ErrorSummary>, kAttributeNames.size()>;

}  // namespace splatkiln
