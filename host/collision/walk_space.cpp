#include "collision/walk_space.hpp"

#include <algorithm>
#include <map>

#include "collision/scene_parts.hpp"
#include "core/parts.hpp"

namespace splatkiln {
namespace {

// The open space ends 2 to 20 times the walker's height above the highest floor (3.4 to 34 m by
// default). That leaves room to jump, and caps shafts that would reach up to distant floaters.
constexpr int32_t kLeastSky = 2;
constexpr int32_t kMostHeadroom = 20;

struct PlacedBrick {
  Int3 corner;
  Region region;
};

Region tree_of(std::span<PlacedBrick> bricks, const Place& place) {
  if (bricks.empty()) return {};
  if (place.level == 0) return bricks[0].region;
  Region::Children children;
  for (uint32_t octant = 0; octant < 8; ++octant) {
    const Place child = place.child(octant);
    const auto end = std::partition(bricks.begin(), bricks.end(), [&](const PlacedBrick& brick) {
      return contains(child.box(), {brick.corner, brick.corner});
    });
    children[octant] = tree_of({bricks.begin(), end}, child);
    bricks = {end, bricks.end()};
  }
  return Region::of(std::move(children));
}

// Vertical runs of open voxels, grouped by tile of columns. No coordinate is negative.
class OpenRuns {
 public:
  // Runs of one column that overlap have the same top.
  void add(int32_t x, int32_t z, const Run& run) {
    constexpr int32_t kTile = Columns::kTileSide;
    const Tiles::key_type corner{x & -kTile, z & -kTile};
    if (recent_ == tiles_.end() || recent_->first != corner)
      recent_ = tiles_.try_emplace(corner).first;
    std::vector<Run>& column = recent_->second[x % kTile + z % kTile * kTile];
    top_ = std::max(top_, run.top);
    for (Run& known : column) {
      if (known.top != run.top) continue;
      known.bottom = std::min(known.bottom, run.bottom);
      return;
    }
    column.push_back(run);
  }

  [[nodiscard]] int32_t top() const { return top_; }

  [[nodiscard]] VoxelSet in_grid(const VoxelBox& grid, const ProgressShare& progress) const {
    std::vector<const Tiles::value_type*> tiles;
    for (const auto& tile : tiles_) tiles.push_back(&tile);
    std::vector<std::vector<PlacedBrick>> stacks(tiles.size());
    parallel_for(tiles.size(), [&](size_t tile) {
      stacks[tile] = bricks_of(*tiles[tile]);
      progress.advance(1, tiles.size());
    });
    std::vector<PlacedBrick> bricks;
    for (const auto& stack : stacks) bricks.insert(bricks.end(), stack.begin(), stack.end());
    Place top{{}, 1};
    while (!contains(top.box(), grid)) ++top.level;
    return {grid, top, tree_of(bricks, top)};
  }

 private:
  using Tiles =
      std::map<std::pair<int32_t, int32_t>, std::array<std::vector<Run>, Columns::kTileColumns>>;

  static std::vector<PlacedBrick> bricks_of(const Tiles::value_type& tile) {
    constexpr int32_t kBrick = Brick::kSide;
    std::map<int32_t, Brick> stack;
    for (int column = 0; column < Columns::kTileColumns; ++column) {
      for (const Run& run : tile.second[column]) {
        for (int32_t base = run.bottom & -kBrick; base < run.top; base += kBrick) {
          uint16_t* rows = &stack[base].rows[column & -kBrick];
          for (int32_t y = std::max(run.bottom - base, 0); y < std::min(run.top - base, kBrick);
               ++y)
            rows[y] |= 1U << column % kBrick;
        }
      }
    }
    std::vector<PlacedBrick> bricks;
    bricks.reserve(stack.size());
    for (const auto& [y, brick] : stack)
      bricks.push_back({{tile.first.first, y, tile.first.second}, Region::of(brick)});
    return bricks;
  }

  Tiles tiles_;
  Tiles::iterator recent_ = tiles_.end();
  int32_t top_ = 0;
};

// The height above the part of the scene that holds this floor. Far floaters don't raise it.
int32_t sky_above(const WorldVoxels& voxels, const VoxelBox& feet) {
  for (const VoxelBox& part : scene_parts(voxels.solid, voxels.voxel_size, {1, 1, 1})) {
    if (!overlap(part, grown(feet, 1)).empty()) return part.max[1] + 1;
  }
  return feet.max[1];
}

}  // namespace

WorldVoxels walk_space(const Floors& floors, Floors::Id area, const ProgressShare& progress) {
  constexpr auto kShell = static_cast<int32_t>(kBlockSide);
  const Floors::Shape& shape = floors.shape();
  const WorldVoxels& before = floors.voxels();
  const VoxelBox& feet = floors.areas()[area].feet;
  const int32_t lid = clamped(sky_above(before, feet), feet.max[1] + kLeastSky * shape.height,
                              feet.max[1] + kMostHeadroom * shape.height);
  VoxelBox grid = whole_blocks(grown(feet, std::max(shape.radius, shape.step) + kShell));
  const Int3 origin = grid.min;

  OpenRuns open;
  Columns::Reader solids = floors.solids();
  Columns::Reader blocks = floors.blocks();
  const auto open_column = [&](const Int3& foot) {
    const Run gap = solids.gap_at(foot);
    const int32_t floor = gap.bottom >= foot[1] - shape.step ? gap.bottom : foot[1];
    open.add(foot[0] - origin[0], foot[2] - origin[2],
             {floor - origin[1], std::min(gap.top, lid) - origin[1]});
  };
  const std::span<const Floors::Stand> stands = floors.stands();
  for (const Floors::Stand& stand : stands) {
    progress.part(0.5).at_item(&stand - stands.data(), stands.size());
    if (stand.area != area) continue;
    open_column(stand.foot);
    // Away from edges and steps, the neighbouring stands open all that the walker's disc covers.
    if (std::all_of(Floors::kWays.begin(), Floors::kWays.end(), [&](const Floors::Offset& way) {
          const Floors::Id next = floors.stand_near(blocks, beside(stand.foot, way));
          return next != Floors::kNone && floors.stands()[next].foot[1] == stand.foot[1];
        })) {
      continue;
    }
    for (const Floors::Offset& offset : shape.disc) open_column(beside(stand.foot, offset));
  }

  grid.max[1] = origin[1] + open.top() + kShell;
  grid = whole_blocks(moved(grid, {-origin[0], -origin[1], -origin[2]}));
  WorldVoxels after{complement(open.in_grid(grid, progress.part(0.5))),
                    {},
                    before.scene_bounds,
                    before.voxel_size};
  for (int axis = 0; axis < 3; ++axis) {
    after.bounds.min[axis] =
        before.bounds.min[axis] + (origin[axis] - before.solid.grid.min[axis]) * after.voxel_size;
    after.bounds.max[axis] = after.bounds.min[axis] + (grid.max[axis] + 1) * after.voxel_size;
  }
  return after;
}

}  // namespace splatkiln
