// Solid voxels as upright runs. Only tiles of columns that hold a solid cost anything.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "collision/disc.hpp"
#include "collision/tile_lists.hpp"

namespace splatkiln {

// The voxels from `bottom` up to, but without, `top`.
struct Run {
  int32_t bottom;
  int32_t top;

  bool operator==(const Run&) const = default;
};

class Columns {
 public:
  struct Tile {
    int32_t x;
    int32_t z;
    TileLists<Run> runs;
  };

  static int number_in_tile(int32_t x, int32_t z) { return (x & 15) | (z & 15) << 4; }

  // Remembers the tiles that it met last. Each thread needs its own.
  class Reader {
   public:
    explicit Reader(const Columns& columns) : columns_(columns) { keys_.fill(kNoKey); }

    // Null if it has no solid.
    const Tile* tile_at(int32_t x, int32_t z) {
      const uint64_t key = key_of(x, z);
      const size_t slot = (x >> 4 & 7) | (z >> 4 & 7) << 3;
      if (keys_[slot] != key) {
        keys_[slot] = key;
        tiles_[slot] = columns_.find(key);
      }
      return tiles_[slot];
    }

    // From the lowest up. Any column may be asked for.
    std::span<const Run> at(int32_t x, int32_t z) {
      const Tile* tile = tile_at(x, z);
      return tile == nullptr ? std::span<const Run>() : tile->runs[number_in_tile(x, z)];
    }

    bool is_free(int32_t x, int32_t z, const Run& heights) {
      for (const Run& run : at(x, z)) {
        if (run.top > heights.bottom) return run.bottom >= heights.top;
      }
      return true;
    }

    // The empty run around a height that is empty. Open ends are at the limits of the type.
    Run gap_at(const Int3& voxel);

   private:
    static constexpr uint64_t kNoKey = 1;

    const Columns& columns_;
    std::array<uint64_t, 64> keys_{};
    std::array<const Tile*, 64> tiles_{};
  };

  // Of the solids, widened by the disc. Throws LimitError if the memory is too small.
  Columns(const VoxelSet& solid, const DiscWidths& disc, const ProgressShare& progress = {});

  [[nodiscard]] const std::vector<Tile>& tiles() const { return tiles_; }

 private:
  static uint64_t key_of(int32_t x, int32_t z) {
    return uint64_t{static_cast<uint32_t>(z & -kTileSide)} << 32 |
           static_cast<uint32_t>(x & -kTileSide);
  }
  [[nodiscard]] const Tile* find(uint64_t key) const;

  std::vector<Tile> tiles_;
  std::unordered_map<uint64_t, uint32_t> tile_indices_;
};

}  // namespace splatkiln
