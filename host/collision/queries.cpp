#include "collision/queries.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace splatkiln {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A cube that holds a solid voxel. The tree goes on inside a block, down to single voxels.
class Cell {
 public:
  static std::optional<Cell> root(const Octree& octree) {
    if (octree.nodes.empty()) return std::nullopt;
    return Cell({}, static_cast<int32_t>(kBlockSide) << octree.depth, octree.nodes[0]);
  }

  [[nodiscard]] bool is_solid() const { return bits_ == kSolidNode || side_ == 1; }
  [[nodiscard]] double middle(int axis) const { return corner_[axis] + 0.5 * side_; }
  [[nodiscard]] Box<double> box() const {
    Box<double> box;
    for (int axis = 0; axis < 3; ++axis) {
      box.min[axis] = corner_[axis];
      box.max[axis] = corner_[axis] + side_;
    }
    return box;
  }

  [[nodiscard]] std::optional<Cell> child(const Octree& octree, uint32_t octant) const {
    const int32_t half = side_ / 2;
    Int3 corner = corner_;
    int shift = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int32_t step = static_cast<int32_t>(octant_half(octant, axis)) * half;
      corner[axis] += step;
      if (side_ <= kBlock) shift += step << 2 * axis;
    }
    if (side_ > kBlock) {
      const std::optional<uint32_t> word = octree.child(bits_, octant);
      return word ? std::optional(Cell(corner, half, *word)) : std::nullopt;
    }
    constexpr uint64_t kFirstOctant = 0x330033;
    const uint64_t mask =
        side_ == kBlock ? octree.mask(bits_) >> shift & kFirstOctant : bits_ >> shift & 1;
    return mask != 0 ? std::optional(Cell(corner, half, static_cast<uint32_t>(mask)))
                     : std::nullopt;
  }

 private:
  static constexpr auto kBlock = static_cast<int32_t>(kBlockSide);

  Cell(const Int3& corner, int32_t side, uint32_t bits)
      : corner_(corner), side_(side), bits_(bits) {}

  Int3 corner_;
  int32_t side_;
  uint32_t bits_;  // a node's word; inside a block, its mask moved down to the cell's corner
};

// Lengths here are in voxels.
struct Crossing {
  double distance;
  int axis;  // -1 at the ray's origin
};

struct RayWalk {
  const Octree& octree;
  Double3 origin;
  Double3 direction;

  [[nodiscard]] double distance_to(double plane, int axis) const {
    return (plane - origin[axis]) / direction[axis];
  }

  // Planes that are met at once are crossed one by one, so each cell shares a face with the last.
  [[nodiscard]] std::optional<Crossing> first_hit(const Cell& cell, Crossing enter,
                                                  double leave) const {
    if (cell.is_solid()) return enter;
    uint32_t octant = 0;
    Double3 middles{kInfinity, kInfinity, kInfinity};
    for (int axis = 0; axis < 3; ++axis) {
      bool is_upper = origin[axis] >= cell.middle(axis);
      if (is_upper ? direction[axis] < 0 : direction[axis] > 0) {
        const double middle = distance_to(cell.middle(axis), axis);
        if (middle < enter.distance) is_upper = !is_upper;
        if (middle >= enter.distance) middles[axis] = middle;
      }
      octant |= static_cast<uint32_t>(is_upper) << axis;
    }
    for (;;) {
      const auto axis =
          static_cast<int>(std::min_element(middles.begin(), middles.end()) - middles.begin());
      if (const std::optional<Cell> child = cell.child(octree, octant)) {
        if (const auto hit = first_hit(*child, enter, std::min(leave, middles[axis]))) return hit;
      }
      if (middles[axis] > leave || middles[axis] == kInfinity) return std::nullopt;
      enter = {std::exchange(middles[axis], kInfinity), axis};
      octant ^= 1U << axis;
    }
  }
};

struct NearestSolid {
  const Octree& octree;
  Box<double> segment;
  double squared_distance;
  std::optional<Box<double>> solid = std::nullopt;

  // From the box to the segment.
  [[nodiscard]] Double3 gap_from(const Box<double>& box) const {
    Double3 gap{};
    for (int axis = 0; axis < 3; ++axis) {
      gap[axis] = std::max(0.0, segment.min[axis] - box.max[axis]) +
                  std::min(0.0, segment.max[axis] - box.min[axis]);
    }
    return gap;
  }

  [[nodiscard]] double squared_distance_to(const Box<double>& box) const {
    const Double3 gap = gap_from(box);
    return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
  }

  void offer(const Box<double>& box) {
    if (squared_distance_to(box) >= squared_distance) return;
    squared_distance = squared_distance_to(box);
    solid = box;
  }

  void visit(const Cell& cell) {
    if (squared_distance_to(cell.box()) >= squared_distance) return;
    if (cell.is_solid()) return offer(cell.box());
    uint32_t nearest = 0;
    for (int axis = 0; axis < 3; ++axis)
      nearest |= static_cast<uint32_t>(segment.min[axis] >= cell.middle(axis)) << axis;
    for (const uint32_t away : {0, 1, 2, 4, 3, 5, 6, 7}) {
      if (const std::optional<Cell> child = cell.child(octree, nearest ^ away)) visit(*child);
    }
  }
};

}  // namespace

Collider::Collider(const Octree& octree, Outside outside)
    : octree_(octree), outside_(outside), sides_(octree.voxels_a_side()) {}

Double3 Collider::in_voxels(const Double3& point) const {
  Double3 voxel{};
  for (int axis = 0; axis < 3; ++axis)
    voxel[axis] = (point[axis] - octree_.grid_bounds.min[axis]) / octree_.voxel_size;
  return voxel;
}

bool Collider::is_in_grid(const Double3& voxel) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (!(voxel[axis] >= 0 && voxel[axis] < sides_[axis])) return false;
  }
  return true;
}

bool Collider::is_solid(const Double3& point) const {
  const Double3 voxel = in_voxels(point);
  if (!is_in_grid(voxel)) return outside_ == Outside::kSolid;
  std::optional<Cell> cell = Cell::root(octree_);
  while (cell && !cell->is_solid()) {
    uint32_t octant = 0;
    for (int axis = 0; axis < 3; ++axis)
      octant |= static_cast<uint32_t>(voxel[axis] >= cell->middle(axis)) << axis;
    cell = cell->child(octree_, octant);
  }
  return cell.has_value();
}

std::optional<RayHit> Collider::cast(const Double3& origin, const Double3& direction,
                                     double farthest) const {
  RayWalk walk{octree_, in_voxels(origin), direction};
  if (outside_ == Outside::kSolid && !is_in_grid(walk.origin)) return RayHit{0, origin, {}};
  const double length = std::hypot(direction[0], direction[1], direction[2]);
  Crossing enter{0, -1};
  Crossing leave{kInfinity, -1};
  for (int axis = 0; axis < 3; ++axis) {
    const double heading = walk.direction[axis] /= length;
    const bool is_below = walk.origin[axis] < 0;
    const bool is_above = walk.origin[axis] >= sides_[axis];
    if ((is_below && heading <= 0) || (is_above && heading >= 0)) return std::nullopt;
    if (heading == 0) continue;
    const double near = walk.distance_to(heading > 0 ? 0 : sides_[axis], axis);
    const double far = walk.distance_to(heading > 0 ? sides_[axis] : 0, axis);
    if ((is_below || is_above) && near >= enter.distance) enter = {near, axis};
    if (far < leave.distance) leave = {far, axis};
  }
  const double last = std::min(leave.distance, farthest / octree_.voxel_size);
  const std::optional<Cell> root = Cell::root(octree_);
  std::optional<Crossing> hit;
  if (root && enter.distance <= last && std::isfinite(enter.distance))
    hit = walk.first_hit(*root, enter, last);
  if (!hit && outside_ == Outside::kSolid && leave.distance <= last) hit = leave;
  if (!hit) return std::nullopt;

  RayHit found{std::abs(hit->distance) * octree_.voxel_size, origin, {}};
  for (int axis = 0; axis < 3; ++axis) found.point[axis] += found.distance * walk.direction[axis];
  if (hit->axis >= 0) found.normal[hit->axis] = walk.direction[hit->axis] > 0 ? -1 : 1;
  return found;
}

std::optional<Contact> Collider::deepest_contact(const Capsule& capsule) const {
  const double size = octree_.voxel_size;
  const Double3 centre = in_voxels(capsule.centre);
  NearestSolid search{octree_,
                      {centre, centre},
                      std::max(capsule.radius / size * (capsule.radius / size),
                               std::numeric_limits<double>::min())};
  search.segment.min[1] -= capsule.half_height / size;
  search.segment.max[1] += capsule.half_height / size;
  for (int face = 0; face < 6 && outside_ == Outside::kSolid; ++face) {
    Box<double> beyond{{-kInfinity, -kInfinity, -kInfinity}, {kInfinity, kInfinity, kInfinity}};
    if (face % 2 == 0) beyond.max[face / 2] = 0;
    if (face % 2 == 1) beyond.min[face / 2] = sides_[face / 2];
    search.offer(beyond);
  }
  if (const std::optional<Cell> root = Cell::root(octree_)) search.visit(*root);
  if (!search.solid) return std::nullopt;

  const double distance = std::sqrt(search.squared_distance);
  Contact contact{capsule.radius - distance * size, {}, search.gap_from(*search.solid)};
  for (int axis = 0; axis < 3; ++axis) {
    const double nearest = clamped(centre[axis], search.solid->min[axis], search.solid->max[axis]);
    contact.point[axis] = capsule.centre[axis] + (nearest - centre[axis]) * size;
    if (distance > 0) contact.normal[axis] /= distance;
  }
  return contact;
}

std::optional<Double3> Collider::push_out(Capsule capsule) const {
  constexpr int kMostPushes = 32;
  // Rounding must not leave it touching.
  const double slack = 1e-6 * octree_.voxel_size;
  Double3 push{};
  for (int round = 0; round < kMostPushes; ++round) {
    const std::optional<Contact> contact = deepest_contact(capsule);
    if (!contact) return push;
    if (contact->normal == Double3{}) break;
    for (int axis = 0; axis < 3; ++axis) {
      const double step = (contact->depth + slack) * contact->normal[axis];
      push[axis] += step;
      capsule.centre[axis] += step;
    }
  }
  return std::nullopt;
}

}  // namespace splatkiln
