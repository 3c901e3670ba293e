// The parts of a brick that are connected through faces.
#pragma once

#include <vector>

#include "collision/brick.hpp"

namespace splatkiln {

// Some slices of a brick along z. The other slices are empty.
struct BrickPiece {
  int first_row;
  std::span<const uint16_t> rows;

  static BrickPiece all_of(const Brick& brick) { return {0, brick.rows}; }

  [[nodiscard]] int end_row() const { return first_row + static_cast<int>(rows.size()); }
  [[nodiscard]] bool has(const Int3& voxel) const;
  [[nodiscard]] bool meets(const Brick& brick) const;
  // Whether one of its voxels shares a face with one of `next`, in the next brick up the axis.
  [[nodiscard]] bool touches(const BrickPiece& next, int axis) const;
  void add_to(Brick& brick) const;
};

// Foliage has many small pieces, so each is stored with its own slices only.
class BrickPieces {
 public:
  BrickPieces() = default;
  // There are none if the brick is all one piece.
  explicit BrickPieces(const Brick& brick);

  [[nodiscard]] size_t size() const { return extents_.size(); }
  [[nodiscard]] bool empty() const { return extents_.empty(); }
  BrickPiece operator[](size_t index) const {
    const Extent& extent = extents_[index];
    return {extent.first_row, {&rows_[extent.start], extent.rows}};
  }

 private:
  struct Extent {
    uint32_t start;  // in rows_
    uint16_t first_row;
    uint16_t rows;
  };

  std::vector<Extent> extents_;
  std::vector<uint16_t> rows_;
};

}  // namespace splatkiln
