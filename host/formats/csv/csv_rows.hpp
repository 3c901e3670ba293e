// The lines of a CSV file below its names. Each function takes any run of whole lines.
#pragma once

#include "formats/csv/csv_header.hpp"

namespace splatkiln::csv {

struct LineCounts {
  uint64_t lines = 0;
  uint64_t rows = 0;  // the lines that aren't empty
};

LineCounts count_lines(std::string_view text, const Header& header);

struct Rows {
  std::vector<float> values;  // row by row, one for each of the header's names
  // The number of the first line with each kind of decimal mark, or 0.
  uint64_t line_with_point = 0;
  uint64_t line_with_comma = 0;
  std::string problem;  // the cause and the way out, if a line is wrong; the rows then stop there
};

// `first_line` is the number of the first line, and `expected_rows` a hint.
Rows parse_rows(std::string_view text, const Header& header, uint64_t first_line,
                uint64_t expected_rows);

}  // namespace splatkiln::csv
