#include "collision/sight.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/vectors.hpp"

namespace splatkiln {
namespace {

constexpr double kMostLookouts = 2048;
// A point is tried from so many of the nearest lookouts.
constexpr size_t kLooksPerPoint = 6;
// In walker's heights, along the ground.
constexpr double kRangeOfSight = 10;

// How far a splat may lie inside the solid that it makes.
double depth_of(const DetailPoint& point, const Floors& floors) {
  const double height = floors.walker().height;
  return height / 6 + 2 * floors.voxels().voxel_size + std::min(2 * point.sigma, height / 2);
}

// The last `depth` of the way may be solid.
bool is_in_sight(const Floors& floors, SetReader& solids, const Double3& eye, const Double3& point,
                 double depth) {
  const WorldVoxels& voxels = floors.voxels();
  const Double3 way = point - eye;
  const double distance = length(way);
  const auto steps = static_cast<int64_t>((distance - depth) / voxels.voxel_size);
  // From the far end, where most lines are blocked.
  for (int64_t step = steps; step > 0; --step) {
    const double along = static_cast<double>(step) * voxels.voxel_size / distance;
    const Int3 voxel = voxels.voxel_at(eye + along * way);
    if (!solids.is_free(voxel[0], voxel[2], {voxel[1], voxel[1] + 1})) return false;
  }
  return true;
}

}  // namespace

std::vector<std::vector<Int3>> lookouts_on(const Floors& floors, std::span<const AreaId> areas) {
  std::vector<AreaId> place_of_area(floors.areas().size(), kNoArea);
  std::vector<int32_t> spacings;
  for (const AreaId area : areas) {
    place_of_area[area] = static_cast<AreaId>(spacings.size());
    const double widest =
        std::sqrt(static_cast<double>(floors.areas()[area].stands) / kMostLookouts);
    spacings.push_back(std::max({1, floors.shape().height / 4, static_cast<int32_t>(widest)}));
  }
  std::vector<std::vector<Int3>> lookouts(areas.size());
  floors.stands().for_each_around(floors.voxels().solid.grid, {}, [&](const Stand& stand) {
    const AreaId place = place_of_area[stand.area];
    const Int3& foot = stand.foot;
    if (place != kNoArea && foot[0] % spacings[place] == 0 && foot[2] % spacings[place] == 0)
      lookouts[place].push_back(foot);
  });
  return lookouts;
}

AreaId area_on(const DetailPoint& point, const Floors& floors, Stands::Reader& stands) {
  const Int3 voxel = floors.voxels().voxel_at(point.position);
  const Stands::Column column = stands.column_at(voxel[0], voxel[2]);
  for (size_t run = 0; run < column.runs.size(); ++run) {
    const double above = (column.runs[run].top - voxel[1]) * floors.voxels().voxel_size;
    if (above >= 0) return above <= depth_of(point, floors) ? column.areas[run] : kNoArea;
  }
  return kNoArea;
}

Double3 eye_on(const Floors& floors, const Int3& foot) {
  Double3 eye = floors.position_of(foot);
  eye[1] += eye_height_of(floors.walker());
  return eye;
}

std::vector<Sight> sights_from(const Floors& floors, std::span<const Int3> lookouts,
                               const Detail& detail, const ProgressShare& progress) {
  const double height = floors.walker().height;
  const double range = kRangeOfSight * height;
  std::vector<Double3> eyes(lookouts.size());
  std::ranges::transform(lookouts, eyes.begin(), std::bind_front(eye_on, std::cref(floors)));
  Box<double> in_range;
  for (const Double3& eye : eyes) {
    in_range = Enclose()(in_range, {{eye[0] - range, -DBL_MAX, eye[2] - range},
                                    {eye[0] + range, DBL_MAX, eye[2] + range}});
  }
  std::vector<Sight> sights(detail.size(), Sight::kHidden);
  parallel_pieces(detail.size(), 256, [&](size_t begin, size_t end) {
    SetReader solids = floors.solids();
    std::vector<std::pair<double, size_t>> near;  // squared distance and eye
    for (size_t i = begin; i < end; ++i) {
      const Double3& point = detail[i].position;
      if (!contains(in_range, {point, point})) continue;
      near.clear();
      for (size_t eye = 0; eye < eyes.size(); ++eye) {
        const double x = point[0] - eyes[eye][0];
        const double y = point[1] - eyes[eye][1];
        const double z = point[2] - eyes[eye][2];
        if (x * x + z * z <= range * range) near.emplace_back(x * x + y * y + z * z, eye);
      }
      const auto tried = std::span(near).first(std::min(near.size(), kLooksPerPoint));
      std::partial_sort(near.begin(), near.begin() + std::ssize(tried), near.end());
      const double depth = depth_of(detail[i], floors);
      for (const auto& [squared, eye] : tried) {
        if (point[1] < eyes[eye][1] - eye_height_of(floors.walker()) - depth - height / 4) {
          sights[i] = Sight::kBelow;
        } else if (is_in_sight(floors, solids, eyes[eye], point, depth)) {
          sights[i] = Sight::kSeen;
          break;
        }
      }
    }
    progress.advance(end - begin, detail.size());
  });
  return sights;
}

}  // namespace splatkiln
