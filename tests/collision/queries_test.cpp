#include "collision/queries.hpp"

#include <cmath>

#include "support/dense_voxels.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

// Every solid voxel, and the six half spaces around the grid if those are solid.
std::vector<Box<double>> solids_of(const Dense& dense, Outside outside) {
  std::vector<Box<double>> boxes;
  dense.for_each([&](const Int3& voxel) {
    if (!dense.has(voxel)) return;
    Box<double>& box =
        boxes.emplace_back(Box<double>{dense.centre_of(voxel), dense.centre_of(voxel)});
    for (int axis = 0; axis < 3; ++axis) {
      box.min[axis] -= dense.size / 2;
      box.max[axis] += dense.size / 2;
    }
  });
  for (int axis = 0; axis < 3 && outside == Outside::kSolid; ++axis) {
    const Box<double> all{{-1e9, -1e9, -1e9}, {1e9, 1e9, 1e9}};
    boxes.emplace_back(all).max[axis] = dense.corner[axis];
    boxes.emplace_back(all).min[axis] = dense.corner[axis] + dense.sides[axis] * dense.size;
  }
  return boxes;
}

double first_hit(const std::vector<Box<double>>& boxes, const Double3& origin,
                 const Double3& unit) {
  double nearest = kEndless;
  for (const Box<double>& box : boxes) {
    double enter = 0;
    double leave = kEndless;
    for (int axis = 0; axis < 3; ++axis) {
      const double one = (box.min[axis] - origin[axis]) / unit[axis];
      const double other = (box.max[axis] - origin[axis]) / unit[axis];
      enter = std::max(enter, std::min(one, other));
      leave = std::min(leave, std::max(one, other));
    }
    if (enter <= leave) nearest = std::min(nearest, enter);
  }
  return nearest;
}

double least_gap(const std::vector<Box<double>>& boxes, const Capsule& capsule) {
  double nearest = kEndless;
  for (const Box<double>& box : boxes) {
    Double3 gap{};
    for (int axis = 0; axis < 3; ++axis) {
      const double away =
          std::max(box.min[axis] - capsule.centre[axis], capsule.centre[axis] - box.max[axis]);
      gap[axis] = std::max(0.0, away - (axis == 1 ? capsule.half_height : 0));
    }
    nearest = std::min(nearest, std::hypot(gap[0], gap[1], gap[2]));
  }
  return nearest;
}

class Queries : public testing::TestWithParam<Outside> {
 protected:
  // Calls `ask` with random points in and around random scenes.
  void for_points(const std::function<void(const Collider&, const Double3&)>& ask) {
    for (int scene = 0; scene < 30 && !HasFailure(); ++scene) {
      dense = random_dense(random, 6);
      boxes = solids_of(dense, GetParam());
      const Octree octree = dense.octree();
      for (int i = 0; i < 100; ++i) {
        Double3 point = dense.corner;
        for (int axis = 0; axis < 3; ++axis)
          point[axis] += random.between(-0.15, 1.15) * dense.size * dense.sides[axis];
        ask(Collider(octree, GetParam()), point);
      }
    }
  }

  Random random{1};
  Dense dense{{}, 1, {}};
  std::vector<Box<double>> boxes;
};

TEST_P(Queries, OfPointsAgreeWithBruteForce) {
  for_points([&](const Collider& collider, const Double3& point) {
    EXPECT_EQ(collider.is_solid(point), least_gap(boxes, {point, 0, 0}) == 0);
  });
}

TEST_P(Queries, OfRaysAgreeWithBruteForce) {
  int hits = 0;
  for_points([&](const Collider& collider, const Double3& origin) {
    Double3 direction{};
    while (direction == Double3{}) {
      for (double& part : direction) part = random.below(4) == 0 ? 0 : random.between(-3, 3);
    }
    Double3 unit = direction;
    for (double& part : unit) part /= std::hypot(direction[0], direction[1], direction[2]);
    const double farthest = random.below(2) == 0 ? kEndless : random.between(0, 20) * dense.size;
    const double expected = first_hit(boxes, origin, unit);
    const std::optional<RayHit> hit = collider.cast(origin, direction, farthest);
    ASSERT_EQ(hit.has_value(), std::isfinite(expected) && expected <= farthest);
    if (!hit) return;
    EXPECT_NEAR(hit->distance, expected, 1e-9);
    EXPECT_EQ(hit->normal == Double3{}, expected == 0);
    if (expected == 0) return;
    ++hits;
    for (const double side : {-1e-7, 1e-7}) {
      Double3 beside = hit->point;
      for (int axis = 0; axis < 3; ++axis) beside[axis] += side * hit->normal[axis];
      EXPECT_EQ(collider.is_solid(beside), side < 0);
    }
  });
  EXPECT_GT(hits, 400);
}

TEST_P(Queries, OfSpheresAndCapsulesAgreeWithBruteForce) {
  int freed = 0;
  for_points([&](const Collider& collider, const Double3& centre) {
    Capsule capsule{centre, dense.size * random.between(0, 4.0 * random.below(2)),
                    random.between(0.1, 4) * dense.size};
    const double gap = least_gap(boxes, capsule);
    const std::optional<Contact> contact = collider.deepest_contact(capsule);
    ASSERT_EQ(contact.has_value(), gap < capsule.radius);
    if (!contact) return;
    EXPECT_NEAR(contact->depth, capsule.radius - gap, 1e-9);
    EXPECT_NEAR(least_gap(boxes, {contact->point, 0, 0}), 0, 1e-9);
    EXPECT_NEAR(least_gap({{contact->point, contact->point}}, capsule), gap, 1e-9);
    const std::optional<Double3> push = collider.push_out(capsule);
    if (!push) return;
    ++freed;
    for (int axis = 0; axis < 3; ++axis) capsule.centre[axis] += (*push)[axis];
    EXPECT_GE(least_gap(boxes, capsule), capsule.radius);
  });
  EXPECT_GT(freed, 100);
}

INSTANTIATE_TEST_SUITE_P(EitherOutside, Queries, testing::Values(Outside::kEmpty, Outside::kSolid));

TEST(Rays, DontSlipThroughADiagonalWall) {
  Dense dense({}, 1, {16, 4, 16});
  for (int i = 0; i < 16; ++i) dense.set({i, 0, 15 - i}, {i, 3, 15 - i});
  const Octree octree = dense.octree();
  for (const double way : {1, -1}) {
    const auto hit = Collider(octree, Outside::kEmpty)
                         .cast({8 - 5.5 * way, 1.5, 8 - 5.5 * way}, {way, 0, way}, kEndless);
    EXPECT_THAT(hit.value().point,
                ElementsAre(testing::DoubleNear(8, 1e-9), 1.5, testing::DoubleNear(8, 1e-9)));
  }
}

}  // namespace
}  // namespace splatkiln::test
