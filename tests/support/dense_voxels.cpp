#include "support/dense_voxels.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "support/obvious_voxels.hpp"

namespace splatkiln::test {
namespace {

Int3 stepped(Int3 voxel, int axis, int by) {
  voxel[axis] += by;
  return voxel;
}

Dense where(const Dense& grid, const std::function<bool(const Int3&)>& is_solid) {
  Dense result = grid;
  grid.for_each(
      [&](const Int3& voxel) { result.cells[grid.index(voxel)] = is_solid(voxel) ? 1 : 0; });
  return result;
}

Dense opposite(const Dense& set) {
  return where(set, [&](const Int3& voxel) { return !set.has(voxel); });
}

Dense either(const Dense& one, const Dense& other) {
  return where(one, [&](const Int3& voxel) { return one.has(voxel) || other.has(voxel); });
}

Dense dilate(Dense set, int across, int up) {
  for (int axis = 0; axis < 3; ++axis) {
    const int reach = axis == 1 ? up : across;
    set = where(set, [&](const Int3& voxel) {
      for (int by = -reach; by <= reach; ++by) {
        if (set.has(stepped(voxel, axis, by))) return true;
      }
      return false;
    });
  }
  return set;
}

Dense flood(const Dense& blocked, std::vector<Int3> waiting) {
  Dense reached(blocked.corner, blocked.size, blocked.sides);
  while (!waiting.empty()) {
    const Int3 voxel = waiting.back();
    waiting.pop_back();
    if (!blocked.holds(voxel) || blocked.has(voxel) || reached.has(voxel)) continue;
    reached.set(voxel, voxel);
    for (int face = 0; face < 6; ++face)
      waiting.push_back(stepped(voxel, face / 2, face % 2 * 2 - 1));
  }
  return reached;
}

// `first` and `end` count blocks, and may lie outside.
Dense window(const Dense& set, const Int3& first, const Int3& end) {
  Double3 corner = set.corner;
  Int3 sides{};
  for (int axis = 0; axis < 3; ++axis) {
    corner[axis] += 4 * first[axis] * set.size;
    sides[axis] = 4 * (end[axis] - first[axis]);
  }
  return where(Dense(corner, set.size, sides), [&](const Int3& voxel) {
    return set.has({voxel[0] + 4 * first[0], voxel[1] + 4 * first[1], voxel[2] + 4 * first[2]});
  });
}

Dense crop_to(const Dense& set, bool solid, int margin) {
  Int3 first = set.sides;
  Int3 end{};
  set.for_each([&](const Int3& voxel) {
    for (int axis = 0; axis < 3 && set.has(voxel) == solid; ++axis) {
      first[axis] = std::min(first[axis], std::max(0, voxel[axis] / 4 - margin));
      end[axis] = std::max(end[axis], std::min(set.sides[axis] / 4, voxel[axis] / 4 + 1 + margin));
    }
  });
  return end == Int3{} ? set : window(set, first, end);
}

int voxels_for(double length, const Dense& set) {
  return static_cast<int>(std::ceil(length / set.size));
}

Dense padded(const Dense& set, const FillOptions& options) {
  const auto blocks = [&](const std::optional<double>& size) {
    return size ? (voxels_for(*size, set) + 1 + 3) / 4 : 0;
  };
  const int up = blocks(options.external_fill);
  const int across = std::max(up, blocks(options.floor_fill));
  return window(set, {-across, -up, -across},
                {set.sides[0] / 4 + across, set.sides[1] / 4 + up, set.sides[2] / 4 + across});
}

Dense fill_outside(const Dense& solid, int reach, const Int3& seed) {
  std::vector<Int3> faces;
  solid.for_each([&](const Int3& voxel) {
    for (int axis = 0; axis < 3; ++axis) {
      if (voxel[axis] == 0 || voxel[axis] == solid.sides[axis] - 1) faces.push_back(voxel);
    }
  });
  const Dense outside = flood(dilate(solid, reach, reach), faces);
  if (!solid.holds(seed) || outside.has(seed)) return solid;
  return crop_to(either(solid, dilate(outside, reach, reach)), false, 1);
}

Dense fill_floor(const Dense& solid, int reach) {
  const Dense closed = dilate(solid, reach, 0);
  const Dense under = where(solid, [&](Int3 voxel) {
    while (voxel[1] >= 0 && !closed.has(voxel)) --voxel[1];
    return voxel[1] < 0;
  });
  return either(solid, dilate(under, reach, 0));
}

Dense carve(const Dense& solid, int across, int up, const Int3& seed) {
  const Dense blocked = dilate(solid, across, up);
  std::vector<Int3> start;
  int nearest = solid.holds(seed) ? 2 * std::max(across, up) + 1 : 0;
  solid.for_each([&](const Int3& voxel) {
    const int shell = std::max(
        {std::abs(voxel[0] - seed[0]), std::abs(voxel[1] - seed[1]), std::abs(voxel[2] - seed[2])});
    if (shell >= nearest || blocked.has(voxel)) return;
    nearest = shell;
    start = {voxel};
  });
  if (start.empty()) return solid;
  return crop_to(opposite(dilate(flood(blocked, start), across, up)), false, 1);
}

}  // namespace

Dense::Dense(const Double3& least_corner, double voxel_size, const Int3& voxels_a_side)
    : corner(least_corner),
      size(voxel_size),
      sides(voxels_a_side),
      cells(size_t{1} * sides[0] * sides[1] * sides[2]) {}

Dense::Dense(const Octree& octree)
    : Dense(octree.grid_bounds.min, octree.voxel_size, octree.voxels_a_side()) {
  *this = where(*this, [&](const Int3& voxel) { return is_solid_at(octree, centre_of(voxel)); });
}

bool Dense::holds(const Int3& voxel) const {
  return voxel[0] >= 0 && voxel[1] >= 0 && voxel[2] >= 0 && voxel[0] < sides[0] &&
         voxel[1] < sides[1] && voxel[2] < sides[2];
}

size_t Dense::count() const { return std::count(cells.begin(), cells.end(), 1); }

Double3 Dense::centre_of(const Int3& voxel) const {
  Double3 point = corner;
  for (int axis = 0; axis < 3; ++axis) point[axis] += (voxel[axis] + 0.5) * size;
  return point;
}

Int3 Dense::voxel_at(const Double3& point) const {
  Int3 voxel{};
  for (int axis = 0; axis < 3; ++axis)
    voxel[axis] = static_cast<int>(std::floor((point[axis] - corner[axis]) / size));
  return voxel;
}

void Dense::for_each(const std::function<void(const Int3&)>& visit) const {
  for (int z = 0; z < sides[2]; ++z) {
    for (int y = 0; y < sides[1]; ++y) {
      for (int x = 0; x < sides[0]; ++x) visit({x, y, z});
    }
  }
}

Dense& Dense::set(const Int3& first, const Int3& last, bool is_solid) {
  for (int z = first[2]; z <= last[2]; ++z) {
    for (int y = first[1]; y <= last[1]; ++y) {
      for (int x = first[0]; x <= last[0]; ++x) {
        if (holds({x, y, z})) cells[index({x, y, z})] = is_solid ? 1 : 0;
      }
    }
  }
  return *this;
}

Dense& Dense::add_room(const Int3& first, const Int3& last) {
  return set(first, last)
      .set({first[0] + 1, first[1] + 1, first[2] + 1}, {last[0] - 1, last[1] - 1, last[2] - 1},
           false);
}

Octree Dense::octree() const {
  std::vector<Voxel> solid;
  for_each([&](const Int3& voxel) {
    if (has(voxel)) solid.push_back(voxel);
  });
  int depth = 1;
  while (!solid.empty() && 4 << depth < std::max({sides[0], sides[1], sides[2]})) ++depth;
  Octree tree = obvious_tree(solid, depth);
  tree.voxel_size = size;
  for (int axis = 0; axis < 3; ++axis) {
    tree.grid_bounds.min[axis] = corner[axis];
    tree.grid_bounds.max[axis] = corner[axis] + sides[axis] * size;
    tree.scene_bounds.min[axis] = tree.grid_bounds.min[axis] + size / 4;
    tree.scene_bounds.max[axis] = tree.grid_bounds.max[axis] - size / 4;
  }
  return tree;
}

testing::AssertionResult same_voxels(const Dense& found, const Dense& expected) {
  if (found.sides != expected.sides || found.voxel_at(expected.centre_of({})) != Int3{}) {
    return testing::AssertionFailure()
           << fmt::format("a grid of {} at {}, not {} at {}", found.sides, found.corner,
                          expected.sides, expected.corner);
  }
  return testing::AssertionResult(found.cells == expected.cells)
         << found.count() << " solid voxels, where " << expected.count() << " are expected";
}

Dense random_dense(Random& random, int most_blocks) {
  const auto below = [&](int count) { return static_cast<int>(random.below(count)); };
  const double size = std::array{0.05, 0.1, 0.25}[below(3)];
  Double3 corner{};
  Int3 sides{};
  for (int axis = 0; axis < 3; ++axis) {
    corner[axis] = (below(40) - 20) * 4 * size;
    sides[axis] = 4 * (1 + std::max(below(most_blocks), below(most_blocks)));
  }
  Dense dense(corner, size, sides);
  for (int shapes = 1 + below(6); shapes > 0; --shapes) {
    const int kind = below(5);
    Int3 first{};
    Int3 last{};
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = below(kind < 2 ? sides[axis] / 3 : sides[axis]);
      last[axis] = kind < 2 ? sides[axis] - 1 - below(sides[axis] / 3)
                            : first[axis] + below(sides[axis] / 2);
    }
    if (kind < 2) dense.add_room(first, last);
    if (kind >= 2) dense.set(first, last, kind == 2);
  }
  const int specks = below(3) == 0 ? below(40) : 0;
  for (int speck = 0; speck < specks; ++speck) dense.cells[random.below(dense.cells.size())] ^= 1;
  return dense;
}

std::optional<Dense> obvious_fills(const Dense& plain, const FillOptions& options,
                                   const Double3& seed) {
  Dense solid = padded(plain, options);
  if (const auto& size = options.external_fill)
    solid = fill_outside(solid, voxels_for(*size, solid), solid.voxel_at(seed));
  if (const auto& size = options.floor_fill) solid = fill_floor(solid, voxels_for(*size, solid));
  const bool is_filled = options.external_fill || options.floor_fill;
  if (is_filled && solid.count() == solid.cells.size()) return std::nullopt;
  if (const auto& body = options.carve) {
    solid = carve(solid, voxels_for(body->radius, solid), voxels_for(body->height / 2, solid),
                  solid.voxel_at(seed));
  }
  return crop_to(solid, !is_filled, is_filled ? 1 : 0);
}

}  // namespace splatkiln::test
