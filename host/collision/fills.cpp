#include "collision/fills.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "collision/clearest_stand.hpp"
#include "collision/components.hpp"
#include "collision/scene_parts.hpp"
#include "collision/set_search.hpp"
#include "collision/spread.hpp"
#include "collision/walk_check.hpp"
#include "collision/walk_step.hpp"
#include "core/text.hpp"

namespace splatkiln {
namespace {

// A carve that opens less than this many bodies' worth, or a space this many times smaller than
// another enclosed one, has found a pocket.
constexpr double kPocketFactor = 10;

// The work grows with its square.
constexpr double kWidestFill = 2048;

Double3 padding_for(const FillOptions& options, double voxel_size) {
  const auto pad = [&](const std::optional<double>& size) {
    if (size && *size / voxel_size > kWidestFill) {
      throw LimitError(fmt::format("a fill of size {} is over {} voxels wide", *size, kWidestFill));
    }
    return size ? (std::ceil(*size / voxel_size) + 1) * voxel_size : 0;
  };
  const double across = std::max(pad(options.external_fill), pad(options.floor_fill));
  return {across, pad(options.external_fill), across};
}

// Where the centre of a box can get to from the grid's faces.
VoxelSet outside_of(const VoxelSet& solid, const Reach& reach, const ProgressShare& progress) {
  const Components spaces(complement(dilated(solid, reach, progress.part(0.6))),
                          progress.part(0.4));
  return spaces.where([&](Components::Id id) { return spaces.reaches_faces(id); });
}

VoxelSet with_floor_filled(const VoxelSet& solid, const Reach& reach,
                           const ProgressShare& progress) {
  VoxelSet below =
      complement(with_all_above(dilated(solid, reach, progress.part(0.4)), progress.part(0.2)));
  return united(solid, dilated(std::move(below), reach, progress.part(0.4)));
}

// With a block of margin, since runtimes may take the outside as empty.
VoxelBox open_part(const VoxelSet& solid) {
  return grown(bounds_of(solid, Side::kOut), static_cast<int32_t>(kBlockSide));
}

VoxelSet cropped_to_open_part(const VoxelSet& solid) {
  if (solid.root.is_full()) return solid;
  return cropped(solid, whole_blocks(overlap(open_part(solid), solid.grid)));
}

class Steps {
 public:
  Steps(WorldVoxels& voxels, const FillOptions& options, const Double3& seed, const Warn& warn,
        Progress& progress)
      : voxels_(voxels),
        solid_(voxels.solid),
        options_(options),
        seed_(seed),
        warn_(warn),
        stage_(progress) {}

  // The external fill, if `fills_outside`, and the floor fill, in each part of the scene.
  void fill(bool fills_outside) {
    const std::vector<VoxelBox> parts = parts_to_fill();
    // Only a grid that is cut needs the old voxels again, and they can be large.
    std::optional<WorldVoxels> whole;
    if (!contains(parts[0], solid_.grid)) {
      whole = voxels_;
      voxels_.crop(parts[0]);
    }
    const ProgressShare each = stage_.part(fills_outside && options_.floor_fill ? 0.5 : 1);
    if (fills_outside) fill_outside(each);
    if (options_.floor_fill) fill_floor(each);
    if (!whole) return;
    if (!is_outside_filled_ && !options_.floor_fill) {
      voxels_ = std::move(*whole);
    } else if (keeps_only_seeds_space()) {
      // One crop from the whole grid gives the reference's last digits.
      whole->solid.root = {};
      whole->crop(solid_.grid);
      voxels_.bounds = whole->bounds;
    } else {
      add_far_parts(std::move(*whole), std::span(parts).subspan(1));
    }
  }

  void carve() {
    const Components spaces(room_for_body(solid_, stage_.part(0.35)), stage_.part(0.3));
    const std::optional<Int3> start = start_of_carve(spaces);
    if (!start) return;
    const Components::Id own = spaces.holding(*start);
    const VoxelSet reached = spaces.only(own);
    const VoxelSet open = dilated(reached, body(), stage_.part(0.35));
    if (spaces.reaches_faces(own)) warn_of_leak(reached, open);
    warn_if_pocket(spaces, reached, open, *start);
    solid_ = complement(open);
    voxels_.crop(open_part(solid_));
  }

  void crop_finally() {
    const VoxelBox kept = options_.external_fill || options_.floor_fill
                              ? open_part(solid_)
                              : bounds_of(solid_, Side::kIn);
    if (!kept.empty() && !contains(whole_blocks(kept), solid_.grid)) voxels_.crop(kept);
  }

 private:
  [[nodiscard]] Reach outside_reach() const {
    const int32_t reach = in_voxels(options_.external_fill.value_or(0));
    return {reach, reach};
  }

  [[nodiscard]] Reach floor_reach() const {
    return {in_voxels(options_.floor_fill.value_or(0)), 0};
  }

  // The carve and walk mode close all that the seed doesn't lead to, which includes far parts.
  [[nodiscard]] bool keeps_only_seeds_space() const { return options_.carve || options_.walk; }

  // The seed's part comes first.
  [[nodiscard]] std::vector<VoxelBox> parts_to_fill() const {
    // As much as the grid's own padding, and room for a carve's box to pass over the solids.
    const int32_t across = std::max(outside_reach().across, floor_reach().across) + 1;
    const int32_t up = std::max(outside_reach().up, options_.carve ? body().up : 0) + 1;
    std::vector<VoxelBox> parts = scene_parts(solid_, voxels_.voxel_size, {across, up, across});
    const Int3 seed = voxels_.voxel_at(seed_);
    if (!options_.needs_seed() || !is_in_grid(seed)) return parts;
    const VoxelBox around_seed = whole_blocks({seed, seed});
    const auto own = std::ranges::find_if(
        parts, [&](const VoxelBox& part) { return contains(part, around_seed); });
    if (own != parts.end()) {
      std::swap(parts[0], *own);
    } else if (options_.carve) {
      // A seed above low ground was in the grid, and must stay in it.
      parts[0].max[1] = std::max(parts[0].max[1], around_seed.max[1]);
    }
    return parts;
  }

  // Each is filled as if it were the whole scene. The space between them stays empty.
  void add_far_parts(WorldVoxels whole, std::span<const VoxelBox> parts) {
    std::vector<VoxelSet> filled{cropped_to_open_part(solid_)};
    VoxelBox grid = filled[0].grid;
    for (const VoxelBox& box : parts) {
      VoxelSet part = cropped(whole.solid, box);
      if (is_outside_filled_) {
        part = cropped_to_open_part(united(
            part, dilated(outside_of(part, outside_reach(), alive_), outside_reach(), alive_)));
      }
      if (options_.floor_fill) part = with_floor_filled(part, floor_reach(), alive_);
      if (part.root.is_full()) continue;
      grid = Enclose()(grid, filled.emplace_back(cropped_to_open_part(part)).grid);
    }
    whole.solid.root = {};
    whole.crop(grid);
    for (const VoxelSet& part : filled)
      whole.solid = united(whole.solid, in_larger_grid(part, grid));
    voxels_ = std::move(whole);
  }

  void fill_outside(const ProgressShare& progress) {
    const Reach reach = outside_reach();
    VoxelSet outside = outside_of(solid_, reach, progress.part(0.6));
    const Int3 seed = voxels_.voxel_at(seed_);
    const bool is_reached = has(outside, seed);
    VoxelSet filled = united(solid_, dilated(std::move(outside), reach, progress.part(0.4)));
    if (is_reached || !is_in_grid(seed)) {
      return warn_({code::kStepSkipped, "",
                    phrase("{} was skipped: the seed {} {}", setting::kExternalFill, seed_text(),
                           is_reached ? "is reached from the outside" : outside_text()),
                    enclosed_advice(filled)});
    }
    require_space(
        filled, setting::kExternalFill,
        phrase("a cube {:.3g} wide gets in everywhere from the outside; raise its size, or use "
               "{} for an outdoor scene",
               width(reach.across), setting::kFloorFill));
    if (has(filled, seed) && !has(solid_, seed)) {
      warn_({code::kSeedFilled, "",
             phrase(
                 "{} filled the seed's place {}, which a cube {:.3g} wide reaches from the outside",
                 setting::kExternalFill, seed_text(), width(reach.across)),
             "if the seed is in a room, raise the size to close its opening; " +
                 enclosed_advice(filled)});
    }
    solid_ = std::move(filled);
    is_outside_filled_ = true;
    voxels_.crop(open_part(solid_));
  }

  void fill_floor(const ProgressShare& progress) {
    solid_ = with_floor_filled(solid_, floor_reach(), progress);
    require_space(solid_, setting::kFloorFill,
                  "no floor has space above it; check that the scene stands upright, with y up");
  }

  [[nodiscard]] int32_t in_voxels(double length) const {
    return static_cast<int32_t>(
        std::min<double>(std::ceil(length / voxels_.voxel_size), kBlockSide << kMaxCubeLevel));
  }

  [[nodiscard]] Reach body() const {
    const Body body = options_.carve.value_or(Body());
    return {in_voxels(body.radius), in_voxels(body.height / 2)};
  }

  [[nodiscard]] bool is_in_grid(const Int3& voxel) const {
    return contains(solid_.grid, {voxel, voxel});
  }

  [[nodiscard]] VoxelSet room_for_body(const VoxelSet& solid, const ProgressShare& progress) const {
    return complement(dilated(solid, body(), progress));
  }

  static void require_space(const VoxelSet& solid, const setting::Name& step, const Phrase& why) {
    if (solid.root.is_full())
      throw Error(code::kNoOpenSpace, "", phrase("{} leaves no empty voxel: {}", step, why));
  }

  [[nodiscard]] std::optional<Int3> start_of_carve(const Components& spaces) const {
    const Int3 seed = voxels_.voxel_at(seed_);
    const int32_t farthest = 2 * std::max(body().across, body().up);
    const std::optional<Int3> start =
        is_in_grid(seed) ? nearest_voxel(spaces.whole(), seed, farthest) : std::nullopt;
    if (!start) {
      const std::string cause = is_in_grid(seed)
                                    ? fmt::format("has no place for {} within {:.3g}", body_text(),
                                                  farthest * voxels_.voxel_size)
                                    : outside_text();
      warn_({code::kStepSkipped, "",
             phrase("{} was skipped: the seed {} {}", setting::kCarve, seed_text(), cause),
             carve_advice(spaces)});
    } else if (*start != seed) {
      warn_(
          {code::kSeedMoved, "",
           phrase("{} moved the seed from {}, where {} around it doesn't fit, to {}",
                  setting::kCarve, seed_text(), body_text(), place_text(*start)),
           phrase("unless that is behind a wall, pass {} {}", setting::kSeed, place_text(*start))});
    }
    return start;
  }

  void warn_of_leak(const VoxelSet& reached, const VoxelSet& open) const {
    std::vector<std::string> faces;
    const VoxelBox bounds = bounds_of(reached, Side::kIn);
    std::optional<Int3> nearest;
    for (int face = 0; face < 6; ++face) {
      const VoxelBox layer = face_of(solid_.grid, face);
      if (overlap(bounds, layer).empty()) continue;
      faces.push_back({"-+"[face % 2], "xyz"[face / 2]});
      if (!nearest) nearest = nearest_voxel(cropped(reached, layer), voxels_.voxel_at(seed_));
    }
    warn_(
        {code::kCarveLeaks, "",
         phrase("{} reaches the grid's faces ({}), as at {}, and leaves {} open", setting::kCarve,
                fmt::join(faces, " "), place_text(nearest.value()), volume_text(open)),
         phrase(
             "that is expected outdoors; for a room that leaks, {} {}, or raise the carve's radius",
             options_.external_fill ? "raise the size of" : "add", setting::kExternalFill)});
  }

  [[nodiscard]] bool is_pocket(const VoxelSet& open) const {
    const double across = 2.0 * body().across + 1;
    return count_voxels(open) < kPocketFactor * across * across * (2.0 * body().up + 1);
  }

  void warn_if_pocket(const Components& spaces, const VoxelSet& reached, const VoxelSet& open,
                      const Int3& start) const {
    const std::vector<Components::Size> sizes = spaces.sizes();
    const bool is_outdone = std::any_of(
        sizes.begin(), sizes.end(), [&, own = count_voxels(reached)](const Components::Size& size) {
          return size.voxels > kPocketFactor * own && !spaces.reaches_faces(size.id);
        });
    if (!is_outdone && !is_pocket(open)) return;
    warn_({code::kSmallSpace, "",
           phrase("{} leaves only a pocket of {} around {}", setting::kCarve, volume_text(open),
                  place_text(start)),
           sizes[0].id == spaces.holding(start)
               ? "no space is larger, so check the scene's scale, or carve with a "
                 "smaller height and radius"
               : carve_advice(spaces)});
  }

  // The largest enclosed space, unless that is a pocket; then the largest of all.
  [[nodiscard]] Phrase carve_advice(const Components& spaces) const {
    const std::vector<Components::Size> sizes = spaces.sizes();
    if (sizes.empty()) {
      return "the body fits nowhere, so check the scene's scale, or carve with a smaller height "
             "and radius";
    }
    auto best = std::find_if(sizes.begin(), sizes.end(), [&](const Components::Size& size) {
      return !spaces.reaches_faces(size.id);
    });
    if (best == sizes.end() || is_pocket(dilated(spaces.only(best->id), body(), alive_)))
      best = sizes.begin();
    return seed_advice(spaces, best->id, body());
  }

  [[nodiscard]] Phrase enclosed_advice(const VoxelSet& filled) const {
    const Components rooms(room_for_body(filled, alive_), alive_);
    if (!rooms.whole().root.is_empty()) return seed_advice(rooms, rooms.sizes()[0].id, body());
    if (filled.root.is_full() || options_.carve) {
      return phrase("at this size no room is enclosed, so no seed would work (outdoors, use {})",
                    setting::kFloorFill);
    }
    const Components hollows(complement(filled), alive_);
    return seed_advice(hollows, hollows.sizes()[0].id, {});
  }

  [[nodiscard]] Phrase seed_advice(const Components& spaces, Components::Id id,
                                   const Reach& reach) const {
    const VoxelSet space = spaces.only(id);
    // The middle of the open air is in the sky, so there the user's own seed is the better guide.
    Int3 aim = voxels_.voxel_at(seed_);
    const bool is_open = spaces.reaches_faces(id);
    const VoxelBox bounds =
        bounds_of(is_open && !solid_.root.is_empty() ? solid_ : space, Side::kIn);
    const bool keeps_aim = is_open && is_in_grid(aim);
    for (int axis = 0; axis < 3 && !keeps_aim; ++axis)
      aim[axis] = (bounds.min[axis] + bounds.max[axis]) / 2;
    return phrase("use {} {}, in {} space of {}", setting::kSeed,
                  place_text(nearest_voxel(space, aim).value()),
                  is_open ? "an open" : "an enclosed", volume_text(dilated(space, reach, alive_)));
  }

  [[nodiscard]] double width(int32_t reach) const { return (2 * reach + 1) * voxels_.voxel_size; }

  [[nodiscard]] std::string body_text() const {
    return fmt::format("a body {:.3g} wide and {:.3g} high", width(body().across),
                       width(body().up));
  }

  [[nodiscard]] std::string seed_text() const { return fmt::format("{}", fmt::join(seed_, ",")); }

  [[nodiscard]] std::string place_text(const Int3& voxel) const {
    return voxels_.point_text(voxels_.centre_of(voxel));
  }

  [[nodiscard]] std::string outside_text() const {
    return fmt::format("is outside the grid, which{} spans {} to {}",
                       is_outside_filled_ ? ", as the fill left it," : "",
                       voxels_.point_text(voxels_.bounds.min),
                       voxels_.point_text(voxels_.bounds.max));
  }

  [[nodiscard]] std::string volume_text(const VoxelSet& set) const {
    const double volume = count_voxels(set) * std::pow(voxels_.voxel_size, 3);
    return volume < 100 ? fmt::format("{:.3g} m³", volume) : fmt::format("{:.0f} m³", volume);
  }

  WorldVoxels& voxels_;
  VoxelSet& solid_;
  const FillOptions& options_;
  Double3 seed_;
  const Warn& warn_;
  ProgressShare stage_;
  ProgressShare alive_ = stage_.part(0);  // for work that is rarely needed
  bool is_outside_filled_ = false;
};

}  // namespace

VoxelSet without_islands(const WorldVoxels& voxels, double least_volume,
                         const ProgressShare& progress) {
  const Components islands(voxels.solid, progress);
  std::vector<bool> is_kept;
  for (const Components::Size& size : islands.sizes()) {
    if (size.voxels * std::pow(voxels.voxel_size, 3) < least_volume * (1 - 1e-9)) break;
    is_kept.resize(std::max<size_t>(is_kept.size(), size.id + 1));
    is_kept[size.id] = true;
  }
  return islands.where([&](Components::Id id) { return id < is_kept.size() && is_kept[id]; });
}

Filled fill_and_carve(const Octree& octree, const FillOptions& options,
                      const std::optional<Double3>& seed, Progress& progress, const Warn& warn) {
  const ProgressShare stage(progress);
  if (options.has_fill() || options.least_island > 0) progress.begin(Stage::kFill);
  WorldVoxels voxels = in_scene_grid(octree, padding_for(options, octree.voxel_size));
  if (options.least_island > 0) {
    voxels.solid = without_islands(voxels, options.least_island, stage);
    if (voxels.solid.root.is_empty() && !octree.nodes.empty())
      warn({code::kNoSolidVoxels, "",
            phrase("{} {} leaves no solid voxel", setting::kMinIsland, options.least_island),
            "lower it"});
  }
  return fill_and_carve({std::move(voxels), nullptr}, options, seed, progress, warn);
}

Filled fill_and_carve(CleanVoxels clean, const FillOptions& options,
                      const std::optional<Double3>& seed, Progress& progress, const Warn& warn) {
  const bool fills = options.has_fill();
  const ProgressShare stage(progress);
  Filled filled{std::move(clean.voxels), seed, nullptr};
  WorldVoxels& voxels = filled.voxels;
  std::shared_ptr<const Floors> floors = std::move(clean.floors);
  if ((!seed || (*seed)[1] == kOnTheGround) && options.needs_seed()) {
    progress.begin(Stage::kWalk);
    const double floors_share = floors ? 0 : 0.7;
    if (!floors) {
      floors = std::make_shared<Floors>(voxels, options.walk.value_or(Walker()), options.dense,
                                        stage.part(floors_share), options.detail.get());
    }
    const std::optional<Stand> stand = seed ? floors->stand_under(*seed, 0)
                                            : clearest_stand(*floors, stage.part(1 - floors_share));
    if (stand) {
      filled.seed = seed_at(*floors, stand->foot);
    } else if (seed) {
      throw Error(code::kNoOpenSpace, "",
                  phrase("there is no floor at {} {}; {}", setting::kSeed, typed_seed(*seed),
                         seed_advice(*floors)));
    } else {
      warn({code::kStepSkipped, "",
            "the steps that need a seed were skipped: " + seed_advice(*floors)});
    }
  }
  if (fills || options.carve) floors = nullptr;
  Steps steps(voxels, options, filled.seed.value_or(Double3()), warn, progress);
  if (fills) {
    progress.begin(Stage::kFill);
    steps.fill(options.external_fill && filled.seed);
  }
  if (options.carve && filled.seed) {
    progress.begin(Stage::kCarve);
    steps.carve();
  }
  if (options.walk && filled.seed) {
    progress.begin(Stage::kWalk);
    const bool needs_floors = !floors;
    if (needs_floors)
      floors = std::make_shared<Floors>(voxels, *options.walk, options.dense, stage.part(0.6),
                                        options.detail.get());
    keep_walkable(filled, floors, warn, stage.part(needs_floors ? 0.4 : 1));
  }
  if (!filled.walked) steps.crop_finally();
  return filled;
}

}  // namespace splatkiln
