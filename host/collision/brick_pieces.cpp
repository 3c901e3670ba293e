#include "collision/brick_pieces.hpp"

#include <algorithm>

namespace splatkiln {
namespace {

constexpr int kSliceRows = Brick::kSide;

// The runs of `row` that hold a bit of `seeds`.
uint32_t runs_holding(uint32_t row, uint32_t seeds) {
  uint32_t held = 0;
  while ((row & seeds) != 0) {
    const uint32_t lowest_run = row & ~(row + (row & (~row + 1)));
    if ((lowest_run & seeds) != 0) held |= lowest_run;
    row ^= lowest_run;
  }
  return held;
}

// Takes a brick apart, from its first row on.
class PieceTaker {
 public:
  explicit PieceTaker(const Brick& brick) : rest_(brick) {}

  // Whether there is another piece.
  bool seek() {
    while (row_ < Brick::kRows && rest_.rows[row_] == 0) ++row_;
    return row_ < Brick::kRows;
  }

  // It is valid until the next is taken.
  BrickPiece take() {
    std::fill(piece_.rows.begin() + first_, piece_.rows.begin() + end_, 0);
    first_ = row_ & -kSliceRows;
    end_ = first_ + kSliceRows;
    const uint32_t bits = rest_.rows[row_];
    rest_.rows[row_] ^= piece_.rows[row_] =
        static_cast<uint16_t>(runs_holding(bits, bits & (~bits + 1)));
    grow_forward();
    while (seek() && grow_back() && grow_forward()) {
    }
    return {first_, std::span(piece_.rows).subspan(first_, end_ - first_)};
  }

 private:
  // Each returns whether it has moved anything from the rest into the piece.
  bool grow_forward() {
    bool has_grown = false;
    for (int slice = first_; slice <= end_ && slice < Brick::kRows; slice += kSliceRows) {
      if (!grow_slice<1>(slice, slice > first_)) continue;
      has_grown = true;
      end_ = std::max(end_, slice + kSliceRows);
    }
    return has_grown;
  }

  bool grow_back() {
    bool has_grown = false;
    for (int last = end_ - 1; last > first_; last -= kSliceRows)
      has_grown |= grow_slice<-1>(last, last + 1 < end_);
    return has_grown;
  }

  // One pass over a slice's rows, from the piece's voxels in the row and the slice before.
  template <int kStep>
  bool grow_slice(int start, bool has_slice_before) {
    uint32_t taken = 0;
    uint32_t before = 0;
    for (int row = start; row != start + kStep * kSliceRows; row += kStep) {
      const uint32_t seeds =
          before | (has_slice_before ? piece_.rows[row - kStep * kSliceRows] : 0U);
      const uint32_t runs = runs_holding(rest_.rows[row], seeds);
      rest_.rows[row] ^= runs;
      before = piece_.rows[row] |= runs;
      taken |= runs;
    }
    return taken != 0;
  }

  Brick rest_;
  Brick piece_;
  int row_ = 0;  // none of the rest lies before it
  // The rows of the piece's slices.
  int first_ = 0;
  int end_ = 0;
};

}  // namespace

bool BrickPiece::has(const Int3& voxel) const {
  const int row = voxel[1] + kSliceRows * voxel[2];
  return row >= first_row && row < end_row() && (rows[row - first_row] >> voxel[0] & 1) != 0;
}

bool BrickPiece::meets(const Brick& brick) const {
  uint16_t common = 0;
  for (size_t row = 0; row < rows.size(); ++row) common |= rows[row] & brick.rows[first_row + row];
  return common != 0;
}

bool BrickPiece::touches(const BrickPiece& next, int axis) const {
  constexpr int kLastOfSide = Brick::kSide - 1;
  uint16_t common = 0;
  if (axis == 2) {
    if (end_row() < Brick::kRows || next.first_row > 0) return false;
    for (int y = 0; y < kSliceRows; ++y) common |= rows.last(kSliceRows)[y] & next.rows[y];
    return common != 0;
  }
  const int first = std::max(first_row, next.first_row);
  const int count = std::min(end_row(), next.end_row()) - first;
  if (count <= 0) return false;
  const uint16_t* own = &rows[first - first_row];
  const uint16_t* other = &next.rows[first - next.first_row];
  if (axis == 0) {
    for (int row = 0; row < count; ++row) common |= own[row] >> kLastOfSide & other[row];
  } else {
    for (int row = 0; row < count; row += kSliceRows) common |= own[row + kLastOfSide] & other[row];
  }
  return common != 0;
}

void BrickPiece::add_to(Brick& brick) const {
  for (size_t row = 0; row < rows.size(); ++row) brick.rows[first_row + row] |= rows[row];
}

BrickPieces::BrickPieces(const Brick& brick) {
  // The caller keeps many of these, so each is a copy with no room to spare.
  thread_local BrickPieces found;
  found.extents_.clear();
  found.rows_.clear();
  for (PieceTaker taker(brick); taker.seek();) {
    const BrickPiece piece = taker.take();
    if (found.empty() && !taker.seek()) return;
    found.extents_.push_back({static_cast<uint32_t>(found.rows_.size()),
                              static_cast<uint16_t>(piece.first_row),
                              static_cast<uint16_t>(piece.rows.size())});
    found.rows_.insert(found.rows_.end(), piece.rows.begin(), piece.rows.end());
  }
  *this = found;
}

}  // namespace splatkiln
