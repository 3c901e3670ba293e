// What an SPZ file holds, once it is unpacked. The reader and the writer share it.
#pragma once

#include "core/host_array.hpp"
#include "formats/byte_values.hpp"

namespace splatkiln::spz {

struct Header {
  std::array<char, 4> magic;
  uint32_t version;
  uint32_t count;
  uint8_t sh_degree;
  uint8_t fraction_bits;  // of a coordinate's 24 bits
  uint8_t flags;
  uint8_t streams;  // in version 4
};

inline constexpr uint8_t kAntialiasedFlag = 1;

// In version 4, the header goes on with the offset of a table that has a row for each stream.
inline constexpr uint32_t kLongHeaderBytes = 32;
struct StreamSizes {
  uint64_t packed;
  uint64_t plain;
};

// In the file's order.
enum Attribute : size_t {
  kPositions,
  kAlphas,
  kColours,
  kScales,
  kRotations,
  kHarmonics,
  kAttributes
};

// The bytes that one splat has of each attribute.
std::array<size_t, kAttributes> widths_of(const Header& header);

// An array of bytes for each attribute, with a row for each splat.
class Arrays {
 public:
  // The bytes are yet to be filled.
  explicit Arrays(const Header& header);

  std::span<uint8_t> operator[](size_t attribute) { return arrays_[attribute].span(); }
  std::span<const uint8_t> operator[](size_t attribute) const { return arrays_[attribute].span(); }
  uint8_t* row(Attribute attribute, size_t index) {
    return arrays_[attribute].data() + index * widths_[attribute];
  }
  [[nodiscard]] const uint8_t* row(Attribute attribute, size_t index) const {
    return arrays_[attribute].data() + index * widths_[attribute];
  }

  // All but the opacity. `harmonics` may be of a lower degree than the file's.
  void decode(size_t index, Splat& splat, std::span<float> harmonics) const;

 private:
  std::array<size_t, kAttributes> widths_;
  std::array<HostArray<uint8_t>, kAttributes> arrays_;
  double position_step_;
  ByteTable f_dc_ = table_of([](double byte) { return (byte / 255 - 0.5) / 0.15; });
};

}  // namespace splatkiln::spz
