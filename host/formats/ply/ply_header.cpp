#include "formats/ply/ply_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>

#include "core/portable.hpp"
#include "core/text.hpp"
#include "formats/byte_values.hpp"
#include "formats/file_kind.hpp"

namespace splatkiln {
namespace {

constexpr size_t kFirstReadBytes = size_t{8} << 10;
constexpr size_t kMaxHeaderBytes = size_t{4} << 20;
// They keep a batch of rows small, and the search for doubled names short.
constexpr size_t kMaxProperties = 2048;
constexpr size_t kMaxElements = 256;
constexpr std::string_view kSpace = " \t\r\f\v";

struct TypeName {
  std::string_view classic;
  std::string_view sized;
  size_t bytes;
};

// In the order of PlyType.
constexpr std::array<TypeName, 8> kTypeNames{{{"char", "int8", 1},
                                              {"uchar", "uint8", 1},
                                              {"short", "int16", 2},
                                              {"ushort", "uint16", 2},
                                              {"int", "int32", 4},
                                              {"uint", "uint32", 4},
                                              {"float", "float32", 4},
                                              {"double", "float64", 8}}};

template <class T>
double load(const std::byte* place, bool big_endian) {
  std::array<std::byte, sizeof(T)> bytes{};
  memcpy(bytes.data(), place, sizeof(T));
  if (big_endian) std::reverse(bytes.begin(), bytes.end());
  return bits_as<T>(bytes);
}

template <class Named>
const Named* find_named(const std::vector<Named>& all, std::string_view name) {
  const auto found =
      std::find_if(all.begin(), all.end(), [&](const Named& one) { return one.name == name; });
  return found == all.end() ? nullptr : &*found;
}

std::string_view take_word(std::string_view& line) {
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(kSpace)));
  const std::string_view word = line.substr(0, line.find_first_of(kSpace));
  line.remove_prefix(word.size());
  return word;
}

// Enough of a word to find it by, for a message.
std::string_view excerpt(std::string_view word) { return word.substr(0, 40); }

// Hands out the header's lines, reading no more of the file than they need.
class HeaderLines {
 public:
  explicit HeaderLines(const InputFile& file) : file_(file) {
    read_more();
    if (text_.starts_with("\xef\xbb\xbf")) position_ = 3;
    position_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n", position_));
    std::string_view first_line = std::string_view(text_).substr(position_);
    first_line = first_line.substr(0, first_line.find('\n'));
    if (lower_case(take_word(first_line)) != "ply")
      refuse_content(file.path(), text_, "a PLY file");
    if (first_line.starts_with("\rformat"))
      file.refuse("its lines end with CR alone; save it with LF or CRLF");
    next();
  }

  // Valid until the next call.
  std::string_view next() {
    while (text_.find('\n', position_) == std::string::npos) {
      if (text_.size() == file_.size()) {
        file_.refuse("the file is truncated: it ends before end_header; copy or export it again");
      }
      if (text_.size() == kMaxHeaderBytes) {
        file_.refuse("there is no end_header in the first 4 MiB; export the scene again");
      }
      read_more();
    }
    const size_t begin = std::exchange(position_, text_.find('\n', position_) + 1);
    ++number_;
    std::string_view line = std::string_view(text_).substr(begin, position_ - begin - 1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

  [[nodiscard]] size_t bytes_taken() const { return position_; }

  [[noreturn]] void refuse(std::string_view reason) const {
    file_.refuse(fmt::format("header line {}: {}; export the scene again", number_, reason));
  }

 private:
  void read_more() {
    const size_t had = text_.size();
    text_.resize(std::min({std::max(kFirstReadBytes, 2 * had), kMaxHeaderBytes, file_.size()}));
    file_.read(had, text_.size() - had, text_.data() + had);
  }

  const InputFile& file_;
  std::string text_;
  size_t position_ = 0;
  int number_ = 0;
};

class HeaderParser {
 public:
  explicit HeaderParser(const InputFile& file) : file_(file), lines_(file) {}

  PlyHeader parse() {
    for (;;) {
      std::string_view line = lines_.next();
      const std::string_view keyword = take_word(line);
      if (keyword == "end_header") break;
      if (keyword == "comment") {
        header_.comments.emplace_back(line.substr(line.empty() ? 0 : 1));
      } else if (keyword == "format") {
        parse_format(line);
      } else if (keyword == "element") {
        parse_element(line);
      } else if (keyword == "property") {
        parse_property(line);
      } else if (!keyword.empty() && keyword != "obj_info") {
        lines_.refuse(fmt::format("'{}' is no PLY keyword", excerpt(keyword)));
      }
    }
    const PlyElement* vertex = header_.find("vertex");
    if (vertex == nullptr || vertex->row_bytes == 0) {
      file_.refuse("the file holds no splats; export the scene again");
    }
    header_.bytes = lines_.bytes_taken();
    return std::move(header_);
  }

 private:
  void parse_format(std::string_view line) {
    const std::string_view format = take_word(line);
    header_.is_ascii = format == "ascii";
    if (!header_.is_ascii && format != "binary_little_endian" && format != "binary_big_endian") {
      lines_.refuse(fmt::format("'{}' is no PLY format", excerpt(format)));
    }
    big_endian_ = format == "binary_big_endian";
  }

  void parse_element(std::string_view line) {
    if (!big_endian_) lines_.refuse("an element comes before the format line");
    PlyElement element;
    element.name = take_word(line);
    const std::string_view count = take_word(line);
    const auto [end, error] = std::from_chars(count.begin(), count.end(), element.count);
    if (error != std::errc() || end != count.end()) {
      lines_.refuse(fmt::format("'{}' is not a valid count", excerpt(count)));
    }
    if (header_.find(element.name) != nullptr) {
      lines_.refuse(fmt::format("element '{}' is declared twice", excerpt(element.name)));
    }
    if (header_.elements.size() == kMaxElements) {
      lines_.refuse(fmt::format("there are over {} elements", kMaxElements));
    }
    header_.elements.push_back(std::move(element));
  }

  [[nodiscard]] PlyType type_named(std::string_view name) const {
    const auto* type = std::find_if(kTypeNames.begin(), kTypeNames.end(), [&](const TypeName& one) {
      return one.classic == name || one.sized == name;
    });
    if (type == kTypeNames.end()) lines_.refuse(fmt::format("'{}' is no PLY type", excerpt(name)));
    return static_cast<PlyType>(type - kTypeNames.begin());
  }

  void parse_property(std::string_view line) {
    if (header_.elements.empty()) lines_.refuse("a property comes before any element");
    PlyElement& element = header_.elements.back();
    if (element.properties.size() + element.lists.size() == kMaxProperties) {
      lines_.refuse(fmt::format("the element has over {} properties", kMaxProperties));
    }
    const std::string_view first_word = take_word(line);
    if (first_word == "list") {
      const PlyProperty length{"", type_named(take_word(line)), 0, *big_endian_};
      element.lists.push_back({element.properties.size(), length, type_named(take_word(line))});
      return;
    }
    const PlyType type = type_named(first_word);
    const std::string_view name = take_word(line);
    if (name.empty()) lines_.refuse("the property has no name");
    if (element.find(name) != nullptr) {
      lines_.refuse(fmt::format("property '{}' is declared twice", excerpt(name)));
    }
    element.properties.push_back({std::string(name), type, element.row_bytes, *big_endian_});
    element.row_bytes += size_of(type);
  }

  const InputFile& file_;
  HeaderLines lines_;
  PlyHeader header_;
  std::optional<bool> big_endian_;
};

}  // namespace

size_t size_of(PlyType type) { return kTypeNames[static_cast<size_t>(type)].bytes; }

double PlyProperty::value_in(const std::byte* row) const {
  const std::byte* place = row + offset;
  if (meaning == PlyMeaning::kHalf)
    return float_of_half(static_cast<uint16_t>(load<uint16_t>(place, big_endian)));
  if (meaning == PlyMeaning::kByteFraction) return load<uint8_t>(place, big_endian) / 255;
  switch (type) {
    case PlyType::kInt8: return load<int8_t>(place, big_endian);
    case PlyType::kUint8: return load<uint8_t>(place, big_endian);
    case PlyType::kInt16: return load<int16_t>(place, big_endian);
    case PlyType::kUint16: return load<uint16_t>(place, big_endian);
    case PlyType::kInt32: return load<int32_t>(place, big_endian);
    case PlyType::kUint32: return load<uint32_t>(place, big_endian);
    case PlyType::kFloat: return load<float>(place, big_endian);
    case PlyType::kDouble: break;
  }
  return load<double>(place, big_endian);
}

const PlyProperty* PlyElement::find(std::string_view property) const {
  return find_named(properties, property);
}

const PlyElement* PlyHeader::find(std::string_view element) const {
  return find_named(elements, element);
}

PlyHeader read_ply_header(const InputFile& file) { return HeaderParser(file).parse(); }

}  // namespace splatkiln
