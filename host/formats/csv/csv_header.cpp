#include "formats/csv/csv_header.hpp"

#include <map>
#include <optional>

#include "core/text.hpp"
#include "formats/csv/csv_names.hpp"
#include "formats/csv/csv_text.hpp"
#include "formats/file_kind.hpp"
#include "formats/ply/ply_names.hpp"

namespace splatkiln::csv {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr size_t kMaxColumns = 2048;

void refuse_unless_text(const InputFile& file, std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
    file.refuse("this is UTF-16 text; save it as \"CSV UTF-8\"");
  if (start.starts_with("PK\x03\x04"))
    file.refuse("this is a workbook or another ZIP archive, not a CSV file; save the sheet as CSV");
  refuse_known_content(file.path(), start, "a CSV file");
  if (start.substr(0, kTellingBytes).find('\0') != std::string_view::npos)
    file.refuse("this is binary data or UTF-16 text; save the table as \"CSV UTF-8\"");
}

// Only old Macs end their lines with CR alone. Some scripts on Windows end them with CR CR LF.
char line_end_of(std::string_view text) {
  return std::ranges::count(text, '\r') > 2 * std::ranges::count(text, '\n') ? '\r' : '\n';
}

template <class Predicate>
size_t count_cells(std::string_view line, char separator, const Predicate& counts) {
  size_t count = 0;
  while (!line.empty()) count += counts(take_cell(line, separator)) ? 1 : 0;
  return count;
}

// None unless this is the line of names. So a "sep=" line is not needed, and counts as a title.
std::optional<char> separator_between_names(std::string_view line) {
  const auto is_splat_column = [](std::string_view cell) {
    return std::ranges::count(kSplatColumns, lower_case(cell)) > 0;
  };
  for (const char separator : kSeparators) {
    if (count_cells(line, separator, is_splat_column) >= 3) return separator;
  }
  return std::nullopt;
}

bool looks_like_a_splat(std::string_view line) {
  const auto is_number = [](std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
  };
  return std::ranges::any_of(kSeparators, [&](char separator) {
    return count_cells(line, separator, is_number) >= kOpacityColumn;
  });
}

// Sets the separator, the line end and the place in `header`, and returns the line.
std::string_view find_names(const InputFile& file, std::string_view start, Header& header) {
  std::string_view rest = start.substr(start.starts_with("\xef\xbb\xbf") ? 3 : 0);
  header.line_end = line_end_of(rest);
  std::string problem =
      "this is no table of splats: no line names their columns (x, y, z, rot_0 and so on); name a "
      "splat scene, or add that line at the top";
  for (header.line = 1; !rest.empty(); ++header.line) {
    std::string_view line = take_line(rest, header.line_end);
    // NumPy and CloudCompare write the names as a comment.
    for (const std::string_view mark : {"# ", "//"})
      line.remove_prefix(line.starts_with(mark) ? 2 : 0);
    if (rest.empty() && start.size() < file.size()) break;
    if (const std::optional<char> separator = separator_between_names(line)) {
      header.separator = *separator;
      header.bytes = start.size() - rest.size();
      return line;
    }
    if (line.find("rot_0") != std::string_view::npos) {
      problem = fmt::format(
          "line {} has all names in one cell; give each name and each number a cell of its own, "
          "with commas, semicolons or tabs between them",
          header.line);
    }
    // Skipping it as a title would lose a splat.
    if (looks_like_a_splat(line)) {
      file.refuse(fmt::format("line {} holds numbers, but no line above it names the columns (x, "
                              "y, z, rot_0 and so "
                              "on); put the names first",
                              header.line),
                  code::kUnsupportedFormat);
    }
  }
  file.refuse(problem, code::kUnsupportedFormat);
}

// A PLY header cannot hold spaces or control characters, so they become underscores.
std::string column_name(std::string_view cell) {
  std::string name;
  for (size_t i = 0; i < cell.size(); ++i) {
    const auto byte = static_cast<unsigned char>(cell[i]);
    name += byte <= ' ' || byte == 0x7f ? '_' : cell[i];
    if (cell.substr(i).starts_with("\"\"")) ++i;
  }
  return unescaped_name(name);
}

// Gives each named column its role.
class ColumnFinder {
 public:
  ColumnFinder(const InputFile& file, Header& header) : file_(file), header_(header) {
    for (size_t i = 0; i < header.names.size(); ++i) {
      const std::string& name = header.names[i];
      if (name.empty() || places_.emplace(name, i).second) continue;
      refuse(fmt::format("names two columns {}; rename or delete one", quoted_for_message(name)));
    }
  }

  void find_splat_columns() {
    if (std::ranges::none_of(header_.names, [](const std::string& name) {
          return lower_case(name) == "rot_0" || lower_case(name) == "scale_0";
        })) {
      refuse(
          "has no scale_0 or rot_0 column, so this is a point cloud, not a splat scene; use the "
          "file that the trainer wrote");
    }
    header_.has_linear_opacity = places_.contains(kLinearOpacityName);
    for (size_t i = 0; i < kSplatFloats; ++i) {
      const bool is_linear = i == kOpacityColumn && header_.has_linear_opacity;
      header_.splat_columns[i] = place_of(is_linear ? kLinearOpacityName : kSplatColumns[i]);
    }
  }

  void find_harmonics() {
    constexpr int kMostStoredDegree = 4;
    const auto count = static_cast<size_t>(std::ranges::count_if(
        header_.names, [](const std::string& name) { return name.starts_with(kShPrefix); }));
    int& degree = header_.sh_degree;
    while (degree < kMostStoredDegree && sh_per_splat(degree) < count) ++degree;
    if (sh_per_splat(degree) != count) {
      refuse(fmt::format(
          "has {} f_rest columns, which fit no spherical-harmonic degree; keep 0, 9, 24 or 45",
          count));
    }
    for (size_t i = 0; i < count; ++i) header_.sh_columns.push_back(place_of(sh_column(i)));
  }

  void find_extra_columns() {
    if (places_.contains(kPackedColumns[0]))
      refuse(
          fmt::format("has a column '{}', a name that PLY reserves; rename it", kPackedColumns[0]));
    for (size_t i = 0; i < header_.names.size(); ++i) {
      if (is_extra_name(header_.names[i])) header_.extra_columns.push_back(i);
    }
  }

 private:
  [[nodiscard]] size_t place_of(std::string_view name) const {
    if (const auto found = places_.find(name); found != places_.end()) return found->second;
    const auto other_case = std::ranges::find(header_.names, name, lower_case);
    refuse(fmt::format("has no '{}' column; {}", name,
                       other_case != header_.names.end()
                           ? fmt::format("write '{}' in lower case", *other_case)
                           : "add it, or export the scene again with it"));
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    file_.refuse(fmt::format("line {} {}", header_.line, reason));
  }

  const InputFile& file_;
  Header& header_;
  std::map<std::string_view, size_t> places_;
};

}  // namespace

Header read_header(const InputFile& file) {
  const std::string start = file.head(kMaxLineBytes);
  refuse_unless_text(file, start);
  Header header;
  std::string_view line = find_names(file, start, header);
  while (!line.empty()) header.names.push_back(column_name(take_cell(line, header.separator)));
  while (header.names.back().empty()) header.names.pop_back();
  if (header.names.size() > kMaxColumns) {
    file.refuse(fmt::format("line {} has {} columns, and the limit is {}; delete some", header.line,
                            header.names.size(), kMaxColumns));
  }
  ColumnFinder finder(file, header);
  finder.find_splat_columns();
  finder.find_harmonics();
  finder.find_extra_columns();
  return header;
}

std::string quoted_for_message(std::string_view text) {
  constexpr size_t kMostBytes = 40;
  return fmt::format("'{}{}'", on_one_line(std::string(text.substr(0, kMostBytes))),
                     text.size() > kMostBytes ? "..." : "");
}

}  // namespace splatkiln::csv
