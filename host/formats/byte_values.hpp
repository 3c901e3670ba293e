// Numbers as the scene formats store them.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/encodings.hpp"

namespace splatkiln {

static_assert(std::endian::native == std::endian::little, "the formats' records are used as is");

// Value `index` of an array that need not be aligned.
template <class T>
T load_value(const void* bytes, size_t index = 0) {
  T value;
  memcpy(&value, static_cast<const char*>(bytes) + index * sizeof(T), sizeof(T));
  return value;
}

inline float float_of_half(uint16_t half) {
  const uint32_t magnitude = uint32_t{half & 0x7fffU} << 13;
  const float value = (half & 0x7c00) == 0x7c00 ? bits_as<float>(magnitude | 0x7f800000)
                                                : bits_as<float>(magnitude) * 0x1p112F;
  return (half & 0x8000) != 0 ? -value : value;
}

using ByteTable = std::array<float, 256>;

template <class Decode>
ByteTable table_of(const Decode& decode) {
  ByteTable table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = static_cast<float>(decode(static_cast<double>(byte)));
  }
  return table;
}

struct OpacityBytes {
  ByteTable linear = table_of([](double byte) { return byte / 255; });
  ByteTable logit = logits_of(linear);

  static ByteTable logits_of(ByteTable table) {
    for (float& value : table) value = logit_of_opacity(value);
    return table;
  }
};

}  // namespace splatkiln
