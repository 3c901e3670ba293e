// Floors that are weighed by their detail, slopes, holes and seeds on the ground.
#include <set>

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

// The hollow is larger, and sees the back of the road as well as all that stands beside it.
TEST(Sight, PrefersAThinRoadToTheBlursUnderIt) {
  Dense solid({}, 0.1, {200, 70, 200});
  solid.set({0, 34, 80}, {199, 34, 119}).set({0, 4, 0}, {199, 4, 199});
  const Detail detail =
      detail_in({{{{0, 3.42, 8}, {20, 3.48, 12}}, 300}, {{{0, 4, 0}, {20, 6, 20}}, 300}});
  const Floors floors = weighed_floors(solid, &detail);
  EXPECT_NEAR(spawn_on(floors)[1], 3.5, 0.01);
  EXPECT_NEAR(spawn_on(floors, Double3{5, kOnTheGround, 10})[1], 3.5, 0.01);
  EXPECT_TRUE(floors.areas()[check_walk(floors, Double3{5, 1, 3}, 0).area].is_made_of_blurs());
}

// An open floor beside lower ground, with 60% of the detail.
TEST(Sight, PrefersGroundToAFloorAStoreyHigherOnlyIfItIsLarger) {
  for (const auto& [edge, top, spawn] : {std::tuple{120, 44, 0.5}, {80, 44, 4.5}}) {
    Dense solid({}, 0.1, {200, 80, 120});
    solid.set({0, 4, 0}, {edge - 1, 4, 119}).set({edge, 4, 0}, {edge, top, 119});
    solid.set({edge, top, 0}, {199, top, 119});
    const double x = 0.1 * edge;
    const double y = 0.1 * top + 0.05;
    const Detail detail = detail_in(
        {{{{0, 0.45, 0}, {x - 0.5, 0.45, 12}}, 200}, {{{x + 3, y, 0}, {20, y, 12}}, 300}});
    const Floors floors = weighed_floors(solid, &detail);
    EXPECT_NEAR(spawn_on(floors)[1], spawn, 0.01) << edge;
    const WalkCheck seeded = check_walk(floors, Double3{18, kOnTheGround, 6}, 0);
    EXPECT_FALSE(floors.areas()[seeded.area].is_roof);
    EXPECT_EQ(floors.areas()[seeded.area].may_be_roof, spawn < 1);
  }
}

TEST(Stands, FormTheSameAreasWhereverTheTilesFall) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    std::vector<std::multiset<std::pair<uint64_t, bool>>> found;
    for (const Int3& by : {Int3{0, 0, 0}, Int3{5, 0, 11}}) {
      Random random(seed);
      Dense solid({}, 0.05, {80, 100, 80});
      // Cones, some of which are too steep to walk on.
      for (int cone = 0; cone < 8; ++cone) {
        const Int3 foot{by[0] + static_cast<int32_t>(random.between(20, 44)),
                        static_cast<int32_t>(random.between(0, 50)),
                        by[2] + static_cast<int32_t>(random.between(20, 44))};
        const auto slope = static_cast<int32_t>(random.between(1, 4));
        for (int32_t width = 0; width < 12; ++width) {
          solid.set({foot[0] - width, foot[1], foot[2] - width},
                    {foot[0] + width, foot[1] + slope * (12 - width), foot[2] + width});
        }
      }
      solid.set({0, 99, 0}, {0, 99, 0}).set({79, 0, 79}, {79, 0, 79});
      const Stands stands(in_own_grid(solid.octree()).solid, WalkerShape(Walker(), 0.05), {});
      auto& areas = found.emplace_back();
      for (const Area& area : stands.areas()) areas.emplace(area.stands, area.is_roof);
    }
    EXPECT_GT(found[0].size(), 3);
    EXPECT_EQ(found[0], found[1]) << seed;
  }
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
