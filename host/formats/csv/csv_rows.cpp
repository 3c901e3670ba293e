#include "formats/csv/csv_rows.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "formats/csv/csv_text.hpp"

namespace splatkiln::csv {
namespace {

bool read_number(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size()) return false;
  if (error != std::errc::result_out_of_range) return error == std::errc();
  const bool is_tiny = text.find('-', 1) != std::string_view::npos;
  value = std::copysign(is_tiny ? 0 : INFINITY, text[0] == '-' ? -1 : 1);
  return true;
}

std::string remedy_for_cell(std::string_view cell, bool is_extra) {
  if (cell.starts_with("#NAME") || cell.starts_with('='))
    return "a spreadsheet does that to -Infinity, so write -1e39 there";
  if (cell.starts_with("\xe2\x88\x92"))
    return "it has a typographic minus sign, so replace those with -";
  if (cell.find_first_not_of("0123456789+-., '") == std::string_view::npos &&
      std::ranges::count_if(cell, [](char letter) { return letter < '0' && letter != '-'; }) > 1)
    return "save the numbers without thousands separators, and check that none has lost its "
           "decimal mark";
  return is_extra ? "correct it, or delete the column" : "correct it, or delete the line";
}

class RowParser {
 public:
  RowParser(const Header& header, Rows& rows) : header_(header), rows_(rows) {}

  // Returns false, and sets the rows' problem, if the line is wrong.
  bool add(std::string_view line, uint64_t number) {
    number_ = number;
    if (rows_.line_with_point == 0 && line.find('.') != std::string_view::npos)
      rows_.line_with_point = number;
    for (size_t column = 0; column < header_.names.size(); ++column) {
      const std::string_view cell = take_cell(line, header_.separator);
      double value = 0;
      if (header_.names[column].empty()) {
        // Data-frame libraries number the rows in a first column without a name.
        if (column > 0 && !cell.empty()) return fail_unnamed(cell, column);
      } else if (!read_number(cell, value) && !read_unusual_number(cell, value)) {
        return fail_cell(cell, column, line);
      }
      rows_.values.push_back(static_cast<float>(value));
    }
    return has_no_values(line, header_.separator) || fail_long_line();
  }

 private:
  // With a plus sign or a decimal comma.
  bool read_unusual_number(std::string_view cell, double& value) {
    if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
    const size_t comma = cell.find(',');
    if (comma == std::string_view::npos) return read_number(cell, value);
    if (rows_.line_with_comma == 0) rows_.line_with_comma = number_;
    with_point_ = cell;
    with_point_[comma] = '.';
    return read_number(with_point_, value);
  }

  bool fail_cell(std::string_view cell, size_t column, std::string_view rest) {
    const std::string name = quoted_for_message(header_.names[column]);
    if (!cell.empty()) {
      const bool is_extra = std::ranges::count(header_.extra_columns, column) > 0;
      return fail(fmt::format("has {} in column {}, which is no number; {}",
                              quoted_for_message(cell), name, remedy_for_cell(cell, is_extra)));
    }
    if (!rest.empty())
      return fail(fmt::format("has no value in column {}; fill it in, or delete the line", name));
    return fail(fmt::format(
        "ends before column {}; copy the file again if it is cut short, or else complete the line",
        name));
  }

  bool fail_unnamed(std::string_view cell, size_t column) {
    return fail(fmt::format("has {} in column {}, which has no name; name the column, or delete it",
                            quoted_for_message(cell), column + 1));
  }

  bool fail_long_line() {
    return fail(fmt::format(
        "has more values than line {} has names; name or delete the other columns{}", header_.line,
        header_.separator == ',' ? ", or if the numbers have decimal commas, save the file with "
                                   "semicolons between them"
                                 : ""));
  }

  bool fail(const std::string& reason) {
    rows_.problem = fmt::format("line {} {}", number_, reason);
    return false;
  }

  const Header& header_;
  Rows& rows_;
  uint64_t number_ = 0;
  std::string with_point_;
};

}  // namespace

LineCounts count_lines(std::string_view text, const Header& header) {
  LineCounts counts;
  for (; !text.empty(); ++counts.lines)
    counts.rows += has_no_values(take_line(text, header.line_end), header.separator) ? 0 : 1;
  return counts;
}

Rows parse_rows(std::string_view text, const Header& header, uint64_t first_line,
                uint64_t expected_rows) {
  Rows rows;
  // Each value takes a byte at least, so short lines cannot ask for much memory.
  rows.values.reserve(std::min(expected_rows * header.names.size(), text.size()));
  RowParser parser(header, rows);
  for (uint64_t number = first_line; !text.empty(); ++number) {
    const std::string_view line = take_line(text, header.line_end);
    if (!has_no_values(line, header.separator) && !parser.add(line, number)) break;
  }
  return rows;
}

}  // namespace splatkiln::csv
