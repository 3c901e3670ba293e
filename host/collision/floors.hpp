// The floors of a scene, judged by whether a visitor belongs on them.
#pragma once

#include <optional>

#include "collision/detail.hpp"
#include "collision/set_reader.hpp"
#include "collision/stands.hpp"
#include "collision/world_voxels.hpp"

namespace splatkiln {

// As the y of a seed, it means the best floor at the seed's x and z.
inline constexpr double kOnTheGround = std::numeric_limits<double>::infinity();

// Above the floor. The viewer's eye is at 1.5.
inline double eye_height_of(const Walker& walker) {
  return 1.5 * std::min(1.0, walker.height / Walker().height);
}

class Floors {
 public:
  // Only floor inside `dense` makes an area the best. With `detail`, the areas are judged by how
  // much of it they show. Throws LimitError if the walker is too many voxels wide, or the memory
  // too small.
  Floors(const WorldVoxels& voxels, const Walker& walker,
         const std::optional<Box<double>>& dense = std::nullopt, const ProgressShare& progress = {},
         const Detail* detail = nullptr);

  [[nodiscard]] const WorldVoxels& voxels() const { return voxels_; }
  [[nodiscard]] const Walker& walker() const { return walker_; }
  [[nodiscard]] const WalkerShape& shape() const { return stands_.shape(); }
  [[nodiscard]] SetReader solids() const { return SetReader(voxels_.solid); }
  [[nodiscard]] const Stands& stands() const { return stands_; }
  [[nodiscard]] const std::vector<Area>& areas() const { return stands_.areas(); }
  // They take much less memory than the voxels.
  Stands take_stands() && { return std::move(stands_); }

  // On the floor, in the world.
  [[nodiscard]] Double3 position_of(const Int3& foot) const;
  [[nodiscard]] double size_of(AreaId area) const;

  // The one that shows the most detail, where a roof counts for little. Without detail it is the
  // largest, and floor under a ceiling counts more, since a room's capture also holds the ground
  // outside its windows. There must be an area.
  [[nodiscard]] AreaId best_area() const;
  // The share of the detail that is seen from indoor floors, but not from the best area.
  [[nodiscard]] double detail_in_other_rooms() const { return detail_in_other_rooms_; }
  [[nodiscard]] double detail_on_roofs() const;
  // The stand that a walker dropped at `point` takes, at most `reach` to the side. The point's y
  // may be kOnTheGround.
  [[nodiscard]] std::optional<Stand> stand_under(const Double3& point, double reach) const;

 private:
  void judge_areas(const std::optional<Box<double>>& dense, const ProgressShare& progress);
  void weigh_areas(const Detail& detail, const ProgressShare& progress);
  // Calls `visit(stand, distance)` for those that are at most so far to the side of the point.
  template <class Visit>
  void for_each_stand_beside(const Double3& point, double reach, const Visit& visit) const;
  [[nodiscard]] std::optional<Stand> stand_on_ground(const Double3& point, double reach) const;

  WorldVoxels voxels_;
  Walker walker_;
  Stands stands_;
  double detail_in_other_rooms_ = 0;
};

}  // namespace splatkiln
