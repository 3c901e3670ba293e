// Where a walker can stand, and which of those places lead to each other on foot.
#pragma once

#include <optional>

#include "collision/columns.hpp"
#include "collision/walker.hpp"

namespace splatkiln {

using AreaId = uint32_t;
inline constexpr AreaId kNoArea = UINT32_MAX;

struct ColumnOffset {
  int32_t x;
  int32_t z;
};
inline constexpr std::array<ColumnOffset, 4> kFourWays{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};

inline Int3 beside(const Int3& voxel, const ColumnOffset& by) {
  return {voxel[0] + by.x, voxel[1], voxel[2] + by.z};
}

// The walker, in voxels.
struct WalkerShape {
  // Throws LimitError if it is too many voxels wide.
  WalkerShape(const Walker& walker, double voxel_size);

  int32_t height = 0;
  int32_t step = 0;
  int32_t radius = 0;
  std::vector<ColumnOffset> disc;  // the columns that it touches
};

struct Stand {
  Int3 foot;  // the voxel at the centre of the walker's base
  AreaId area;
  size_t number;  // unique, and below Stands::number_limit(); for indexing flags
};

// Stands that are connected on foot.
struct Area {
  uint64_t stands = 0;
  VoxelBox feet;
  // The top of a building, a fill or a floater, or a steep slope. One can stand there, but nobody
  // means to.
  bool is_roof = false;

  // The rest is set by Floors.
  uint64_t sheltered = 0;  // stands under a ceiling
  // How much speaks for it. With detail, this grows with the share that it shows; for any but the
  // best area, only with what the best one doesn't show.
  uint64_t appeal = 0;
  // Shares of the detail, as in collision/sight.hpp. These two are measured only for large areas.
  float seen = 0;
  float below = 0;
  float underfoot = 0;  // the share that makes up the floor itself
  // It lies a storey above wide ground. A drone captures nothing under a flat roof, so such a
  // roof looks just like a terrace.
  bool may_be_roof = false;

  [[nodiscard]] bool is_indoors() const { return 2 * sheltered >= stands; }
  [[nodiscard]] bool is_made_of_blurs() const { return 100 * underfoot < seen; }
  // A visitor need not reach such a floor, however much detail is seen from it.
  [[nodiscard]] bool is_hollow_under(const Area& ground) const {
    return is_made_of_blurs() && feet.min[1] < ground.feet.min[1];
  }
};

// The walker is an upright cylinder, centred on a column of the grid, that rests on the highest
// solid under it. It moves to the four next columns, by a step up or down at most, but not onto
// a slope that is too steep for the viewer's walker.
class Stands {
 public:
  struct Column {
    int32_t x;
    int32_t z;
    // The solids, widened by the walker: where its axis cannot be. From the lowest up.
    std::span<const Run> runs = {};
    std::span<const AreaId> areas = {};  // of each run's top; none if there is no room to stand
    size_t first_number = 0;

    [[nodiscard]] Stand stand_on(size_t run) const {
      return {{x, runs[run].top, z}, areas[run], first_number + run * kTileColumns};
    }
  };

  // Each thread needs its own.
  class Reader : public Columns::Reader {
   public:
    explicit Reader(const Stands& stands) : Columns::Reader(stands.blocks_), stands_(stands) {}

    Column column_at(int32_t x, int32_t z) {
      const Columns::Tile* tile = tile_at(x, z);
      if (tile == nullptr) return {x, z};
      return stands_.column_of(tile - stands_.blocks_.tiles().data(),
                               Columns::number_in_tile(x, z));
    }

    // In this voxel's column, within a step of it.
    std::optional<Stand> near(const Int3& foot) {
      const Column column = column_at(foot[0], foot[2]);
      for (size_t run = 0; run < column.runs.size(); ++run) {
        if (std::abs(column.runs[run].top - foot[1]) <= stands_.shape_.step &&
            column.areas[run] != kNoArea)
          return column.stand_on(run);
      }
      return std::nullopt;
    }

   private:
    const Stands& stands_;
  };

  // Throws LimitError if the memory is too small.
  Stands(const VoxelSet& solid, WalkerShape shape, const ProgressShare& progress);

  [[nodiscard]] const WalkerShape& shape() const { return shape_; }
  // In the order of their first stands.
  [[nodiscard]] const std::vector<Area>& areas() const { return areas_; }
  std::vector<Area>& areas() { return areas_; }
  [[nodiscard]] size_t number_limit() const { return first_numbers_.back(); }
  [[nodiscard]] size_t column_count() const { return blocks_.tiles().size() * kTileColumns; }

  // These three visit in one order: by tile, then by column, then from the lowest up. The first
  // two leave out the tiles that are not above or below `box`.
  template <class Visit>
  void for_each_column(const VoxelBox& box, const ProgressShare& progress,
                       const Visit& visit) const {
    const std::vector<Columns::Tile>& tiles = blocks_.tiles();
    for (size_t tile = 0; tile < tiles.size(); ++tile) {
      if (tile % kTilesPerReport == 0)
        progress.advance(std::min(kTilesPerReport, tiles.size() - tile), tiles.size());
      if (tiles[tile].x > box.max[0] || tiles[tile].x + kTileSide <= box.min[0] ||
          tiles[tile].z > box.max[2] || tiles[tile].z + kTileSide <= box.min[2])
        continue;
      for (int column = 0; column < kTileColumns; ++column) visit(column_of(tile, column));
    }
  }

  template <class Visit>
  void for_each_around(const VoxelBox& box, const ProgressShare& progress,
                       const Visit& visit) const {
    for_each_column(box, progress, [&](const Column& column) {
      for (size_t run = 0; run < column.runs.size(); ++run) {
        if (column.areas[run] != kNoArea) visit(column.stand_on(run));
      }
    });
  }

  template <class Visit>
  void for_each_in(AreaId area, const ProgressShare& progress, const Visit& visit) const {
    for_each_around(areas_[area].feet, progress, [&](const Stand& stand) {
      if (stand.area == area) visit(stand);
    });
  }

 private:
  static constexpr size_t kTilesPerReport = 16;

  [[nodiscard]] Column column_of(size_t index, int column) const {
    const Columns::Tile& tile = blocks_.tiles()[index];
    return {tile.x + (column & (kTileSide - 1)), tile.z + (column >> 4), tile.runs[column],
            areas_of_runs_[index][column], first_numbers_[index] + column};
  }

  void find_pieces(const ProgressShare& progress);
  void join_pieces(const ProgressShare& progress);

  WalkerShape shape_;
  Columns blocks_;
  // One for each tile.
  std::vector<TileLists<AreaId>> areas_of_runs_;
  std::vector<size_t> first_numbers_;
  std::vector<Area> areas_;
};

}  // namespace splatkiln
