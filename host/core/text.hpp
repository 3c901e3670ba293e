#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/diagnostic.hpp"
#include "core/settings.hpp"

namespace splatkiln {

// The program's name and version, as files and reports state it.
inline constexpr std::string_view kGenerator = "splatkiln " SPLATKILN_VERSION;

template <class T>
concept IsWordedTwice = std::is_same_v<T, Phrase> || std::is_same_v<T, setting::Name>;

template <class T>
auto worded(const T& argument, bool is_for_library) {
  if constexpr (IsWordedTwice<T>) {
    return std::string_view(is_for_library ? argument.library : argument.command);
  } else {
    return argument;
  }
}

// As fmt::format, where the arguments may also be phrases and the names of settings.
template <class... Arguments>
Phrase phrase(
    fmt::format_string<decltype(worded(std::declval<const Arguments&>(), true))...> format,
    const Arguments&... arguments) {
  return {fmt::format(format, worded(arguments, false)...),
          fmt::format(format, worded(arguments, true)...)};
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

// Control characters become spaces, so that users' text cannot end a line or steer a terminal.
inline std::string on_one_line(std::string text) {
  std::replace_if(
      text.begin(), text.end(),
      [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; }, ' ');
  return text;
}

// The names of all `things` for a message, or of the first few.
template <class Things, class NameOf>
std::string names_text(const Things& things, const NameOf& name_of) {
  constexpr size_t kMostNamed = 5;
  std::string text;
  for (size_t i = 0; i < std::min(things.size(), kMostNamed); ++i)
    text.append(i == 0 ? "" : ", ").append(name_of(things[i]));
  if (things.size() > kMostNamed) text += fmt::format(" and {} more", things.size() - kMostNamed);
  return text;
}

inline std::string size_text(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 1e3) return fmt::format("{} bytes", bytes);
  if (size < 1e6) return fmt::format("{:.1f} kB", size / 1e3);
  if (size < 1e9) return fmt::format("{:.1f} MB", size / 1e6);
  return fmt::format("{:.2f} GB", size / 1e9);
}

}  // namespace splatkiln
