#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace splatkiln {

enum class PlyType { kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kFloat, kDouble };

// What a column's numbers stand for. formats/dialects.cpp finds that out.
enum class PlyMeaning { kNumber, kHalf, kByteFraction };

size_t size_of(PlyType type);

struct PlyProperty {
  std::string name;
  PlyType type = PlyType::kFloat;
  size_t offset = 0;  // in a row of the element's scalars
  bool big_endian = false;
  PlyMeaning meaning = PlyMeaning::kNumber;

  // Every PLY type is exact in a double.
  [[nodiscard]] double value_in(const std::byte* row) const;
};

// A property of varying length. We only skip these.
struct PlyList {
  size_t scalars_before = 0;
  PlyProperty length;
  PlyType item_type = PlyType::kInt32;
};

struct PlyElement {
  std::string name;
  uint64_t count = 0;
  std::vector<PlyProperty> properties;  // the scalars
  std::vector<PlyList> lists;
  size_t row_bytes = 0;  // of the scalars

  // Null if there is none.
  [[nodiscard]] const PlyProperty* find(std::string_view property) const;
};

struct PlyHeader {
  bool is_ascii = false;
  uint64_t bytes = 0;
  std::vector<std::string> comments;
  std::vector<PlyElement> elements;

  // Null if there is none.
  [[nodiscard]] const PlyElement* find(std::string_view element) const;
};

// The result has a "vertex" element with scalars.
PlyHeader read_ply_header(const InputFile& file);

}  // namespace splatkiln
