// The leaf of a VoxelSet: 16 x 16 x 16 voxels as bits. At this size an operation is a short run of
// vector instructions, and a brick still hugs a surface.
#pragma once

#include <span>

#include "collision/voxel_box.hpp"

namespace splatkiln {

struct alignas(16) Brick {
  static constexpr int kSide = 16;
  static constexpr int kRows = kSide * kSide;

  // Voxel (x, y, z) is bit x of row y + 16z.
  std::array<uint16_t, kRows> rows{};

  // The box may reach beyond the brick.
  static Brick of_box(const VoxelBox& box);

  bool operator==(const Brick&) const = default;
  Brick& operator|=(const Brick& other);
  Brick& operator&=(const Brick& other);
  Brick operator~() const;

  [[nodiscard]] bool has(const Int3& voxel) const {
    return (rows[voxel[1] + kSide * voxel[2]] >> voxel[0] & 1) != 0;
  }
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool meets(const Brick& other) const;
  [[nodiscard]] int count() const;
  [[nodiscard]] VoxelBox bounds() const;

  // The voxel format's masks. A brick is four blocks wide.
  [[nodiscard]] uint64_t block(const Int3& place) const;
  void add_block(const Int3& place, uint64_t mask);

  // Adds `source`, moved along `axis` by each distance from `least` to `most`.
  void add_spread(const Brick& source, int axis, int least, int most);
};

// Of at most one brick's rows.
int count_bits(std::span<const uint16_t> rows);

}  // namespace splatkiln
