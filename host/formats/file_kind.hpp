#pragma once

#include <string_view>

namespace splatkiln {

// How much of a file refuse_known_content needs.
inline constexpr size_t kTellingBytes = 256;

bool is_text(std::string_view bytes);

// Throws an Error that says what the file is, if `start` shows that. `expected` completes "not
// ...". For a file that has failed its own format's check, or whose format has no signature.
void refuse_known_content(std::string_view name, std::string_view start, std::string_view expected);

// The same, and it also refuses any text.
void refuse_unless_binary(std::string_view name, std::string_view start, std::string_view expected);

// The same, but it always throws.
[[noreturn]] void refuse_content(std::string_view name, std::string_view start,
                                 std::string_view expected);

}  // namespace splatkiln
