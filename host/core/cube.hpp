// The cubes of an octree over blocks of 4 x 4 x 4 voxels. A cube of level n is 2^n blocks wide.
#pragma once

#include "core/portable.hpp"

namespace splatkiln {

inline constexpr uint32_t kBlockSide = 4;
inline constexpr uint32_t kBlockVoxels = 64;
// Voxel (x, y, z) of a block is bit x + 4y + 16z of its mask.
inline constexpr uint64_t kFullMask = ~uint64_t{0};
// Keeps voxel coordinates exact in floats, and a cube's Morton key within 64 bits.
inline constexpr int kMaxCubeLevel = 20;

// Moves bit i of a 21-bit value to bit 3i.
SPLATKILN_HD inline uint64_t spread_21_bits(uint64_t bits) {
  bits = (bits | bits << 32) & 0x001f00000000ffffU;
  bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
  bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
  bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
  return (bits | bits << 2) & 0x1249249249249249U;
}

// Moves bit 3i to bit i.
SPLATKILN_HD inline uint32_t gather_21_bits(uint64_t bits) {
  bits &= 0x1249249249249249U;
  bits = (bits | bits >> 2) & 0x10c30c30c30c30c3U;
  bits = (bits | bits >> 4) & 0x100f00f00f00f00fU;
  bits = (bits | bits >> 8) & 0x001f0000ff0000ffU;
  bits = (bits | bits >> 16) & 0x001f00000000ffffU;
  return static_cast<uint32_t>(bits | bits >> 32);
}

SPLATKILN_HD inline uint64_t morton_code(const UInt3& cell) {
  return spread_21_bits(cell[0]) | spread_21_bits(cell[1]) << 1 | spread_21_bits(cell[2]) << 2;
}

// Octant = x + 2y + 4z.
SPLATKILN_HD constexpr uint32_t octant_half(uint32_t octant, int axis) {
  return octant >> axis & 1;
}

// The first voxel of an octant that is `side` voxels wide, given the first voxel of its cube.
SPLATKILN_HD inline Float3 octant_corner(Float3 corner, float side, uint32_t octant) {
  for (int axis = 0; axis < 3; ++axis) {
    corner[axis] += static_cast<float>(octant_half(octant, axis)) * side;
  }
  return corner;
}

// A cube is identified by a Morton key. With n for its level, the bits from high to low are:
//   [3 bits per octant on the path from the root] [a marker bit, 1] [3n zeros]
// So cubes that don't overlap sort by key into Morton order, whatever their sizes.
struct Cube {
  uint64_t name;

  SPLATKILN_HD static Cube root(int level) { return {uint64_t{1} << 3 * level}; }
  SPLATKILN_HD static Cube of_block(const UInt3& block) { return {morton_code(block) << 1 | 1}; }

  [[nodiscard]] SPLATKILN_HD int level() const { return lowest_bit(name) / 3; }
  // The number of blocks in the cube, which is also the value of the key's marker bit.
  [[nodiscard]] SPLATKILN_HD uint64_t volume() const { return name & (~name + 1); }
  [[nodiscard]] SPLATKILN_HD uint32_t side_in_voxels() const { return kBlockSide << level(); }

  // The keys of all cubes inside this one lie between these two, inclusive.
  [[nodiscard]] SPLATKILN_HD uint64_t first_name() const { return name - volume() + 1; }
  [[nodiscard]] SPLATKILN_HD uint64_t last_name() const { return name + volume() - 1; }

  [[nodiscard]] SPLATKILN_HD Cube child(uint32_t octant) const {
    return {name - volume() + (2 * octant + 1) * (volume() >> 3)};
  }

  [[nodiscard]] SPLATKILN_HD Cube ancestor(int ancestor_level) const {
    const uint64_t marker = uint64_t{1} << 3 * ancestor_level;
    return {(name & ~(marker - 1)) | marker};
  }

  // The octant of the ancestor at `ancestor_level` that holds this cube.
  [[nodiscard]] SPLATKILN_HD uint32_t octant_in(int ancestor_level) const {
    return static_cast<uint32_t>(name >> (3 * ancestor_level - 2) & 7);
  }

  [[nodiscard]] SPLATKILN_HD UInt3 first_block() const {
    const uint64_t code = (name - volume()) >> 1;
    return {gather_21_bits(code), gather_21_bits(code >> 1), gather_21_bits(code >> 2)};
  }

  [[nodiscard]] SPLATKILN_HD Float3 first_voxel() const {
    const UInt3 block = first_block();
    return {static_cast<float>(block[0] * kBlockSide), static_cast<float>(block[1] * kBlockSide),
            static_cast<float>(block[2] * kBlockSide)};
  }
};

// The level of the smallest cube that holds two cubes which don't overlap.
SPLATKILN_HD inline int common_level(Cube a, Cube b) {
  return (highest_bit(a.name ^ b.name) + 2) / 3;
}

}  // namespace splatkiln
