// What a SOG holds besides its splats. A scene carries it along, for a SOG that is written from it.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace splatkiln {

// An extra column, as some bytes of an image's pixels. SOG calls such images blind, since viewers
// don't draw them.
struct BlindField {
  enum Type : size_t { kU8, kU16, kU24, kU32, kF16, kF32, kUnorm8, kUnorm16 };
  static constexpr std::array<std::string_view, 8> kTypeNames{"u8",  "u16", "u24",    "u32",
                                                              "f16", "f32", "unorm8", "unorm16"};
  static constexpr std::array<size_t, 8> kTypeBytes{1, 2, 3, 4, 2, 4, 1, 2};

  std::string name;
  Type type = kU8;
  // What the least and the greatest value of a unorm stand for.
  double low = 0;
  double high = 1;

  bool operator==(const BlindField&) const = default;
};

using BlindImage = std::vector<BlindField>;

struct SogNotes {
  std::vector<BlindImage> blind_images;
  std::string extras;  // any JSON value, or empty

  bool operator==(const SogNotes&) const = default;
};

}  // namespace splatkiln
