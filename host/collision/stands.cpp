// Each tile first joins its own stands into pieces, and the pieces then join across the tiles.
#include "collision/stands.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "core/union_find.hpp"

namespace splatkiln {
namespace {

constexpr int32_t kWidestRadius = 64;
// 0.3 is six voxels of 0.05, whatever the quotient's last digit says.
constexpr double kRounding = 1e-6;
// The viewer's walker slides off a slope that rises by more voxels than this in one: about 63°.
constexpr int32_t kSteepestSlope = 2;

// The areas that one tile would have, if it were alone.
class TilePieces {
 public:
  TilePieces(const Columns& blocks, const Columns::Tile& tile, const WalkerShape& shape)
      : blocks_(blocks), tile_(tile), shape_(shape) {
    for (int column = 0; column < kTileColumns; ++column)
      starts_[column + 1] = starts_[column] + static_cast<uint32_t>(tile.runs[column].size());
    tops_.resize(starts_.back());
    for (int column = 0; column < kTileColumns; ++column) look_ahead_from(column);
    for (const auto& [top, foot] : on_slopes_) tops_[top].is_steep = is_too_steep(top, foot);
  }

  // Adds the pieces to `pieces`, and returns each run's place there.
  [[nodiscard]] TileLists<AreaId> list(std::vector<Area>& pieces) const {
    UnionFind<uint32_t> forest(tops_.size());
    for (uint32_t top = 0; top < tops_.size(); ++top) {
      for (const uint32_t next : std::span(tops_[top].next).first<2>()) {
        if (next != kNoTop && tops_[next].is_steep == tops_[top].is_steep) forest.join(top, next);
      }
    }
    std::vector<AreaId> places(tops_.size(), kNoArea);
    for (int column = 0; column < kTileColumns; ++column) {
      const std::span<const Run> runs = tile_.runs[column];
      for (uint32_t run = 0, top = starts_[column]; run < runs.size(); ++run, ++top) {
        if (!has_room(runs, run)) continue;
        const bool is_first = forest.parent_of(top) == top;
        places[top] = is_first ? static_cast<AreaId>(pieces.size()) : places[forest.parent_of(top)];
        if (is_first) pieces.emplace_back().is_roof = tops_[top].is_steep;
        Area& piece = pieces[places[top]];
        const Int3 foot = foot_on(column, runs[run]);
        ++piece.stands;
        piece.feet = Enclose()(piece.feet, {foot, foot});
      }
    }
    return {starts_, places};
  }

 private:
  static constexpr uint32_t kNoTop = UINT32_MAX;

  // The top of a run. Only those with room above them are stands.
  struct Top {
    int32_t y = 0;
    // The stands of this tile that it leads to, in the order of kFourWays.
    std::array<uint32_t, 4> next{kNoTop, kNoTop, kNoTop, kNoTop};
    bool is_steep = false;
  };

  [[nodiscard]] Int3 foot_on(int column, const Run& run) const {
    return {tile_.x + column % kTileSide, run.top, tile_.z + column / kTileSide};
  }

  [[nodiscard]] bool has_room(std::span<const Run> runs, size_t run) const {
    return run + 1 == runs.size() || runs[run + 1].bottom - runs[run].top >= shape_.height;
  }

  // The run with a stand within a step of `y`.
  [[nodiscard]] uint32_t run_near(std::span<const Run> runs, int32_t y) const {
    for (uint32_t run = 0; run < runs.size(); ++run) {
      if (std::abs(runs[run].top - y) <= shape_.step && has_room(runs, run)) return run;
    }
    return kNoTop;
  }

  void look_ahead_from(int column) {
    const std::span<const Run> runs = tile_.runs[column];
    if (runs.empty()) return;
    const Int3 base = foot_on(column, runs[0]);
    const std::array is_in_tile{column % kTileSide < kTileSide - 1,
                                column < kTileColumns - kTileSide};
    const std::array next_columns{column + 1, column + kTileSide};
    const std::array ahead{
        is_in_tile[0] ? tile_.runs[next_columns[0]] : blocks_.at(base[0] + 1, base[2]),
        is_in_tile[1] ? tile_.runs[next_columns[1]] : blocks_.at(base[0], base[2] + 1)};
    for (uint32_t run = 0; run < runs.size(); ++run) {
      if (!has_room(runs, run)) continue;
      const uint32_t top = starts_[column] + run;
      const int32_t y = tops_[top].y = runs[run].top;
      // Most floor is too level to need the full test.
      bool may_be_steep = false;
      for (size_t way = 0; way < 2; ++way) {
        const uint32_t next =
            ahead[way].data() == runs.data() && !ahead[way].empty() ? run : run_near(ahead[way], y);
        if (next == kNoTop) continue;
        may_be_steep |= std::abs(ahead[way][next].top - y) >= kSteepestSlope;
        if (!is_in_tile[way]) continue;
        const uint32_t other = tops_[top].next[way] = starts_[next_columns[way]] + next;
        // Of two stands within a step, the lower counts.
        tops_[other].next[way + 2] = std::min(tops_[other].next[way + 2], top);
      }
      if (may_be_steep) on_slopes_.emplace_back(top, foot_on(column, runs[run]));
    }
  }

  // Where the walker is after so many columns one way, or at the edge that stops it before.
  int32_t height_after(uint32_t top, Int3 foot, size_t way, int32_t columns) {
    for (; columns > 0 && tops_[top].next[way] != kNoTop; --columns) {
      top = tops_[top].next[way];
      foot = beside(foot, kFourWays[way]);
    }
    int32_t y = tops_[top].y;
    for (; columns > 0; --columns) {
      foot = beside(foot, kFourWays[way]);
      const std::span<const Run> runs = blocks_.at(foot[0], foot[2]);
      const uint32_t next = run_near(runs, y);
      if (next == kNoTop) break;
      y = runs[next].top;
    }
    return y;
  }

  // The slope is taken across the walker's width, so a stair or a kerb is not steep. With the
  // default walker it must rise by 0.8, which is also more than the viewer's can jump.
  bool is_too_steep(uint32_t top, const Int3& foot) {
    const int32_t reach = std::max(1, shape_.radius);
    std::array<int64_t, 4> heights{};
    for (size_t way = 0; way < kFourWays.size(); ++way)
      heights[way] = height_after(top, foot, way, reach);
    const int64_t most = std::max(kSteepestSlope * 2 * reach, shape_.step * 8 / 3);
    const int64_t along_x = heights[0] - heights[2];
    const int64_t along_z = heights[1] - heights[3];
    return along_x * along_x + along_z * along_z > most * most;
  }

  Columns::Reader blocks_;
  const Columns::Tile& tile_;
  const WalkerShape& shape_;
  TileLists<AreaId>::Starts starts_{};
  std::vector<Top> tops_;
  std::vector<std::pair<uint32_t, Int3>> on_slopes_;  // tops and their feet
};

template <class NewId>
void renumber(TileLists<AreaId>& areas, const NewId& new_id) {
  for (AreaId& area : areas.values()) {
    if (area != kNoArea) area = new_id(area);
  }
}

}  // namespace

WalkerShape::WalkerShape(const Walker& walker, double voxel_size) {
  const double exact_radius = walker.radius / voxel_size;
  if (exact_radius > kWidestRadius)
    throw LimitError(fmt::format("the walker's radius is over {} voxels", kWidestRadius));
  const auto whole = [](double voxels) { return static_cast<int32_t>(clamped(voxels, 1.0, 1e6)); };
  height = whole(std::ceil(walker.height / voxel_size - kRounding));
  if (walker.step > 0) step = std::min(height - 1, whole(walker.step / voxel_size + kRounding));
  const auto gap = [](int32_t columns) { return std::max(0.0, std::abs(columns) - 0.5); };
  for (int32_t z = -kWidestRadius; z <= kWidestRadius; ++z) {
    for (int32_t x = -kWidestRadius; x <= kWidestRadius; ++x) {
      const double squared = gap(x) * gap(x) + gap(z) * gap(z);
      if (squared > 0 && squared >= exact_radius * exact_radius - kRounding) continue;
      disc.push_back({x, z});
      radius = std::max(radius, x);
    }
  }
}

Stands::Stands(const VoxelSet& solid, WalkerShape shape, const ProgressShare& progress)
    : shape_(std::move(shape)),
      blocks_(solid, widths_of(shape_.disc), progress.part(0.6)),
      areas_of_runs_(blocks_.tiles().size()),
      first_numbers_(blocks_.tiles().size() + 1) {
  find_pieces(progress.part(0.3));
  join_pieces(progress.part(0.1));
}

// Leaves each piece as an area of its own.
void Stands::find_pieces(const ProgressShare& progress) {
  const std::vector<Columns::Tile>& tiles = blocks_.tiles();
  std::vector<std::vector<Area>> pieces(tiles.size());
  parallel_for(tiles.size(), [&](size_t tile) {
    areas_of_runs_[tile] = TilePieces(blocks_, tiles[tile], shape_).list(pieces[tile]);
    pieces[tile].shrink_to_fit();
    size_t most_runs = 0;
    for (int column = 0; column < kTileColumns; ++column)
      most_runs = std::max(most_runs, tiles[tile].runs[column].size());
    first_numbers_[tile + 1] = most_runs * kTileColumns;
    progress.advance(1, tiles.size());
  });
  std::partial_sum(first_numbers_.begin(), first_numbers_.end(), first_numbers_.begin());
  size_t count = 0;
  for (const std::vector<Area>& own : pieces) count += own.size();
  areas_.reserve(count);
  for (size_t tile = 0; tile < tiles.size(); ++tile) {
    renumber(areas_of_runs_[tile],
             [first = static_cast<AreaId>(areas_.size())](AreaId piece) { return first + piece; });
    std::ranges::copy(std::exchange(pieces[tile], {}), std::back_inserter(areas_));
  }
}

void Stands::join_pieces(const ProgressShare& progress) {
  const size_t tiles = blocks_.tiles().size();
  UnionFind<uint32_t> forest(areas_.size());
  Reader reader(*this);
  const auto join_ahead = [&](const Column& column, const ColumnOffset& way) {
    for (size_t run = 0; run < column.runs.size(); ++run) {
      const Stand stand = column.stand_on(run);
      if (stand.area == kNoArea) continue;
      const std::optional<Stand> next = reader.near(beside(stand.foot, way));
      if (next && areas_[next->area].is_roof == areas_[stand.area].is_roof)
        forest.join(stand.area, next->area);
    }
  };
  for (size_t tile = 0; tile < tiles; ++tile) {
    progress.at_item(tile, tiles);
    for (int along = 0; along < kTileSide; ++along) {
      join_ahead(column_of(tile, along * kTileSide + kTileSide - 1), kFourWays[0]);
      join_ahead(column_of(tile, kTileColumns - kTileSide + along), kFourWays[1]);
    }
  }

  std::vector<AreaId> area_of_piece(areas_.size());
  AreaId count = 0;
  for (AreaId piece = 0; piece < areas_.size(); ++piece) {
    const Area own = areas_[piece];
    if (forest.parent_of(piece) == piece) {
      areas_[area_of_piece[piece] = count++] = own;
    } else {
      Area& area = areas_[area_of_piece[piece] = area_of_piece[forest.parent_of(piece)]];
      area.stands += own.stands;
      area.feet = Enclose()(area.feet, own.feet);
    }
  }
  areas_.resize(count);
  areas_.shrink_to_fit();
  for (TileLists<AreaId>& areas : areas_of_runs_)
    renumber(areas, [&](AreaId piece) { return area_of_piece[piece]; });
}

}  // namespace splatkiln
