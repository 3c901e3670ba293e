#include "collision/brick.hpp"

#include <algorithm>

namespace splatkiln {
namespace {

constexpr int kSide = Brick::kSide;
constexpr int kRows = Brick::kRows;
constexpr int kLast = kSide - 1;

uint16_t bits_between(int first, int last) {
  return static_cast<uint16_t>((2U << last) - (1U << first));
}

// Four rows, which a block's layer lies in.
uint64_t word_at(const Brick& brick, int row) {
  uint64_t word = 0;
  std::memcpy(&word, &brick.rows[row], sizeof word);
  return word;
}

int first_row_of(const Int3& block, int layer) {
  return 4 * block[1] + kSide * (4 * block[2] + layer);
}

// A brick between two empty ones, so that a move along y or z is a plain unaligned read.
class Mover {
 public:
  explicit Mover(int axis) : axis_(axis) {}

  void load(const Brick& brick) { std::memcpy(&padded_[kRows], brick.rows.data(), sizeof brick); }

  // Adds the loaded brick, moved by less than its side.
  void add_to(Brick& sum, int distance) const {
    if (axis_ == 0) return add_along_x(sum, distance);
    std::array<uint16_t, kSide> stays{};
    for (int y = 0; y < kSide; ++y)
      stays[y] = axis_ == 2 || static_cast<unsigned>(y - distance) < kSide ? 0xffff : 0;
    const uint16_t* __restrict source = &padded_[kRows - distance * (axis_ == 1 ? 1 : kSide)];
    for (int first = 0; first < kRows; first += kSide) {
      for (int y = 0; y < kSide; ++y) sum.rows[first + y] |= source[first + y] & stays[y];
    }
  }

 private:
  void add_along_x(Brick& sum, int distance) const {
    // Multiplying keeps the work in 16-bit lanes, where a shift would widen it.
    const auto factor = static_cast<uint16_t>(1U << (distance & kLast));
    const uint16_t* __restrict source = &padded_[kRows];
    if (distance >= 0) {
      for (int row = 0; row < kRows; ++row)
        sum.rows[row] |= static_cast<uint16_t>(source[row] * factor);
    } else {
      for (int row = 0; row < kRows; ++row)
        sum.rows[row] |= static_cast<uint16_t>(uint32_t{source[row]} * factor >> kSide);
    }
  }

  int axis_;
  alignas(16) std::array<uint16_t, size_t{3} * kRows> padded_{};
};

}  // namespace

int count_bits(std::span<const uint16_t> rows) {
  // Without a popcount instruction, which the baseline x86-64 lacks, this is the faster way: it
  // adds up pairs of bits, then fours, then bytes, and the compiler does that for many rows at
  // once.
  uint16_t sum = 0;
  for (uint16_t row : rows) {
    row -= row >> 1 & 0x5555;
    row = (row & 0x3333) + (row >> 2 & 0x3333);
    row = (row + (row >> 4)) & 0x0f0f;
    sum += (row + (row >> 8)) & 0x1f;
  }
  return sum;
}

Brick Brick::of_box(const VoxelBox& box) {
  Brick brick;
  const VoxelBox inside = overlap(box, {{0, 0, 0}, {kLast, kLast, kLast}});
  if (inside.empty()) return brick;
  std::array<uint16_t, kSide> layer{};
  for (int y = inside.min[1]; y <= inside.max[1]; ++y)
    layer[y] = bits_between(inside.min[0], inside.max[0]);
  for (int z = inside.min[2]; z <= inside.max[2]; ++z)
    std::copy(layer.begin(), layer.end(), &brick.rows[kSide * z]);
  return brick;
}

Brick& Brick::operator|=(const Brick& other) {
  for (int row = 0; row < kRows; ++row) rows[row] |= other.rows[row];
  return *this;
}

Brick& Brick::operator&=(const Brick& other) {
  for (int row = 0; row < kRows; ++row) rows[row] &= other.rows[row];
  return *this;
}

Brick Brick::operator~() const {
  Brick others;
  for (int row = 0; row < kRows; ++row) others.rows[row] = static_cast<uint16_t>(~rows[row]);
  return others;
}

bool Brick::is_empty() const { return !meets(*this); }

bool Brick::is_full() const {
  uint16_t common = 0xffff;
  for (const uint16_t row : rows) common &= row;
  return common == 0xffff;
}

bool Brick::meets(const Brick& other) const {
  uint16_t common = 0;
  for (int row = 0; row < kRows; ++row) common |= rows[row] & other.rows[row];
  return common != 0;
}

int Brick::count() const { return count_bits(rows); }

VoxelBox Brick::bounds() const {
  std::array<uint32_t, 3> used{};
  for (int row = 0; row < kRows; ++row) {
    if (rows[row] == 0) continue;
    used[0] |= rows[row];
    used[1] |= 1U << row % kSide;
    used[2] |= 1U << row / kSide;
  }
  VoxelBox box;
  for (int axis = 0; axis < 3 && used[0] != 0; ++axis) {
    box.min[axis] = lowest_bit(used[axis]);
    box.max[axis] = highest_bit(used[axis]);
  }
  return box;
}

uint64_t Brick::block(const Int3& place) const {
  uint64_t mask = 0;
  for (int layer = 0; layer < 4; ++layer) {
    uint64_t bits = word_at(*this, first_row_of(place, layer)) >> 4 * place[0] & 0x000f000f000f000f;
    bits = (bits | bits >> 12) & 0x000000ff000000ff;
    mask |= ((bits | bits >> 24) & 0xffff) << 16 * layer;
  }
  return mask;
}

void Brick::add_block(const Int3& place, uint64_t mask) {
  for (int layer = 0; layer < 4; ++layer) {
    uint64_t bits = mask >> 16 * layer & 0xffff;
    bits = (bits | bits << 24) & 0x000000ff000000ff;
    bits = (bits | bits << 12) & 0x000f000f000f000f;
    const int row = first_row_of(place, layer);
    const uint64_t word = word_at(*this, row) | bits << 4 * place[0];
    std::memcpy(&rows[row], &word, sizeof word);
  }
}

void Brick::add_spread(const Brick& source, int axis, int least, int most) {
  Mover mover(axis);
  // Each way apart, since what has left the brick cannot come back.
  const auto add_one_way = [&](int sign, int nearest, int farthest) {
    if (nearest > farthest) return;
    Brick smeared = source;
    for (int done = 0, step = 0; done < farthest - nearest; done += step) {
      step = std::min(done + 1, farthest - nearest - done);
      mover.load(smeared);
      mover.add_to(smeared, sign * step);
    }
    mover.load(smeared);
    mover.add_to(*this, sign * nearest);
  };
  add_one_way(1, std::max(least, 0), std::min(most, kLast));
  add_one_way(-1, std::max(-most, 1), std::min(-least, kLast));
}

}  // namespace splatkiln
