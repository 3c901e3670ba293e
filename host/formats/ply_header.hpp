#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input_file.hpp"

namespace splatkiln {

enum class PlyType { kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kFloat, kDouble };

struct PlyProperty {
  std::string name;
  PlyType type = PlyType::kFloat;
  size_t offset = 0;  // in the row
  bool big_endian = false;

  // Every PLY type is exact in a double.
  [[nodiscard]] double value_in(const std::byte* row) const;
};

struct PlyElement {
  std::string name;
  uint64_t count = 0;
  std::vector<PlyProperty> properties;
  size_t row_bytes = 0;
  uint64_t file_offset = 0;

  // Null if there is none.
  [[nodiscard]] const PlyProperty* find(std::string_view property) const;
};

struct PlyHeader {
  std::vector<std::string> comments;
  std::vector<PlyElement> elements;

  // Null if there is none.
  [[nodiscard]] const PlyElement* find(std::string_view element) const;
};

// Parses the header of a binary PLY and checks that the file holds what it declares. The result
// has a "vertex" element of 1 to kMaxSplats rows.
PlyHeader read_ply_header(const InputFile& file);

}  // namespace splatkiln
