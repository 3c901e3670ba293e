// Splits CSV text into lines and cells. A cell may be in quotes, but cannot hold a line break.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace splatkiln::csv {

// This includes the CR of a CRLF.
inline bool is_space(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Removes the part of `text` up to `end`, and the one character there, and returns the part.
inline std::string_view take_up_to(std::string_view& text, size_t end) {
  const std::string_view part = text.substr(0, end);
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

inline std::string_view take_line(std::string_view& text, char line_end) {
  return take_up_to(text, text.find(line_end));
}

// Without spaces and quotes around it. A quote inside stays doubled. Past the end of the line, all
// cells are empty.
inline std::string_view take_cell(std::string_view& line, char separator) {
  while (line.starts_with(' ')) line.remove_prefix(1);
  size_t closed = 0;
  while (closed < line.size() && line[closed] == '"')
    closed = std::min(line.find('"', closed + 1), line.size() - 1) + 1;
  const std::string_view cell = trimmed(take_up_to(line, line.find(separator, closed)));
  const bool is_quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

// Spreadsheets save an empty row as its separators alone.
inline bool has_no_values(std::string_view cells, char separator) {
  return std::ranges::all_of(
      cells, [&](char letter) { return letter == separator || letter == '"' || is_space(letter); });
}

}  // namespace splatkiln::csv
