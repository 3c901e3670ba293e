// Each foot of the area is one voxel of a set, which is widened by the walker's disc. The open
// space then rises from those voxels, a whole tile of columns at a time.
#include "collision/walk_space.hpp"

#include <algorithm>
#include <bitset>
#include <map>

#include "collision/disc.hpp"
#include "collision/scene_parts.hpp"
#include "collision/set_search.hpp"
#include "core/parts.hpp"

namespace splatkiln {
namespace {

// The open space ends 2 to 20 times the walker's height above the highest floor (3.4 to 34 m by
// default). That leaves room to jump, and caps shafts that would reach up to distant floaters.
constexpr int32_t kLeastSky = 2;
constexpr int32_t kMostHeadroom = 20;
constexpr int32_t kBrickSide = Brick::kSide;

// One height of a tile, with a bit for each column.
using Layer = std::bitset<kTileColumns>;
using LayerRows = std::array<uint16_t, kBrickSide>;
using BrickLayers = std::array<Layer, kBrickSide>;

BrickLayers layers_of(const Brick& brick) {
  if (brick.is_empty()) return {};
  std::array<LayerRows, kBrickSide> rows{};
  for (int row = 0; row < Brick::kRows; ++row)
    rows[row % kBrickSide][row / kBrickSide] = brick.rows[row];
  return std::bit_cast<BrickLayers>(rows);
}

Region region_of(const BrickLayers& layers) {
  if (std::ranges::all_of(layers, [](const Layer& layer) { return layer.all(); }))
    return Region::full();
  const auto rows = std::bit_cast<std::array<LayerRows, kBrickSide>>(layers);
  Brick brick;
  for (int row = 0; row < Brick::kRows; ++row)
    brick.rows[row] = rows[row % kBrickSide][row / kBrickSide];
  return Region::of(brick);
}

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

VoxelSet set_of(std::vector<PlacedBrick> bricks, const VoxelBox& grid) {
  Place top{{}, 1};
  while (!contains(top.box(), grid)) ++top.level;
  return {grid, top, tree_of(bricks, top)};
}

// The voxel of each stand, counted from `origin`.
std::vector<PlacedBrick> feet_of(const Floors& floors, AreaId area, const Int3& origin,
                                 const ProgressShare& progress) {
  std::map<Int3, Brick> bricks;
  auto recent = bricks.end();
  floors.stands().for_each_in(area, progress, [&](const Stand& stand) {
    const int32_t x = stand.foot[0] - origin[0];
    const int32_t y = stand.foot[1] - origin[1];
    const int32_t z = stand.foot[2] - origin[2];
    const Int3 corner{x & -kBrickSide, y & -kBrickSide, z & -kBrickSide};
    if (recent == bricks.end() || !contains(Place{recent->first}.box(), {corner, corner}))
      recent = bricks.try_emplace(corner).first;
    recent->second.rows[y - corner[1] + kBrickSide * (z - corner[2])] |= 1U << (x - corner[0]);
  });
  std::vector<PlacedBrick> placed;
  placed.reserve(bricks.size());
  for (; !bricks.empty(); bricks.erase(bricks.begin()))
    placed.push_back({bricks.begin()->first, Region::of(bricks.begin()->second)});
  return placed;
}

// For each tile's corner in x and z, the heights of the bricks that hold a voxel of a set.
using TileHeights = std::map<std::pair<int32_t, int32_t>, Run>;

void list_tiles(const Region& region, const Place& place, TileHeights& tiles) {
  if (region.is_empty()) return;
  if (place.level > 0) {
    for (uint32_t octant = 0; octant < 8; ++octant)
      list_tiles(region.child(octant), place.child(octant), tiles);
    return;
  }
  // The octants of one tile come from the lowest up.
  const auto [x, y, z] = place.corner;
  tiles.try_emplace({x, z}, Run{y, y}).first->second.top = y + kBrickSide;
}

// Finds the open voxels. All its coordinates count from `origin`, a corner of the scene's bricks.
class OpenSpace {
 public:
  OpenSpace(const Floors& floors, const VoxelSet& feet, const Int3& origin, int32_t lid,
            bool is_outdoors, const ProgressShare& progress)
      : solid_(floors.voxels().solid),
        shape_(floors.shape()),
        origin_(origin),
        lid_(lid),
        discs_(widened(feet, widths_of(shape_.disc), progress)) {
    if (is_outdoors)
      inner_discs_ = widened(feet, without_rim(widths_of(shape_.disc)), progress.part(0));
  }

  [[nodiscard]] std::vector<PlacedBrick> bricks(const ProgressShare& progress) const {
    TileHeights heights;
    list_tiles(discs_.root, discs_.top, heights);
    const std::vector<TileHeights::value_type> tiles(heights.begin(), heights.end());
    std::vector<std::vector<PlacedBrick>> stacks(tiles.size());
    parallel_for(tiles.size(), [&](size_t index) {
      const auto& [corner, own] = tiles[index];
      // The ground lies up to a step below a foot.
      const int32_t base = (own.bottom - shape_.step - 1) & -kBrickSide;
      stacks[index] = open_in_tile({corner.first, base, corner.second}, own.top - base);
      progress.advance(1, tiles.size());
    });
    std::vector<PlacedBrick> all;
    for (auto& stack : stacks) std::ranges::move(std::exchange(stack, {}), std::back_inserter(all));
    return all;
  }

 private:
  using Layers = std::vector<Layer>;  // from a tile's base up

  static BrickLayers layers_at(const VoxelSet& set, const Int3& corner) {
    return layers_of(brick_at(set, {corner}));
  }

  static Layers layers_from(const VoxelSet& set, Int3 corner, int32_t count) {
    Layers layers;
    layers.reserve(count);
    for (; std::ssize(layers) < count; corner[1] += kBrickSide)
      std::ranges::copy(layers_at(set, corner), std::back_inserter(layers));
    return layers;
  }

  [[nodiscard]] Int3 in_scene(const Int3& voxel) const {
    return moved({voxel, voxel}, origin_).min;
  }

  // Where the open space starts: at each disc, and on the ground that lies within a step below it.
  [[nodiscard]] Layers bottoms_of(const Layers& discs, const Layers& solid) const {
    Layers bottoms = discs;
    for (size_t foot = 0; foot < discs.size(); ++foot) {
      Layer falling = discs[foot];
      for (size_t y = foot; y + shape_.step >= foot && falling.any(); --y) {
        bottoms[y] |= falling & solid[y - 1];
        falling &= ~solid[y - 1];
      }
    }
    return bottoms;
  }

  // Each voxel with those above it, to a top that is rounded up to a multiple of `unit`.
  static Layers raised(const Layers& layers, size_t height, size_t unit) {
    Layers higher(layers.size() + height + unit);
    for (size_t y = 0; y < layers.size(); ++y) {
      if (layers[y].none()) continue;
      const size_t top = ceil_div(y + height, unit) * unit;
      for (size_t above = y; above < top; ++above) higher[above] |= layers[y];
    }
    return higher;
  }

  // All feet in the tile lie within `count` layers of `base`.
  [[nodiscard]] std::vector<PlacedBrick> open_in_tile(const Int3& base, int32_t count) const {
    const Layers solid = layers_from(solid_, in_scene(base), count);
    const Layers bottoms = bottoms_of(layers_from(discs_, base, count), solid);
    // The viewer's walker takes any wall that touches its feet for ground, so once it is in the
    // air it can rise along an upright wall. Above its head the space is therefore a voxel
    // narrower, which pushes its feet off the wall. A lid on the
    // boundary between two blocks costs the least.
    Layers body;
    Layers jump;
    if (inner_discs_) {
      body = raised(bottoms, shape_.height + shape_.step, 1);
      jump = raised(layers_from(*inner_discs_, base, count),
                    static_cast<size_t>(kReachOfJump * shape_.height), kBlockSide);
    }
    const auto at = [](const Layers& layers, size_t y) {
      return y < layers.size() ? layers[y] : Layer();
    };

    std::vector<PlacedBrick> bricks;
    Layer air;            // the columns in which no solid has come since a bottom
    bool is_sky = false;  // a jump has reached all columns, and no solid has come since
    for (int32_t first = 0; base[1] + first < lid_; first += kBrickSide) {
      const bool needs_whole_bricks =
          inner_discs_ && first >= std::ssize(body) && first >= std::ssize(jump);
      if (first >= count && (air.none() || (needs_whole_bricks && !is_sky))) break;
      const Int3 corner{base[0], base[1] + first, base[2]};
      const BrickLayers own_solid = layers_at(solid_, in_scene(corner));
      BrickLayers open;
      int32_t sky_start = 0;
      for (int32_t layer = 0; layer < kBrickSide; ++layer) {
        const int32_t y = first + layer;
        air = base[1] + y < lid_ ? (air | at(bottoms, y)) & ~own_solid[layer] : Layer();
        open[layer] = inner_discs_ ? air & (at(body, y) | at(jump, y)) : air;
        is_sky = air.all() && (is_sky || at(jump, y).all());
        if (!is_sky) sky_start = layer + 1;
      }
      std::fill(open.begin() + sky_start, open.end(), ~Layer());
      if (Region region = region_of(open); !region.is_empty())
        bricks.push_back({corner, std::move(region)});
    }
    return bricks;
  }

  const VoxelSet& solid_;
  const WalkerShape& shape_;
  Int3 origin_;
  int32_t lid_;
  VoxelSet discs_;                       // around each foot
  std::optional<VoxelSet> inner_discs_;  // the same without their rims; only outdoors
};

// The height above the part of the scene that holds this floor. Far floaters don't raise it.
int32_t sky_above(const WorldVoxels& voxels, const VoxelBox& feet) {
  for (const VoxelBox& part : scene_parts(voxels.solid, voxels.voxel_size, {1, 1, 1})) {
    if (!overlap(part, grown(feet, 1)).empty()) return part.max[1] + 1;
  }
  return feet.max[1];
}

}  // namespace

WorldVoxels walk_space(const Floors& floors, AreaId area, const ProgressShare& progress) {
  constexpr auto kShell = static_cast<int32_t>(kBlockSide);
  const WalkerShape& shape = floors.shape();
  const WorldVoxels& before = floors.voxels();
  const VoxelBox& feet = floors.areas()[area].feet;
  const bool is_outdoors = has_open_sky(floors.areas()[area]);
  const int32_t lid = clamped(sky_above(before, feet), feet.max[1] + kLeastSky * shape.height,
                              feet.max[1] + kMostHeadroom * shape.height);
  VoxelBox grid = whole_blocks(grown(feet, std::max(shape.radius, shape.step) + kShell));
  Int3 origin = grid.min;
  for (int32_t& coordinate : origin) coordinate &= -kBrickSide;
  // The file's octree starts at the grid's corner, and a whole brick must be one node of it.
  if (is_outdoors) grid.min = origin;
  const Int3 first_voxel = grid.min;
  grid = moved(grid, {-origin[0], -origin[1], -origin[2]});

  std::vector<PlacedBrick> open =
      OpenSpace(floors, set_of(feet_of(floors, area, origin, progress.part(0.3)), grid), origin,
                lid - origin[1], is_outdoors, progress.part(0.2))
          .bricks(progress.part(0.5));
  int32_t highest = 0;
  for (const PlacedBrick& brick : open) {
    if (brick.corner[1] + kBrickSide > highest)
      highest = std::max(highest, brick.corner[1] + brick.region.brick().bounds().max[1]);
  }
  grid.max[1] = highest + 1 + kShell;
  grid = whole_blocks(grid);

  WorldVoxels after{
      complement(set_of(std::move(open), grid)), {}, before.scene_bounds, before.voxel_size};
  for (int axis = 0; axis < 3; ++axis) {
    after.bounds.min[axis] = before.bounds.min[axis] +
                             (first_voxel[axis] - before.solid.grid.min[axis]) * after.voxel_size;
    after.bounds.max[axis] =
        after.bounds.min[axis] + (grid.max[axis] - grid.min[axis] + 1) * after.voxel_size;
  }
  VoxelBox kept = grown(bounds_of(after.solid, Side::kOut), kShell);
  if (is_outdoors) kept.min = grid.min;
  if (!contains(whole_blocks(kept), grid)) after.crop(kept);
  return after;
}

}  // namespace splatkiln
