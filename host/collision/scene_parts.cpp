#include "collision/scene_parts.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "collision/walker.hpp"
#include "core/touching_cells.hpp"

namespace splatkiln {
namespace {

// Solids are grouped in cells of 256 voxels a side, or larger ones for a wide margin.
constexpr int kLeastCellLevel = 4;
// A group belongs to the bulk if it covers at least this fraction of the largest group's columns.
constexpr double kBulkShare = 0.1;
// Large groups share a box unless it has this many times the area of their own boxes, and also
// more than an area, in voxel faces, that takes about a megabyte.
constexpr double kMostWaste = 100;
constexpr double kCheapArea = 1 << 22;
// In voxels. Nothing nearer than this to the bulk is far, however small the bulk is.
constexpr int32_t kLeastFarDistance = 512;
// A far group that covers fewer columns, and is also too small to walk on, is a floater.
constexpr double kLeastGroundColumns = 256;

struct SolidGroup {
  VoxelBox bounds;
  double columns = 0;  // the area seen from above, summed over the tree's leaves

  void add(const SolidGroup& other) {
    bounds = Enclose()(bounds, other.bounds);
    columns += other.columns;
  }
};

using GroupsByCell = std::map<Int3, SolidGroup>;

SolidGroup solids_of_leaf(const Region& region, const Place& place, const VoxelBox& grid) {
  if (region.is_full()) {
    const VoxelBox box = overlap(grid, place.box());
    return {box, box.empty() ? 0 : voxels_in(face_of(box, 2))};
  }
  const Brick& brick = region.brick();
  SolidGroup leaf{moved(brick.bounds(), place.corner)};
  for (int z = 0; z < Brick::kSide; ++z) {
    uint16_t covered = 0;
    for (int y = 0; y < Brick::kSide; ++y) covered |= brick.rows[y + Brick::kSide * z];
    leaf.columns += std::popcount(covered);
  }
  return leaf;
}

// A full cube that is larger than a cell counts in the cell at its corner.
void add_to_cells(const Region& region, const Place& place, const VoxelBox& grid, int32_t cell_side,
                  GroupsByCell& cells) {
  if (region.is_empty() || overlap(grid, place.box()).empty()) return;
  if (region.is_full() || place.level == 0) {
    const auto [x, y, z] = place.corner;
    cells[{x / cell_side, y / cell_side, z / cell_side}].add(solids_of_leaf(region, place, grid));
    return;
  }
  for (uint32_t octant = 0; octant < 8; ++octant)
    add_to_cells(region.child(octant), place.child(octant), grid, cell_side, cells);
}

std::vector<SolidGroup> groups_of(const VoxelSet& solid, int32_t cell_side) {
  GroupsByCell cells;
  add_to_cells(solid.root, solid.top, solid.grid, cell_side, cells);
  return take_groups(cells);
}

// The area of three of its faces. What a fill adds to a file grows with that.
double face_area(const VoxelBox& box) {
  return voxels_in(face_of(box, 0)) + voxels_in(face_of(box, 2)) + voxels_in(face_of(box, 4));
}

// The box around the large groups, or the largest alone if they lie too far apart to share one.
VoxelBox bulk_of(const std::vector<SolidGroup>& groups) {
  const SolidGroup largest = std::ranges::max(groups, {}, &SolidGroup::columns);
  VoxelBox shared;
  double separate_area = 0;
  for (const SolidGroup& group : groups) {
    if (group.columns < kBulkShare * largest.columns) continue;
    shared = Enclose()(shared, group.bounds);
    separate_area += face_area(group.bounds);
  }
  const bool is_wasteful = face_area(shared) > std::max(kCheapArea, kMostWaste * separate_area);
  return is_wasteful ? largest.bounds : shared;
}

VoxelBox with_margin(const VoxelBox& box, const Int3& margin) {
  return whole_blocks(
      {moved(box, {-margin[0], -margin[1], -margin[2]}).min, moved(box, margin).max});
}

// Boxes that meet become one, in the place of the earlier.
void add_part(std::vector<VoxelBox>& parts, const VoxelBox& box) {
  parts.push_back(box);
  for (size_t own = parts.size() - 1, other = 0; other < parts.size();) {
    if (other == own || overlap(parts[own], parts[other]).empty()) {
      ++other;
      continue;
    }
    const size_t later = std::max(own, other);
    own = std::min(own, other);
    parts[own] = Enclose()(parts[own], parts[later]);
    parts.erase(parts.begin() + static_cast<ptrdiff_t>(later));
    other = 0;  // the larger box may meet one that was passed
  }
}

}  // namespace

std::vector<VoxelBox> scene_parts(const VoxelSet& solid, double voxel_size, const Int3& margin) {
  // Groups lie over a cell apart, so no fill closes the gap between two.
  Place cell{{}, kLeastCellLevel};
  while (cell.side() < 2 * std::ranges::max(margin)) ++cell.level;
  const std::vector<SolidGroup> groups = groups_of(solid, cell.side());
  if (groups.empty()) return {solid.grid};

  const VoxelBox bulk = bulk_of(groups);
  int32_t far = kLeastFarDistance;
  for (int axis = 0; axis < 3; ++axis) far = std::max(far, bulk.max[axis] - bulk.min[axis]);
  const VoxelBox near = grown(with_margin(bulk, margin), far);

  VoxelBox needed;
  for (const SolidGroup& group : groups) {
    if (!overlap(near, group.bounds).empty())
      needed = Enclose()(needed, with_margin(group.bounds, margin));
  }
  // Each face of the grid stays where it is, unless it is far.
  for (int axis = 0; axis < 3; ++axis) {
    if (solid.grid.min[axis] >= near.min[axis]) needed.min[axis] = solid.grid.min[axis];
    if (solid.grid.max[axis] <= near.max[axis]) needed.max[axis] = solid.grid.max[axis];
  }
  std::vector<VoxelBox> parts{overlap(needed, solid.grid)};
  for (const SolidGroup& group : groups) {
    const bool may_be_ground = group.columns >= kLeastGroundColumns ||
                               group.columns * voxel_size * voxel_size >= kLeastWalkableArea;
    if (may_be_ground) add_part(parts, overlap(with_margin(group.bounds, margin), solid.grid));
  }
  return parts;
}

}  // namespace splatkiln
