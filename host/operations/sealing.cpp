#include "operations/sealing.hpp"

#include <fmt/format.h>

#include "analysis/quantile.hpp"
#include "collision/set_search.hpp"
#include "collision/spread.hpp"
#include "collision/walk_check.hpp"
#include "collision/walk_space.hpp"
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
constexpr double kAllHeights = std::numeric_limits<double>::infinity();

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

// The standard voxels and those of the splats that leak, up to the height `top`; none if that adds
// nothing.
std::optional<Octree> with_thin_walls(const MadeVoxels& made, const HostArray<Splat>& leaking,
                                      double top, Context& context) {
  const auto is_low = [&](const Splat& splat) { return world_bounds(splat).min[1] < top; };
  if (std::ranges::none_of(leaking.span(), is_low)) return std::nullopt;
  context.begin(Stage::kRasterize);
  VoxelOptions watertight = made.rasterized.value();
  watertight.model = VoxelModel::kWatertight;
  watertight.opacity = std::max(watertight.opacity, kWallOpacity);
  watertight.box = made.octree->scene_bounds;
  watertight.box->max[1] = std::min(watertight.box->max[1], top);
  const Octree walls = rasterize([&] { return SplatView(leaking.span()); }, watertight, context);
  if (walls.nodes.empty()) return std::nullopt;
  context.begin(Stage::kOctree);
  return with_voxels_of(*made.octree, walls, ProgressShare(context));
}

// The area that walk mode would keep, if there is one.
AreaId walked_area(const Floors& floors, const std::optional<Double3>& seed) {
  if (!seed) return floors.areas().empty() ? kNoArea : floors.best_area();
  const std::optional<Stand> stand = floors.stand_under(*seed, floors.walker().radius);
  return stand ? stand->area : kNoArea;
}

// The height up to which walk mode keeps single voxels, with `spare` more walkers' heights. Tree
// tops are half of a garden's voxels, and sealing them would be of no use.
double height_within_reach(const Floors& floors, AreaId area, const FillOptions& fills,
                           double spare) {
  if (area == kNoArea || !fills.walk || fills.has_fill() || !has_open_sky(floors.areas()[area]))
    return kAllHeights;
  // The right floor may lie higher, and be too full of holes to be found before it is sealed.
  if (floors.areas()[area].seen < 0.5) return kAllHeights;
  return floors.position_of(floors.areas()[area].feet.max)[1] +
         (kReachOfJump + spare) * floors.walker().height;
}

// Floors take long to find among trees and towers. So if most of the grid lies far above the
// capture's detail, they are first looked for below that.
Floors floors_to_compare(const WorldVoxels& voxels, const CollisionOptions& options,
                         const std::function<Floors(const WorldVoxels&)>& floors_in) {
  constexpr double kHeightsAboveDetail = 6;
  const Detail* detail = options.fills.detail.get();
  if (detail == nullptr || detail->empty()) return floors_in(voxels);
  const double cut =
      quantile(*detail, 0.5, [](const DetailPoint& one) { return one.position[1]; }) +
      kHeightsAboveDetail * options.walker().height;
  if (2 * cut < voxels.bounds.min[1] + voxels.bounds.max[1]) {
    WorldVoxels lower = voxels;
    VoxelBox box = voxels.solid.grid;
    box.max[1] = std::max(box.min[1], voxels.voxel_at({0, cut, 0})[1]);
    lower.crop(box);
    Floors floors = floors_in(lower);
    const AreaId area = walked_area(floors, options.seed);
    if (area != kNoArea &&
        floors.position_of(floors.areas()[area].feet.max)[1] + options.walker().height < cut)
      return floors;
  }
  return floors_in(voxels);
}

// The floor that walk mode would keep, without the voxels, which can be large.
class ReachableFloor {
 public:
  ReachableFloor(Floors floors, const CollisionOptions& options)
      : grid_(floors.voxels()),
        area_(walked_area(floors, options.seed)),
        top_(height_within_reach(floors, area_, options.fills, 1)),
        size_(area_ == kNoArea ? 0 : floors.size_of(area_)),
        stands_(std::move(floors).take_stands()) {
    grid_.solid.root = {};
  }

  [[nodiscard]] double top() const { return top_; }
  [[nodiscard]] double size() const { return size_; }

  // Of the part on which one can still stand in `after`, but not on its area `kept`.
  [[nodiscard]] double size_cut_off(const Floors& after, AreaId kept,
                                    const ProgressShare& progress) const {
    Stands::Reader reader(after.stands());
    uint64_t count = 0;
    stands_.for_each_in(area_, progress, [&](const Stand& stand) {
      const std::optional<Stand> now =
          reader.near(after.voxels().voxel_at(grid_.centre_of(stand.foot)));
      if (now && now->area != kept) ++count;
    });
    return grid_.voxel_size * grid_.voxel_size * static_cast<double>(count);
  }

 private:
  WorldVoxels grid_;
  AreaId area_;
  double top_;
  double size_;
  Stands stands_;
};

// Returns false if it leaves the voxels as they are, to keep a doorway open. Throws LimitError,
// with the cause, if it does so for a graver reason.
bool seal(MadeVoxels& made, std::span<const Splat> splats, const CollisionOptions& options,
          Context& context) {
  const Octree& standard = *made.octree;
  const ProgressShare stage(context);
  context.begin(Stage::kFill);
  made.clean = {without_islands(options, standard, stage), nullptr};
  context.begin(Stage::kRasterize);
  const HostArray<Splat> leaking = splats_that_leak(splats, made.clean->voxels, stage.part(0));
  if (leaking.empty()) return true;

  const auto floors_in = [&](const WorldVoxels& voxels) {
    context.begin(Stage::kWalk);
    return Floors(voxels, options.walker(), made.dense, stage, options.fills.detail.get());
  };
  const ReachableFloor before(floors_to_compare(made.clean->voxels, options, floors_in), options);
  made.clean.reset();
  std::optional<Octree> sealed;
  std::shared_ptr<const Floors> after;
  AreaId own = kNoArea;
  // Sealing may lead the walker higher, or show that it is indoors.
  for (const double top : {before.top(), kAllHeights}) {
    after = nullptr;
    sealed = with_thin_walls(made, leaking, top, context);
    if (!sealed) return true;
    context.begin(Stage::kFill);
    after = std::make_shared<const Floors>(floors_in(without_islands(options, *sealed, stage)));
    own = walked_area(*after, options.seed);
    if (height_within_reach(*after, own, options.fills, 0) <= top) break;
  }
  const double area = before.size();
  const double left = own == kNoArea ? 0 : after->size_of(own);
  const std::string loss =
      fmt::format("the reachable floor would fall from {} to {}", area_text(area), area_text(left));
  // So much may lie behind a wall that the walker now passes through.
  if (area - left > kMostFloorTaken * area) throw LimitError(loss);
  if (area - left > kMostFloorCutOff * area &&
      before.size_cut_off(*after, own, stage.part(0)) > kMostFloorCutOff * area) {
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
