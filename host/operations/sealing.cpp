#include "operations/sealing.hpp"

#include <fmt/format.h>

#include "collision/set_search.hpp"
#include "collision/spread.hpp"
#include "core/footprint.hpp"
#include "core/splat_view.hpp"
#include "core/text.hpp"

namespace splatkiln {
namespace {

// One opaque splat gives 0.63. Fainter haze would only thicken what is solid already.
constexpr double kWallOpacity = 0.5;
// Shares of the reachable floor. A wall that comes back takes floor, and a door that closes cuts
// floor off.
constexpr double kMostFloorCutOff = 0.01;
constexpr double kMostFloorTaken = 0.2;

// What walk mode would start from, but for the fills.
WorldVoxels without_islands(const CollisionOptions& options, const Octree& octree,
                            const ProgressShare& progress) {
  WorldVoxels voxels = in_scene_grid(octree, {});
  if (options.fills.least_island > 0)
    voxels.solid = without_islands(voxels, options.fills.least_island, progress);
  const VoxelBox kept = bounds_of(voxels.solid, Side::kIn);
  if (!kept.empty() && !contains(whole_blocks(kept), voxels.solid.grid)) voxels.crop(kept);
  return voxels;
}

// Tries a sigma to each side, along the two axes of its plane.
bool is_covered(const Splat& splat, int thin_axis, const WorldVoxels& standard) {
  const WorldGaussian gaussian = world_gaussian(splat);
  for (int probe = 0; probe < 4; ++probe) {
    const int along = (thin_axis + 1 + probe / 2) % 3;
    const double reach = gaussian.sigma[along] * (probe % 2 == 0 ? 1 : -1);
    Double3 point = gaussian.centre;
    for (int axis = 0; axis < 3; ++axis) point[axis] += reach * gaussian.axes[along][axis];
    if (!has(standard.solid, standard.voxel_at(point))) return false;
  }
  return true;
}

// The standard model finds a thick splat from any point of a voxel.
HostArray<Splat> splats_that_leak(std::span<const Splat> splats, const WorldVoxels& standard,
                                  const ProgressShare& progress) {
  const double half_voxel = portable_log(standard.voxel_size / 2);
  const HostArray<uint32_t> rows = numbers_where(splats.size(), [&](size_t row) {
    progress.at_item(row, splats.size());
    const Float3& scale = splats[row].log_scale;
    const auto* thinnest = std::min_element(scale.begin(), scale.end());
    return *thinnest < half_voxel &&
           !is_covered(splats[row], static_cast<int>(thinnest - scale.begin()), standard) &&
           !overlap(world_bounds(splats[row]), standard.scene_bounds).empty();
  });
  return SplatView(splats).pick(rows.span());
}

// The tree's voxels in the grid around `bounds`, so that all such sets have one shape of tree.
WorldVoxels in_grid_around(const Octree& tree, const Box<double>& bounds,
                           const ProgressShare& progress) {
  WorldVoxels voxels = in_grid_of(tree, bounds);
  VoxelSet& set = voxels.solid = moved_to_origin(voxels.solid, progress);
  while (set.top.level > 1 && contains(set.top.child(0).box(), set.grid))
    set = {set.grid, set.top.child(0), set.root.child(0)};
  return voxels;
}

// Neither is empty.
Octree with_voxels_of(const Octree& tree, const Octree& more, const ProgressShare& progress) {
  const Box<double> bounds = Enclose()(tree.grid_bounds, more.grid_bounds);
  WorldVoxels voxels = in_grid_around(tree, bounds, progress.part(0.2));
  voxels.solid = united(voxels.solid, in_grid_around(more, bounds, progress.part(0.2)).solid);
  voxels.crop(bounds_of(voxels.solid, Side::kIn));
  return to_octree(voxels, progress.part(0.6));
}

struct Walk {
  Walk(const WorldVoxels& voxels, const MadeVoxels& made, const CollisionOptions& options,
       const ProgressShare& progress)
      : floors(voxels, options.walker(), made.dense, progress.part(0.7)),
        check(check_walk(floors, options.seed, 0, progress.part(0.3))) {}

  Floors floors;
  WalkCheck check;
};

// Floor that the walker reached, and can still stand on, but no longer gets to.
double floor_cut_off(const Walk& before, const Walk& after, const ProgressShare& progress) {
  Columns::Reader blocks = after.floors.blocks();
  size_t stands = 0;
  const std::span<const Floors::Stand> all = before.floors.stands();
  for (const Floors::Stand& stand : all) {
    progress.at_item(&stand - all.data(), all.size());
    if (stand.area != before.check.area) continue;
    const Floors::Id now = after.floors.stand_near(
        blocks, after.floors.voxels().voxel_at(before.floors.voxels().centre_of(stand.foot)));
    if (now != Floors::kNone && after.floors.stands()[now].area != after.check.area) ++stands;
  }
  return static_cast<double>(stands) * std::pow(before.floors.voxels().voxel_size, 2);
}

// Throws LimitError, with the cause, if it leaves the voxels as they are.
void seal(MadeVoxels& made, std::span<const Splat> splats, const CollisionOptions& options,
          Context& context) {
  const Octree& standard = *made.octree;
  const ProgressShare stage(context);
  context.begin(Stage::kFill);
  const WorldVoxels kept = without_islands(options, standard, stage);
  context.begin(Stage::kRasterize);
  const HostArray<Splat> leaking = splats_that_leak(splats, kept, stage.part(0));
  if (leaking.empty()) return;
  VoxelOptions watertight = made.rasterized.value();
  watertight.model = VoxelModel::kWatertight;
  watertight.opacity = std::max(watertight.opacity, kWallOpacity);
  watertight.box = standard.scene_bounds;
  const Octree walls = rasterize([&] { return SplatView(leaking.span()); }, watertight, context);
  if (walls.nodes.empty()) return;
  context.begin(Stage::kOctree);
  Octree sealed = with_voxels_of(standard, walls, stage);

  context.begin(Stage::kWalk);
  const Walk before(kept, made, options, stage.part(0.4));
  const Walk after(without_islands(options, sealed, stage.part(0.1)), made, options,
                   stage.part(0.4));
  const double area = before.check.reachable_area;
  const double lost = area - after.check.reachable_area;
  if (lost > kMostFloorTaken * area ||
      std::min(lost, floor_cut_off(before, after, stage.part(0.1))) > kMostFloorCutOff * area) {
    throw LimitError(fmt::format("the reachable floor would fall from {} to {}", area_text(area),
                                 area_text(after.check.reachable_area)));
  }
  made.octree = std::make_shared<Octree>(std::move(sealed));
}

}  // namespace

bool seal_walls(MadeVoxels& made, std::span<const Splat> splats, const CollisionOptions& options,
                Context& context) {
  if (made.octree->nodes.empty()) return false;
  try {
    seal(made, splats, options, context);
    return true;
  } catch (const LimitError& error) {
    context.warn({code::kWallsNotSealed, made.origin,
                  "thin walls are not sealed: " + error.diagnostic().cause,
                  phrase("a visitor may walk through them; if the picture shows all walls closed, "
                         "pass {0} standard to accept that, and only if it shows gaps, pass {0} "
                         "watertight, which closes them but can close doorways too",
                         setting::kVoxelModel)});
    return false;
  }
}

}  // namespace splatkiln
