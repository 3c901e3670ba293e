// Where a walker can stand, and which of those places lead to each other on foot.
#pragma once

#include <optional>

#include "collision/columns.hpp"
#include "collision/detail.hpp"
#include "collision/set_reader.hpp"
#include "collision/walker.hpp"
#include "collision/world_voxels.hpp"

namespace splatkiln {

// As the y of a seed, it means the best floor at the seed's x and z.
inline constexpr double kOnTheGround = std::numeric_limits<double>::infinity();

// Above the floor. The viewer's eye is at 1.5.
inline double eye_height_of(const Walker& walker) {
  return 1.5 * std::min(1.0, walker.height / Walker().height);
}

// The walker is an upright cylinder, centred on a column of the grid, that rests on the highest
// solid under it. It moves to the four next columns, by a step up or down at most, but not onto
// a slope that is too steep for the viewer's walker.
class Floors {
 public:
  using Id = uint32_t;
  static constexpr Id kNone = UINT32_MAX;

  struct Offset {
    int32_t x;
    int32_t z;
  };
  static constexpr std::array<Offset, 4> kWays{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};

  // The walker, in voxels.
  struct Shape {
    int32_t height;
    int32_t step;
    int32_t radius;
    std::vector<Offset> disc;  // the columns that it touches
  };

  struct Stand {
    Int3 foot;  // the voxel at the centre of the walker's base
    Id area;
  };

  struct Area {
    uint64_t stands = 0;
    uint64_t sheltered = 0;  // stands under a ceiling
    // How much speaks for it. With detail, that is what it shows and the best area doesn't.
    uint64_t appeal = 0;
    VoxelBox feet;
    // The top of a building, a fill or a floater. One can stand there, but nobody means to.
    bool is_roof = false;
    // Shares of the detail, as in collision/sight.hpp. They are measured only for the large areas.
    float seen = 0;
    float below = 0;

    [[nodiscard]] bool is_indoors() const { return 2 * sheltered >= stands; }
  };

  // Only floor inside `dense` makes an area the best. With `detail`, the areas are judged by how
  // much of it they show. Throws LimitError if the walker is too many voxels wide, or the memory
  // too small.
  Floors(const WorldVoxels& voxels, const Walker& walker,
         const std::optional<Box<double>>& dense = std::nullopt, const ProgressShare& progress = {},
         const Detail* detail = nullptr);

  [[nodiscard]] const WorldVoxels& voxels() const { return voxels_; }
  [[nodiscard]] const Walker& walker() const { return walker_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] SetReader solids() const { return SetReader(voxels_.solid); }
  // The solids, widened by the walker: where its axis cannot be. Stands lie on these runs.
  [[nodiscard]] Columns::Reader blocks() const { return Columns::Reader(blocks_); }
  [[nodiscard]] std::span<const Stand> stands() const { return stands_.span(); }
  [[nodiscard]] const std::vector<Area>& areas() const { return areas_; }

  [[nodiscard]] Id stand_on(const Run& run) const { return stand_of_run_[blocks_.index_of(run)]; }
  // In this voxel's column, within a step of it.
  Id stand_near(Columns::Reader& blocks, const Int3& foot) const;

  // On the floor, in the world.
  [[nodiscard]] Double3 position_of(const Int3& foot) const;
  [[nodiscard]] double size_of(Id area) const;

  // The one that shows the most detail, where a roof counts for little. Without detail it is the
  // largest, and floor under a ceiling counts more, since a room's capture also holds the ground
  // outside its windows. There must be an area.
  [[nodiscard]] Id best_area() const;
  // The share of the detail that is seen from indoor floors, but not from the best area.
  [[nodiscard]] double detail_in_other_rooms() const { return detail_in_other_rooms_; }
  // The stand farthest from that area's edges, steps and furniture.
  [[nodiscard]] Id clearest_stand(const ProgressShare& progress = {}) const;
  // The stand that a walker dropped at `point` takes, at most `reach` to the side. The point's y
  // may be kOnTheGround.
  [[nodiscard]] Id stand_under(const Double3& point, double reach) const;

 private:
  void find_stands(const ProgressShare& progress);
  [[nodiscard]] bool is_too_steep(Columns::Reader& blocks, const Int3& foot) const;
  void join_areas(const ProgressShare& progress);
  void judge_areas(const std::optional<Box<double>>& dense, const ProgressShare& progress);
  void weigh_areas(const Detail& detail, const ProgressShare& progress);
  [[nodiscard]] Id stand_on_ground(const Double3& point, double reach) const;

  WorldVoxels voxels_;
  Walker walker_;
  Shape shape_;
  Columns blocks_;
  HostArray<Id> stand_of_run_;
  HostArray<Stand> stands_;
  std::vector<Area> areas_;
  double detail_in_other_rooms_ = 0;
};

inline Int3 beside(const Int3& voxel, const Floors::Offset& by) {
  return {voxel[0] + by.x, voxel[1], voxel[2] + by.z};
}

}  // namespace splatkiln
