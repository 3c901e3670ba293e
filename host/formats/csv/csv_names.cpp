#include "formats/csv/csv_names.hpp"

#include <fmt/format.h>

#include <optional>

namespace splatkiln::csv {
namespace {

constexpr std::string_view kSplitsCells = ",;\"";
constexpr std::string_view kStartsFormula = "=+-@";

std::string escape_of(char letter) { return fmt::format("%{:02X}", static_cast<int>(letter)); }

// The character whose escape `text` starts with.
std::optional<char> escaped_at_start(std::string_view text) {
  if (!text.starts_with('%')) return std::nullopt;
  for (const std::string_view letters : {kSplitsCells, kStartsFormula, std::string_view("%")}) {
    for (const char letter : letters) {
      if (text.starts_with(escape_of(letter))) return letter;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string escaped_name(std::string_view name) {
  std::string cell;
  for (size_t i = 0; i < name.size(); ++i) {
    const auto is_among = [&](std::string_view letters) {
      return letters.find(name[i]) != std::string_view::npos;
    };
    const bool needs_escape = is_among(kSplitsCells) || (i == 0 && is_among(kStartsFormula)) ||
                              escaped_at_start(name.substr(i));
    cell += needs_escape ? escape_of(name[i]) : std::string{name[i]};
  }
  return cell;
}

std::string unescaped_name(std::string_view cell) {
  std::string name;
  while (!cell.empty()) {
    const std::optional<char> letter = escaped_at_start(cell);
    name += letter.value_or(cell[0]);
    cell.remove_prefix(letter ? 3 : 1);
  }
  return name;
}

}  // namespace splatkiln::csv
