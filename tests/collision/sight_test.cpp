// Floors that are weighed by their detail, slopes, holes and seeds on the ground.
#include "collision/holes.hpp"
#include "collision/walk_check.hpp"
#include "support/dense_voxels.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

// So many equal points, at random in each box.
Detail detail_in(const std::vector<std::pair<Box<double>, int>>& boxes, uint64_t seed = 1) {
  Random random(seed);
  Detail detail;
  for (const auto& [box, count] : boxes) {
    for (int i = 0; i < count; ++i) {
      Double3 position{};
      for (int axis = 0; axis < 3; ++axis)
        position[axis] = random.between(box.min[axis], box.max[axis]);
      detail.push_back({position, 0.01, 0});
    }
  }
  for (DetailPoint& point : detail) point.share = 1 / static_cast<double>(detail.size());
  return detail;
}

Floors weighed_floors(const Dense& solid, const Detail* detail) {
  return {in_own_grid(solid.octree()), Walker(), std::nullopt, {}, detail};
}

Double3 spawn_on(const Floors& floors, const std::optional<Double3>& seed = std::nullopt) {
  return check_walk(floors, seed, 0).spawn.value();
}

TEST(Sight, PrefersARoomToALargerLawnBesideIt) {
  Dense solid({}, 0.1, {300, 40, 200});
  solid.add_room({4, 4, 4}, {55, 31, 55}).set({56, 4, 0}, {299, 4, 199});
  EXPECT_GT(spawn_on(weighed_floors(solid, nullptr))[0], 5.6);
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const Detail detail = detail_in(
        {{{{0.5, 0.5, 0.5}, {5.5, 3, 5.5}}, 400}, {{{6, 0.4, 0}, {30, 0.5, 20}}, 100}}, seed);
    const Floors floors = weighed_floors(solid, &detail);
    EXPECT_LT(spawn_on(floors)[0], 5.5);
    EXPECT_NEAR(floors.areas()[floors.best_area()].seen, 0.8, 0.05);
    EXPECT_EQ(floors.detail_in_other_rooms(), 0);
  }
}

TEST(Sight, PrefersTheGroundToAHollowUnderIt) {
  Dense solid({}, 0.1, {120, 60, 120});
  solid.set({0, 30, 0}, {119, 33, 119}).set({10, 4, 10}, {100, 4, 100});
  const Detail detail = detail_in({{{{0, 3.3, 0}, {12, 5, 12}}, 500}});
  EXPECT_LT(spawn_on(weighed_floors(solid, nullptr))[1], 1);
  const Floors floors = weighed_floors(solid, &detail);
  EXPECT_NEAR(spawn_on(floors)[1], 3.4, 0.01);
  EXPECT_FALSE(floors.areas()[floors.best_area()].is_roof);
}

TEST(Sight, PrefersAStreetToTheRoofThatOverlooksIt) {
  Dense solid({}, 0.1, {200, 80, 120});
  solid.set({0, 4, 0}, {49, 4, 119})
      .set({50, 4, 0}, {50, 60, 119})
      .set({50, 60, 0}, {199, 60, 119});
  const Detail detail =
      detail_in({{{{0, 0.4, 0}, {5, 3, 12}}, 300}, {{{5, 6, 0}, {20, 6.1, 12}}, 200}});
  EXPECT_LT(spawn_on(weighed_floors(solid, &detail))[1], 1);
}

TEST(Sight, MeasuresWhatAClosedRoomHides) {
  Dense solid({}, 0.1, {120, 40, 60});
  solid.add_room({4, 4, 4}, {55, 31, 55}).add_room({65, 4, 4}, {115, 31, 55});
  const Detail detail = detail_in({{{{1, 1, 1}, {5, 3, 5}}, 300}, {{{7, 1, 1}, {11, 3, 5}}, 100}});
  EXPECT_NEAR(weighed_floors(solid, &detail).detail_in_other_rooms(), 0.25, 0.01);
}

TEST(Sight, CountsLargeAndFaintSplatsLess) {
  Splats splats{ball({0, 0, 0}, 0.01), ball({1, 0, 0}, 0.1), ball({2, 0, 0}, 0.01),
                ball({99, 0, 0}, 0.01)};
  splats[2].opacity_logit = -3;
  const Detail detail = sample_detail(splats, {{-5, -5, -5}, {5, 5, 5}});
  ASSERT_EQ(detail.size(), 3);
  EXPECT_NEAR(detail[0].share / detail[1].share, 10, 0.01);
  EXPECT_GT(detail[0].share / detail[2].share, 10);
}

TEST(SeedOnTheGround, IsNeitherOnATreeNorUnderTheGround) {
  Dense solid({}, 0.1, {120, 80, 120});
  solid.set({0, 30, 0}, {119, 33, 119}).set({10, 4, 10}, {100, 4, 100});
  solid.set({40, 70, 40}, {70, 72, 70});
  const Detail detail = detail_in({{{{0, 3.3, 0}, {12, 5, 12}}, 500}});
  const Floors floors = weighed_floors(solid, &detail);
  const Double3 spawn = spawn_on(floors, Double3{5.55, kOnTheGround, 6.05});
  EXPECT_NEAR(spawn[0], 5.55, 0.01);
  EXPECT_NEAR(spawn[1], 3.4, 0.01);
  EXPECT_THAT(check_walk(floors, Double3{50, kOnTheGround, 6}, 0).reason().command,
              HasSubstr("at the seed 50,6;"));
}

// Whether the walker gets up 2 m on treads of this depth and risers of this height, in voxels of 5
// cm.
bool climbs(int32_t tread, int32_t riser) {
  Dense solid({}, 0.05, {200, 48, 40});
  for (int32_t x = 0; x < 200; ++x)
    solid.set({x, 0, 0}, {x, std::min(40, std::max(0, x - 40) / tread * riser), 39});
  const Floors floors = weighed_floors(solid, nullptr);
  const auto area_at = [&](double x) { return check_walk(floors, Double3{x, 2.5, 1}, 0).area; };
  return area_at(1) == area_at(9.5);
}

TEST(Climbing, TakesStairsAndRampsButNoCliffs) {
  EXPECT_TRUE(climbs(5, 4));
  EXPECT_TRUE(climbs(3, 4));
  EXPECT_TRUE(climbs(1, 1));
  EXPECT_TRUE(climbs(8, 6));
  EXPECT_FALSE(climbs(1, 3));
  EXPECT_FALSE(climbs(2, 6));
}

TEST(Holes, CountWhereTheDetailIs) {
  Dense solid({}, 0.1, {300, 8, 64});
  solid.set({0, 4, 0}, {299, 4, 63}).set({20, 4, 20}, {39, 4, 39}, false);
  const Floors floors = weighed_floors(solid, nullptr);
  const auto share_with_detail_from = [&](double x) {
    return share_of_holes(floors, floors.best_area(), 3.2,
                          detail_in({{{{x, 0.5, 0}, {x + 6, 1, 6}}, 50}}));
  };
  // The walker's centre gets 0.2 into the hole from each side.
  EXPECT_NEAR(share_with_detail_from(0), 1.6 * 1.6 / (6.4 * 6.4), 0.005);
  EXPECT_EQ(share_with_detail_from(20), 0);
}

}  // namespace
}  // namespace splatkiln::test
