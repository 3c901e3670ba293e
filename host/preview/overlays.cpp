#include "preview/overlays.hpp"

#include <cmath>

namespace splatkiln::preview {
namespace {

constexpr int kFar = 1 << 20;

// Looks up voxels and floors by world position. Each thread needs its own.
class Probe {
 public:
  explicit Probe(const Floors& floors)
      : floors_(floors), solids_(floors.solids()), stands_(floors.stands()) {}

  // The voxel on a floor at this point, also far beyond the grid.
  [[nodiscard]] Int3 foot_at(Double3 point) const {
    point[1] += floors_.voxels().voxel_size / 2;
    return voxel_at(point);
  }

  bool is_solid(const Double3& point) { return is_solid(voxel_at(point), 0, 1); }
  bool is_solid(const Int3& foot, int32_t from, int32_t to) {
    return !solids_.is_free(foot[0], foot[2], {foot[1] + from, foot[1] + to});
  }
  bool has_floor(const Int3& foot) {
    return is_solid(foot, -floors_.shape().step - 1, floors_.shape().step);
  }
  [[nodiscard]] bool is_in_grid(const Double3& point) const {
    return contains(floors_.voxels().bounds, {point, point});
  }
  bool can_stand(const Int3& foot) { return stands_.near(foot).has_value(); }

  // The height of the area's floor in this point's column; of several, the one nearest the point.
  std::optional<double> nearest_floor(const Double3& point, AreaId area) {
    const Int3 voxel = voxel_at(point);
    std::optional<double> nearest;
    const Stands::Column column = stands_.column_at(voxel[0], voxel[2]);
    for (size_t run = 0; run < column.runs.size(); ++run) {
      if (area == kNoArea || column.areas[run] != area) continue;
      const double height = floors_.position_of(column.stand_on(run).foot)[1];
      if (!nearest || std::abs(height - point[1]) < std::abs(*nearest - point[1])) nearest = height;
    }
    return nearest;
  }

 private:
  [[nodiscard]] Int3 voxel_at(const Double3& point) const {
    const WorldVoxels& voxels = floors_.voxels();
    Int3 voxel = voxels.solid.grid.min;
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] += static_cast<int32_t>(clamped(
          std::floor((point[axis] - voxels.bounds.min[axis]) / voxels.voxel_size), -1e8, 1e8));
    }
    return voxel;
  }

  const Floors& floors_;
  SetReader solids_;
  Stands::Reader stands_;
};

// Why the walker doesn't get to a column whose floor would be at `foot`.
std::optional<Paint> hindrance(Probe& captured, const WalkerShape& shape, const Int3& foot,
                               bool is_near) {
  const int32_t hip = shape.step + (shape.height - shape.step) * 3 / 5;
  const bool is_low = captured.is_solid(foot, shape.step, hip);
  const bool is_high = captured.is_solid(foot, hip, shape.height);
  if (is_low || is_high) return !is_high ? kLowObstacle : is_low ? kWall : kHighObstacle;
  if (captured.can_stand(foot)) return kCutOff;
  if (captured.has_floor(foot)) return kTight;
  if (is_near) return kNoFloor;
  return std::nullopt;
}

}  // namespace

Levels::Levels(const View& plan, const Collision* collision, double usual)
    : width_(plan.width()), levels_(size_t{1} * plan.width() * plan.height(), {usual, kFar}) {
  if (collision == nullptr) return;
  const int height = plan.height();
  parallel_for(height, [&](size_t row) {
    const auto y = static_cast<int>(row);
    Probe probe(collision->floors);
    Probe captured(collision->captured);
    for (int x = 0; x < width_; ++x) {
      const Double3 point = plan.point_at(x, y, usual);
      const std::optional<double> floor = probe.nearest_floor(point, collision->check.area);
      const bool is_other_storey = floor &&
                                   std::abs(*floor - usual) > collision->floors.walker().height &&
                                   captured.has_floor(captured.foot_at(point));
      if (floor && !is_other_storey) levels_[index(x, y)] = {*floor, 0};
    }
  });
  // Two sweeps give distances along the axes. Each step of height counts as distance too, or an
  // upper storey would lend its level to the walls of the one below.
  const double penalty = plan.scale;
  const auto offer = [&](Level& own, const Level& next) {
    const auto cost = [&](const Level& level) {
      return level.distance + penalty * std::abs(level.height - usual) / 2;
    };
    if (own.distance > 0 && cost(next) + 1 < cost(own)) own = {next.height, next.distance + 1};
  };
  for (const int way : {1, -1}) {
    for (int y = way > 0 ? 0 : height - 1; y >= 0 && y < height; y += way) {
      for (int x = way > 0 ? 0 : width_ - 1; x >= 0 && x < width_; x += way) {
        if (x - way >= 0 && x - way < width_)
          offer(levels_[index(x, y)], levels_[index(x - way, y)]);
        if (y - way >= 0 && y - way < height)
          offer(levels_[index(x, y)], levels_[index(x, y - way)]);
      }
    }
  }
}

void draw_plan_overlay(Canvas& canvas, const View& plan, const Collision& collision,
                       const Levels& levels) {
  const double near = 1.1 * collision.floors.walker().radius * plan.scale;
  parallel_for(plan.height(), [&](size_t row) {
    const auto y = static_cast<int>(row);
    Probe captured(collision.captured);
    for (int x = 0; x < plan.width(); ++x) {
      const Int3 foot = captured.foot_at(plan.point_at(x, y, levels.height_at(x, y)));
      const int distance = levels.distance_at(x, y);
      const std::optional<Paint> paint =
          distance == 0 ? kReachable
                        : hindrance(captured, collision.captured.shape(), foot, distance <= near);
      // Fades the splats, so that the overlay's colours stand out.
      canvas.blend(plan.left + x, plan.top + y, {0xffffff, 0.3});
      if (paint) canvas.blend(plan.left + x, plan.top + y, *paint);
      if (distance == 1) canvas.blend(plan.left + x, plan.top + y, {0x006b4d, 0.9});
    }
  });
}

void draw_section_overlay(Canvas& canvas, const View& section, const Collision& collision,
                          double cut) {
  constexpr double kFloorPixels = 5;
  parallel_for(section.height(), [&](size_t row) {
    const auto y = static_cast<int>(row);
    Probe captured(collision.captured);
    Probe written(collision.floors);
    for (int x = 0; x < section.width(); ++x) {
      const Double3 point = section.point_at(x, y, cut);
      const std::optional<double> floor = written.nearest_floor(point, collision.check.area);
      if (floor && point[1] >= *floor && (point[1] - *floor) * section.scale < kFloorPixels) {
        canvas.blend(section.left + x, section.top + y, {kReachable.rgb});
      } else if (captured.is_solid(point)) {
        canvas.blend(section.left + x, section.top + y, kWall);
      } else if (&collision.captured != &collision.floors &&
                 (written.is_solid(point) || !written.is_in_grid(point))) {
        canvas.blend(section.left + x, section.top + y,
                     {kClosed.rgb, (x + y) % 8 == 0 ? 0.9 : kClosed.opacity});
      }
    }
  });
}

}  // namespace splatkiln::preview
