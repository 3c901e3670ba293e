#include "operations/collision_search.hpp"

#include <cmath>
#include <set>

#include "collision/holes.hpp"
#include "core/footprint.hpp"
#include "core/text.hpp"
#include "operations/publish_pose.hpp"
#include "operations/voxel_advice.hpp"

namespace splatkiln {
namespace {

// Memory and time grow with the columns of voxels over the ground, and with the octree's nodes.
// These limits keep a job near 500 MB.
constexpr double kMostGroundColumns = 4e6;
constexpr double kMostPlainNodes = 2.5e6;
// Smaller collision is never worth coarser voxels.
constexpr double kSmallCollisionBytes = 1e6;
// Of the floor, and of the detail.
constexpr double kNotableShareOfFloor = 0.01;
constexpr double kNotableShareOfDetail = 0.03;
// Soft splats make thinner solids at this opacity, and a wall still reaches it.
constexpr double kOpacityThatOpensDoors = 0.3;
// At this one, only the cores of walls are left.
constexpr double kOpacityThatClearsHaze = 0.8;

// The fine ones divide the walker's step.
double round_size_from(double least) {
  for (const double size : {0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4}) {
    if (size >= least) return size;
  }
  double size = 0.5;
  while (size < least && size < kLargestVoxelSize / 2) size *= 2;
  return size;
}

// The area of the box that has splats above or below it.
double footprint_in(std::span<const Splat> splats, const Box<double>& box) {
  constexpr double kCells = 64;
  const double width = box.max[0] - box.min[0];
  const double depth = box.max[2] - box.min[2];
  if (!(width > 0 && depth > 0)) return 0;
  std::set<std::pair<int, int>> cells;
  for (size_t i = 0; i < splats.size(); i += 1 + splats.size() / 100000) {
    const Double3 at = world_position(splats[i]);
    if (!contains(box, {at, at})) continue;
    cells.emplace((at[0] - box.min[0]) / width * kCells, (at[2] - box.min[2]) / depth * kCells);
  }
  return static_cast<double>(cells.size()) * width * depth / (kCells * kCells);
}

double affordable_size(std::span<const Splat> splats, VoxelOptions options, const Box<double>& box,
                       Context& context) {
  context.begin(Stage::kRasterize);
  options.box = box;
  options.size = round_size_from(std::sqrt(footprint_in(splats, box) / kMostGroundColumns));
  const VoxelJob job =
      estimate_voxel_job(splats, options, context.kernels, ProgressShare(context).part(0));
  // Nodes follow the surface, so they fall with the square of the size.
  return round_size_from(options.size *
                         std::max(1.0, std::sqrt(job.nodes.value_or(0) / kMostPlainNodes)));
}

// What tells two tries apart.
struct CollisionScore {
  explicit CollisionScore(const SiteCollision& collision)
      : is_walkable(!collision.check.failure),
        area(collision.check.reachable_area),
        seen(is_walkable ? collision.own_area().seen : 0),
        is_indoors(is_walkable && collision.own_area().is_indoors()),
        bytes(4.0 * static_cast<double>(collision.made.octree->nodes.size()) +
              8.0 * static_cast<double>(collision.made.octree->mixed_blocks.size())) {}

  // A door that closes hides a room, and so lowers the detail that is seen.
  [[nodiscard]] bool is_as_good_as(const CollisionScore& other) const {
    return is_walkable && seen >= 0.9 * other.seen;
  }

  // A leak through a wall adds much floor, but little detail.
  [[nodiscard]] bool shows_more_than(const CollisionScore& other) const {
    return is_walkable && seen > other.seen + kNotableShareOfDetail &&
           2 * seen * other.area >= other.seen * area;
  }

  bool is_walkable;
  double area;
  double seen;
  bool is_indoors;
  double bytes;
};

class CollisionSearch {
 public:
  CollisionSearch(const CollisionTask& task, const CollisionOptions& first, Context& context)
      : task_(task), context_(context), best_(make_site_collision(task, first, context)) {}

  SiteCollision take() { return std::move(*best_); }

  // Blurred surroundings must not make the voxels coarse where the visitor is.
  void refine_around_floor() {
    if (best_->check.failure || best_->options.voxels.size == round_size_from(0)) return;
    const Floors& floors = *best_->floors;
    const VoxelBox& feet = floors.areas()[best_->check.area].feet;
    Box<double> box{floors.position_of(feet.min), floors.position_of(feet.max)};
    // Room for what finer voxels may open.
    for (int axis = 0; axis < 3; ++axis) {
      box.min[axis] -= 10 * floors.walker().height;
      box.max[axis] += 10 * floors.walker().height;
    }
    box = overlap(box, task_.dense);
    const std::span<const Splat> splats = task_.working.scene().splats.span();
    if (2 * footprint_in(splats, box) > footprint_in(splats, task_.dense)) return;
    CollisionOptions finer = best_->options;
    finer.voxelizes_dense_part = false;
    finer.voxels.box = rounded_outward(box);
    finer.voxels.size = affordable_size(splats, finer.voxels, *finer.voxels.box, context_);
    if (finer.voxels.size < best_->options.voxels.size)
      try_options(finer, &CollisionScore::is_as_good_as);
  }

  // Haze can fill a room, which leaves no floor, or only one on top of it or beside it.
  void clear_haze() {
    if (!best_->check.failure) {
      const Area& own = best_->own_area();
      if (own.is_indoors() || (2 * own.below < own.seen && own.seen >= 0.5)) return;
    }
    CollisionOptions clearer = best_->options;
    clearer.voxels.opacity = kOpacityThatClearsHaze;
    try_options(clearer, [](const CollisionScore& now, const CollisionScore& before) {
      return now.is_indoors && now.shows_more_than(before);
    });
  }

  void open_doorways() {
    if (best_->captured().detail_in_other_rooms() < 2 * kNotableShareOfDetail) return;
    CollisionOptions thinner = best_->options;
    thinner.voxels.opacity = kOpacityThatOpensDoors;
    try_options(thinner, &CollisionScore::shows_more_than);
  }

  void bridge_holes() {
    const WalkCheck& check = best_->check;
    if (!check.spawn) return;
    context_.begin(Stage::kWalk);
    const double holes =
        share_of_holes(best_->captured(), best_->captured_area, 2 * kDefaultFillSize,
                       *best_->options.fills.detail, ProgressShare(context_));
    // Even a narrow hole may be what cuts a part of the scene off.
    const bool is_split = CollisionScore(*best_).seen < 0.5 || best_->ground_cut_off() > 0 ||
                          best_->captured().detail_in_other_rooms() >= 2 * kNotableShareOfDetail;
    if (holes <= (is_split ? 0 : kNotableShareOfFloor)) return;
    CollisionOptions filled = best_->options;
    filled.fills.floor_fill = kDefaultFillSize;
    try_options(filled, [](const CollisionScore& now, const CollisionScore& before) {
      return now.is_as_good_as(before) && now.area > (1 + kNotableShareOfFloor) * before.area;
    });
  }

  void shrink_to(double most_bytes) {
    while (!best_->check.failure && CollisionScore(*best_).bytes > most_bytes) {
      CollisionOptions coarser = best_->options;
      const double needed =
          coarser.voxels.size * std::sqrt(CollisionScore(*best_).bytes / most_bytes);
      // Voxels larger than a step would turn every slope into steps that are too high.
      coarser.voxels.size = std::min(round_size_from(needed), coarser.walker().step);
      if (coarser.voxels.size <= best_->options.voxels.size ||
          !try_options(coarser, &CollisionScore::is_as_good_as))
        return;
    }
  }

 private:
  template <class IsBetter>
  bool try_options(const CollisionOptions& options, const IsBetter& is_better) {
    const CollisionOptions earlier = best_->options;
    const CollisionScore score(*best_);
    std::optional<SiteCollision> kept = std::exchange(best_, std::nullopt);
    // Two large tries would not fit in memory together, so a large one is made again if need be.
    if (static_cast<double>(kept->captured().stands().column_count()) > kMostGroundColumns / 2)
      kept.reset();
    try {
      best_ = make_site_collision(task_, options, context_);
      if (std::invoke(is_better, CollisionScore(*best_), score)) return true;
    } catch (const Error& error) {
      if (error.code() != code::kTooLarge && error.code() != code::kNoOpenSpace) throw;
    }
    best_ = std::move(kept);
    if (!best_) best_ = make_site_collision(task_, earlier, context_);
    return false;
  }

  const CollisionTask& task_;
  Context& context_;
  std::optional<SiteCollision> best_;
};

}  // namespace

SiteCollision choose_site_collision(const CollisionTask& task, const CollisionOptions& given,
                                    const PublishChoices& choices, uint64_t splat_bytes,
                                    Context& context) {
  CollisionOptions first = given;
  if (!choices.has_voxel_size) {
    first.voxels.size = affordable_size(task.working.scene().splats.span(), given.voxels,
                                        given.voxels.box.value_or(task.dense), context);
  }
  CollisionSearch search(task, first, context);
  if (!choices.has_voxel_size && given.voxelizes_dense_part) search.refine_around_floor();
  if (!choices.has_voxel_opacity) {
    search.open_doorways();
    search.clear_haze();
  }
  if (!given.fills.floor_fill && !given.fills.external_fill && given.fills.walk)
    search.bridge_holes();
  if (!choices.has_voxel_size)
    search.shrink_to(std::max(kSmallCollisionBytes, static_cast<double>(splat_bytes) / 2));
  return search.take();
}

void tell_choices(const CollisionOptions& given, const CollisionOptions& used,
                  const PublishChoices& choices, Context& context) {
  if (!choices.has_voxel_size) {
    tell_choice("--voxel-size", fmt::to_string(used.voxels.size),
                "the finest that keeps the collision small", context);
  }
  if (given.voxelizes_dense_part && !used.voxelizes_dense_part)
    tell_choice("--voxel-box", box_text(used.voxels.box.value()), "around the floor", context);
  if (used.voxels.opacity != given.voxels.opacity) {
    tell_choice("--voxel-opacity", fmt::to_string(used.voxels.opacity),
                used.voxels.opacity == kOpacityThatClearsHaze ? "it clears a room of haze"
                                                              : "it opens the way to more rooms",
                context);
  }
  if (!given.fills.floor_fill && used.fills.floor_fill) {
    tell_choice("--voxel-floor-fill", fmt::to_string(*used.fills.floor_fill),
                "it bridges holes in the ground", context);
  }
}

}  // namespace splatkiln
