// splat-transform's order of splats: a stable sort by 30-bit Morton code. Each long run of equal
// codes is then sorted again, with codes computed within that run's own bounding box.
#pragma once

#include "core/portable.hpp"

namespace splatkiln {

inline constexpr int kMortonBits = 30;
// Longer runs of equal codes are sorted again.
inline constexpr size_t kLongestFinalRun = 256;

// Moves bit i of a 10-bit value to bit 3i.
SPLATKILN_HD inline uint32_t spread_10_bits(uint32_t bits) {
  bits = (bits | bits << 16) & 0x030000ffU;
  bits = (bits | bits << 8) & 0x0300f00fU;
  bits = (bits | bits << 4) & 0x030c30c3U;
  return (bits | bits << 2) & 0x09249249U;
}

// A grid of 1024 cells per axis, over the bounds of the splats being sorted.
struct MortonFrame {
  Double3 min;
  Double3 cells_per_unit;

  SPLATKILN_HD static MortonFrame around(const Box<float>& bounds) {
    MortonFrame frame{};
    for (int axis = 0; axis < 3; ++axis) {
      frame.min[axis] = bounds.min[axis];
      const double length = bounds.max[axis] - frame.min[axis];
      frame.cells_per_unit[axis] = length == 0 ? 0 : 1024 / length;
    }
    return frame;
  }

  // Whether all splats lie at one point. They then keep their order.
  [[nodiscard]] SPLATKILN_HD bool is_point() const {
    return cells_per_unit[0] == 0 && cells_per_unit[1] == 0 && cells_per_unit[2] == 0;
  }

  [[nodiscard]] SPLATKILN_HD uint32_t code(const Float3& position) const {
    uint32_t code = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const auto cell = static_cast<int>((position[axis] - min[axis]) * cells_per_unit[axis]);
      code |= spread_10_bits(static_cast<uint32_t>(lesser(cell, 1023))) << axis;
    }
    return code;
  }
};

}  // namespace splatkiln
