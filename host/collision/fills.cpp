#include "collision/fills.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "collision/components.hpp"
#include "collision/set_search.hpp"
#include "collision/spread.hpp"

namespace splatkiln {
namespace {

// A carve that opens less than this many bodies' worth, or a space this many times smaller than
// another enclosed one, has found a pocket.
constexpr double kPocketFactor = 10;

Double3 padding_for(const FillOptions& options, double voxel_size) {
  const auto pad = [&](const std::optional<double>& size) {
    return size ? (std::ceil(*size / voxel_size) + 1) * voxel_size : 0;
  };
  const double across = std::max(pad(options.external_fill), pad(options.floor_fill));
  return {across, pad(options.external_fill), across};
}

class Steps {
 public:
  Steps(WorldVoxels& voxels, const FillOptions& options, const Double3& seed, const Warn& warn)
      : voxels_(voxels), solid_(voxels.solid), options_(options), seed_(seed), warn_(warn) {}

  void fill_outside(double size) {
    const Reach reach{in_voxels(size), in_voxels(size)};
    VoxelSet outside = outside_for(reach);
    const Int3 seed = voxels_.voxel_at(seed_);
    const bool is_reached = has(outside, seed);
    VoxelSet filled = united(solid_, dilated(std::move(outside), reach));
    if (is_reached || !is_in_grid(seed)) {
      return warn_(fmt::format("--voxel-external-fill was skipped: the seed {} {}; {}", seed_text(),
                               is_reached ? "is reached from the outside" : outside_text(),
                               enclosed_advice(filled)));
    }
    require_space(filled, "--voxel-external-fill",
                  fmt::format("nothing is enclosed against a cube {:.3g} wide; raise its size, or "
                              "use --voxel-floor-fill for an outdoor scene",
                              width(reach.across)));
    if (has(filled, seed) && !has(solid_, seed)) {
      warn_(fmt::format(
          "--voxel-external-fill filled the seed's place {}, which a cube {:.3g} wide reaches from "
          "the outside; if the seed is in a room, raise the size to close its opening; else {}",
          seed_text(), width(reach.across), enclosed_advice(filled)));
    }
    solid_ = std::move(filled);
    voxels_.crop(open_part());
  }

  void fill_floor(double size) {
    const Reach reach{in_voxels(size), 0};
    solid_ = united(solid_, dilated(complement(with_all_above(dilated(solid_, reach))), reach));
    require_space(solid_, "--voxel-floor-fill",
                  "no floor has space above it; check that the scene stands upright, with y up");
  }

  void carve() {
    const Components spaces(room_for_body(solid_));
    const std::optional<Int3> start = start_of_carve(spaces);
    if (!start) return;
    const Components::Id own = spaces.holding(*start);
    const VoxelSet reached = spaces.only(own);
    const VoxelSet open = dilated(reached, body());
    if (spaces.reaches_faces(own)) warn_of_leak(reached, open);
    warn_if_pocket(spaces, reached, open, *start);
    solid_ = complement(open);
    voxels_.crop(open_part());
  }

  void crop_finally() {
    const VoxelBox kept =
        options_.external_fill || options_.floor_fill ? open_part() : bounds_of(solid_, Side::kIn);
    if (!kept.empty() && !contains(whole_blocks(kept), solid_.grid)) voxels_.crop(kept);
  }

 private:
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

  // Where the centre of a box can get to from the grid's faces.
  [[nodiscard]] VoxelSet outside_for(const Reach& reach) const {
    const Components spaces(complement(dilated(solid_, reach)));
    return spaces.where([&](Components::Id id) { return spaces.reaches_faces(id); });
  }

  [[nodiscard]] VoxelSet room_for_body(const VoxelSet& solid) const {
    return complement(dilated(solid, body()));
  }

  // With a block of margin, since runtimes may take the outside as empty.
  [[nodiscard]] VoxelBox open_part() const {
    return grown(bounds_of(solid_, Side::kOut), static_cast<int32_t>(kBlockSide));
  }

  static void require_space(const VoxelSet& solid, std::string_view step, std::string_view why) {
    if (solid.root.is_full())
      throw NoSpaceError(fmt::format("{} leaves no empty voxel: {}", step, why));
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
      warn_(fmt::format("--voxel-carve was skipped: the seed {} {}; {}", seed_text(), cause,
                        carve_advice(spaces)));
    } else if (*start != seed) {
      warn_(fmt::format(
          "--voxel-carve moved the seed from {0}, where {1} around it doesn't fit, to {2}; unless "
          "that is behind a wall, pass --seed-pos {2}",
          seed_text(), body_text(), place_text(*start)));
    }
    return start;
  }

  void warn_of_leak(const VoxelSet& reached, const VoxelSet& open) const {
    std::vector<std::string> faces;
    const VoxelBox bounds = bounds_of(reached, Side::kIn);
    std::optional<Int3> nearest;
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2;
      VoxelBox layer = solid_.grid;
      layer.min[axis] = layer.max[axis] = face % 2 == 0 ? layer.min[axis] : layer.max[axis];
      if (overlap(bounds, layer).empty()) continue;
      faces.push_back({"-+"[face % 2], "xyz"[axis]});
      if (!nearest) nearest = nearest_voxel(cropped(reached, layer), voxels_.voxel_at(seed_));
    }
    warn_(fmt::format(
        "--voxel-carve reaches the grid's faces ({}), as at {}, and leaves {} open; that is "
        "expected outdoors; for a room that leaks, {} or raise the carve's radius",
        fmt::join(faces, " "), place_text(nearest.value()), volume_text(open),
        options_.external_fill ? "raise the size of --voxel-external-fill,"
                               : "add --voxel-external-fill,"));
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
    warn_(fmt::format("--voxel-carve leaves only a pocket of {} around {}; {}", volume_text(open),
                      place_text(start),
                      sizes[0].id == spaces.holding(start)
                          ? "no space is larger, so check the scene's scale, or carve with a "
                            "smaller height and radius"
                          : carve_advice(spaces)));
  }

  // The largest enclosed space, unless that is a pocket; then the largest of all.
  [[nodiscard]] std::string carve_advice(const Components& spaces) const {
    const std::vector<Components::Size> sizes = spaces.sizes();
    if (sizes.empty()) {
      return "the body fits nowhere, so check the scene's scale, or carve with a smaller height "
             "and radius";
    }
    auto best = std::find_if(sizes.begin(), sizes.end(), [&](const Components::Size& size) {
      return !spaces.reaches_faces(size.id);
    });
    if (best == sizes.end() || is_pocket(dilated(spaces.only(best->id), body())))
      best = sizes.begin();
    return seed_advice(spaces, best->id, body());
  }

  [[nodiscard]] std::string enclosed_advice(const VoxelSet& filled) const {
    const Components rooms(room_for_body(filled));
    if (!rooms.whole().root.is_empty()) return seed_advice(rooms, rooms.sizes()[0].id, body());
    if (filled.root.is_full() || options_.carve) {
      return "no seed would work, since no room is enclosed: raise the fill's size, or use "
             "--voxel-floor-fill for an outdoor scene";
    }
    const Components hollows(complement(filled));
    return seed_advice(hollows, hollows.sizes()[0].id, {});
  }

  [[nodiscard]] std::string seed_advice(const Components& spaces, Components::Id id,
                                        const Reach& reach) const {
    const VoxelSet space = spaces.only(id);
    // The middle of the open air is in the sky, so there the user's own seed is the better guide.
    Int3 aim = voxels_.voxel_at(seed_);
    const VoxelBox bounds = bounds_of(space, Side::kIn);
    for (int axis = 0; axis < 3 && !spaces.reaches_faces(id); ++axis)
      aim[axis] = (bounds.min[axis] + bounds.max[axis]) / 2;
    return fmt::format(
        "use --seed-pos {}, in {} space of {}", place_text(nearest_voxel(space, aim).value()),
        spaces.reaches_faces(id) ? "an open" : "an enclosed", volume_text(dilated(space, reach)));
  }

  [[nodiscard]] double width(int32_t reach) const { return (2 * reach + 1) * voxels_.voxel_size; }

  [[nodiscard]] std::string body_text() const {
    return fmt::format("a body {:.3g} wide and {:.3g} high", width(body().across),
                       width(body().up));
  }

  [[nodiscard]] std::string seed_text() const { return fmt::format("{}", fmt::join(seed_, ",")); }

  // With enough digits to name the same voxel when it is typed again.
  [[nodiscard]] std::string point_text(const Double3& point) const {
    const int digits =
        std::max(0, static_cast<int>(std::ceil(-std::log10(voxels_.voxel_size / 4))));
    return fmt::format("{0:.{3}f},{1:.{3}f},{2:.{3}f}", point[0], point[1], point[2], digits);
  }

  [[nodiscard]] std::string place_text(const Int3& voxel) const {
    return point_text(voxels_.centre_of(voxel));
  }

  [[nodiscard]] std::string outside_text() const {
    return fmt::format("is outside the grid, which spans {} to {}", point_text(voxels_.bounds.min),
                       point_text(voxels_.bounds.max));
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
};

}  // namespace

WorldVoxels fill_and_carve(const Octree& octree, const FillOptions& options, const Double3& seed,
                           Progress& progress, const Warn& warn) {
  if (options.external_fill || options.floor_fill) progress.begin(Stage::kFill);
  WorldVoxels voxels = in_scene_grid(octree, padding_for(options, octree.voxel_size));
  Steps steps(voxels, options, seed, warn);
  if (options.external_fill) steps.fill_outside(*options.external_fill);
  if (options.floor_fill) steps.fill_floor(*options.floor_fill);
  if (options.carve) {
    progress.begin(Stage::kCarve);
    steps.carve();
  }
  steps.crop_finally();
  return voxels;
}

}  // namespace splatkiln
