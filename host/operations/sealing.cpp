#include "operations/sealing.hpp"

#include <fmt/format.h>

#include "collision/set_search.hpp"
#include "collision/spread.hpp"
#include "collision/walk_check.hpp"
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

// The standard voxels and those of the splats that leak; none if that adds nothing.
std::optional<Octree> with_thin_walls(const MadeVoxels& made, const WorldVoxels& kept,
                                      std::span<const Splat> splats, Context& context) {
  const ProgressShare stage(context);
  const HostArray<Splat> leaking = splats_that_leak(splats, kept, stage.part(0));
  if (leaking.empty()) return std::nullopt;
  VoxelOptions watertight = made.rasterized.value();
  watertight.model = VoxelModel::kWatertight;
  watertight.opacity = std::max(watertight.opacity, kWallOpacity);
  watertight.box = made.octree->scene_bounds;
  const Octree walls = rasterize([&] { return SplatView(leaking.span()); }, watertight, context);
  if (walls.nodes.empty()) return std::nullopt;
  context.begin(Stage::kOctree);
  return with_voxels_of(*made.octree, walls, stage);
}

// The area that walk mode would keep, if there is one.
Floors::Id walked_area(const Floors& floors, const std::optional<Double3>& seed) {
  if (!seed) return floors.areas().empty() ? Floors::kNone : floors.best_area();
  const Floors::Id stand = floors.stand_under(*seed, floors.walker().radius);
  return stand == Floors::kNone ? stand : floors.stands()[stand].area;
}

// Takes much less memory than the floors that it comes from.
std::vector<Int3> reachable_feet(const Floors& floors, const std::optional<Double3>& seed) {
  const Floors::Id area = walked_area(floors, seed);
  std::vector<Int3> feet;
  if (area != Floors::kNone) feet.reserve(floors.areas()[area].stands);
  for (const Floors::Stand& stand : floors.stands()) {
    if (stand.area == area) feet.push_back(stand.foot);
  }
  return feet;
}

// Of the feet in the voxels `before`, those that can still stand, but not on the area `kept`.
size_t feet_cut_off(std::span<const Int3> feet, const WorldVoxels& before, const Floors& after,
                    Floors::Id kept, const ProgressShare& progress) {
  Columns::Reader blocks = after.blocks();
  size_t count = 0;
  for (size_t index = 0; index < feet.size(); ++index) {
    progress.at_item(index, feet.size());
    const Floors::Id now =
        after.stand_near(blocks, after.voxels().voxel_at(before.centre_of(feet[index])));
    if (now != Floors::kNone && after.stands()[now].area != kept) ++count;
  }
  if (feet.empty()) progress.advance(1);
  return count;
}

// Returns false if it leaves the voxels as they are, to keep a doorway open. Throws LimitError,
// with the cause, if it does so for a graver reason.
bool seal(MadeVoxels& made, std::span<const Splat> splats, const CollisionOptions& options,
          Context& context) {
  const Octree& standard = *made.octree;
  const ProgressShare stage(context);
  context.begin(Stage::kFill);
  made.clean = {without_islands(options, standard, stage), nullptr};
  const WorldVoxels& kept = made.clean->voxels;
  context.begin(Stage::kRasterize);
  std::optional<Octree> sealed = with_thin_walls(made, kept, splats, context);
  if (!sealed) return true;

  context.begin(Stage::kWalk);
  const std::vector<Int3> feet = reachable_feet(
      Floors(kept, options.walker(), made.dense, stage.part(0.35), options.fills.detail.get()),
      options.seed);
  // Only the place of those voxels is still needed, and they can be large.
  WorldVoxels before = std::exchange(made.clean, std::nullopt)->voxels;
  before.solid.root = {};
  const auto after = std::make_shared<const Floors>(
      without_islands(options, *sealed, stage.part(0.25)), options.walker(), made.dense,
      stage.part(0.35), options.fills.detail.get());
  const Floors::Id own = walked_area(*after, options.seed);
  const double per_foot = standard.voxel_size * standard.voxel_size;
  const double area = per_foot * static_cast<double>(feet.size());
  const double left = own == Floors::kNone ? 0 : after->size_of(own);
  const double cut_off =
      per_foot * static_cast<double>(feet_cut_off(feet, before, *after, own, stage.part(0.05)));
  const std::string loss =
      fmt::format("the reachable floor would fall from {} to {}", area_text(area), area_text(left));
  // So much may lie behind a wall that the walker now passes through.
  if (area - left > kMostFloorTaken * area) throw LimitError(loss);
  if (std::min(area - left, cut_off) > kMostFloorCutOff * area) {
    context.listener.note("thin walls are not sealed: " + loss);
    return false;
  }
  made.clean = {after->voxels(), after};
  made.octree = std::make_shared<Octree>(std::move(*sealed));
  return true;
}

}  // namespace

bool seal_walls(MadeVoxels& made, std::span<const Splat> splats, const CollisionOptions& options,
                Context& context) {
  if (made.octree->nodes.empty()) return false;
  try {
    return seal(made, splats, options, context);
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
