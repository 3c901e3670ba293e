#include "collision/holes.hpp"

#include <cmath>
#include <map>

namespace splatkiln {

double share_of_holes(const Floors& floors, AreaId area, double widest, const Detail& detail,
                      const ProgressShare& progress) {
  const WalkerShape& shape = floors.shape();
  const double size = floors.voxels().voxel_size;
  Stands::Reader blocks(floors.stands());
  const auto is_gap = [&](const Int3& foot) {
    return blocks.is_free(foot[0], foot[2], {INT32_MIN, foot[1] + shape.height});
  };
  const double square_side = 2 * widest;
  const auto square_at = [&](const Double3& point) {
    return std::pair(std::floor(point[0] / square_side), std::floor(point[2] / square_side));
  };
  std::map<std::pair<double, double>, double> hole_columns;
  floors.stands().for_each_in(area, progress, [&](const Stand& stand) {
    for (const ColumnOffset& way : kFourWays) {
      Int3 foot = beside(stand.foot, way);
      int32_t width = 0;
      for (; width * size <= widest && is_gap(foot); ++width) foot = beside(foot, way);
      // A hole's column is met from all four sides.
      if (width > 0 && blocks.near(foot))
        hole_columns[square_at(floors.position_of(stand.foot))] += width / 4.0;
    }
  });
  double columns = 0;
  for (const DetailPoint& point : detail)
    columns += point.share * hole_columns[square_at(point.position)];
  return columns * size * size / (square_side * square_side);
}

}  // namespace splatkiln
