// A short list for each column of a tile.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "collision/brick.hpp"

namespace splatkiln {

inline constexpr int kTileSide = Brick::kSide;
// They are numbered along x first.
inline constexpr int kTileColumns = kTileSide * kTileSide;

// A column shares its list with the one before it in x or z, if they are equal. On open ground most
// are, and then take one byte.
template <class T>
class TileLists {
 public:
  // Where each column's list starts among those of all columns, and where the last one ends.
  using Starts = std::array<uint32_t, kTileColumns + 1>;

  TileLists() = default;
  TileLists(const Starts& starts, std::span<const T> values) {
    const auto given = [&](int column) {
      return values.subspan(starts[column], starts[column + 1] - starts[column]);
    };
    std::array<int, kTileColumns> owners{};
    size_t lists = 0;
    size_t size = 0;
    for (int column = 0; column < kTileColumns; ++column) {
      const std::span<const T> own = given(column);
      if (column % kTileSide > 0 && std::ranges::equal(own, given(column - 1))) {
        list_of_column_[column] = list_of_column_[column - 1];
      } else if (column >= kTileSide && std::ranges::equal(own, given(column - kTileSide))) {
        list_of_column_[column] = list_of_column_[column - kTileSide];
      } else {
        list_of_column_[column] = static_cast<uint8_t>(lists);
        owners[lists++] = column;
        size += own.size();
      }
    }
    starts_.resize(lists + 1);
    values_.reserve(size);
    for (size_t list = 0; list < lists; ++list) {
      for (const T& value : given(owners[list])) values_.push_back(value);
      starts_[list + 1] = static_cast<uint32_t>(values_.size());
    }
  }

  std::span<const T> operator[](int column) const {
    const uint32_t* start = &starts_[list_of_column_[column]];
    return {values_.data() + start[0], start[1] - start[0]};
  }

  // Of all lists, and of a shared one only once.
  std::span<T> values() { return values_; }

 private:
  std::vector<uint32_t> starts_;
  std::vector<T> values_;
  std::array<uint8_t, kTileColumns> list_of_column_{};
};

}  // namespace splatkiln
