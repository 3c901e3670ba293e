// Triangulates the polygons of one plane, holes and all, with no vertex but their own.
#pragma once

#include <vector>

#include "collision/vertex_star.hpp"

namespace splatkiln {

// Hertel and Mehlhorn's sweep, in exact whole numbers. It needs no list of edges: a ray runs until
// it meets a vertex, and every second gap between the rays is inside.
class PlaneSweep {
 public:
  explicit PlaneSweep(std::vector<UInt3>& triangles) : triangles_(triangles) {}

  // Begins a plane. Its triangles wind counter-clockwise around the normal.
  void start(const SmallVector& normal);

  // A plane's vertices must come sorted by x, then y, then z.
  void add(uint32_t vertex, const Int3& place, uint32_t rays);

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  enum End { kLow, kHigh };

  struct Point {
    int32_t along;
    int32_t across;
  };
  // A gap's chain runs from its lower ray to its upper one. All behind it is triangulated.
  struct Link {
    Point point;
    uint32_t vertex;
    std::array<uint32_t, 2> toward{kNone, kNone};  // each End
  };
  struct Chain {
    std::array<uint32_t, 2> ends;
    uint32_t latest;
  };
  struct Ray {
    Point origin;
    Point step;
    Chain above;  // of an even ray
  };

  static int64_t turn(Point from, Point step, Point to);

  [[nodiscard]] Point flatten(const Int3& place) const { return {place[along_], place[across_]}; }
  Chain chain_of(Link link);
  void extend(Chain& chain, End end, const Link& link);
  Chain split_off_upper(Chain& chain);
  void merge(Chain& lower, const Chain& upper);
  void replace_rays(size_t first, size_t end, Point origin, uint32_t rays);

  std::vector<UInt3>& triangles_;
  int along_ = 0;
  int across_ = 1;
  bool is_mirrored_ = false;
  std::vector<Link> links_;
  std::vector<Ray> rays_;  // from the lowest
};

}  // namespace splatkiln
