// What a runtime asks of the voxels, answered on the octree as it is stored. All in the world
// frame.
#pragma once

#include <optional>

#include "core/voxel_grid.hpp"

namespace splatkiln {

enum class Outside { kEmpty, kSolid };  // of the grid

struct RayHit {
  double distance;
  Double3 point;
  Double3 normal;  // of the face that was hit; zero if the ray starts in a solid
};

// All within `radius` of an upright segment. A sphere has no half height.
struct Capsule {
  Double3 centre;
  double half_height;
  double radius;
};

struct Contact {
  double depth;    // the radius, less the distance from the segment to `point`
  Double3 point;   // the solid's nearest
  Double3 normal;  // from there to the segment; zero if the segment itself meets the solid
};

// A voxel holds its lower faces. The octree must be valid, and must outlive this.
class Collider {
 public:
  Collider(const Octree& octree, Outside outside);

  [[nodiscard]] bool is_solid(const Double3& point) const;

  // `direction` has any length but zero. No ray slips between voxels that share an edge's diagonal.
  [[nodiscard]] std::optional<RayHit> cast(const Double3& origin, const Double3& direction,
                                           double farthest) const;

  [[nodiscard]] std::optional<Contact> deepest_contact(const Capsule& capsule) const;

  // A move that frees the capsule, by leaving each deepest contact in turn. None if it is stuck.
  [[nodiscard]] std::optional<Double3> push_out(Capsule capsule) const;

 private:
  [[nodiscard]] Double3 in_voxels(const Double3& point) const;
  [[nodiscard]] bool is_in_grid(const Double3& voxel) const;

  const Octree& octree_;
  Outside outside_;
  Int3 sides_;
};

}  // namespace splatkiln
