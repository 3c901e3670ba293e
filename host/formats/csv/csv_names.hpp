// The names of extra columns in a CSV file. A character that would split the cell, or make a
// spreadsheet run it as a formula, is written as % and two hex digits, as in a URL. Quotes would
// stop no formula, and the reference doesn't read them.
#pragma once

#include <string>
#include <string_view>

namespace splatkiln::csv {

std::string escaped_name(std::string_view name);
// Undoes exactly that. Any other % stays as it is.
std::string unescaped_name(std::string_view cell);

}  // namespace splatkiln::csv
