#include <regex>
#include <set>

#include "cli/option_values.hpp"
#include "collision/walk_check.hpp"
#include "support/dense_voxels.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

// Walk mode by its definition, one voxel at a time.
class ObviousWalk {
 public:
  ObviousWalk(const Dense& solid, int height, double radius, int step)
      : solid_(solid), height_(height), step_(step) {
    for (int x = -9; x <= 9; ++x) {
      for (int z = -9; z <= 9; ++z) {
        const double gap =
            std::hypot(std::max(0.0, std::abs(x) - 0.5), std::max(0.0, std::abs(z) - 0.5));
        if (gap == 0 || gap < radius) disc_.push_back({x, z});
      }
    }
  }

  [[nodiscard]] std::set<Int3> reachable_from(const Int3& start) const {
    std::set<Int3> reached;
    for (std::vector<Int3> waiting{start}; !waiting.empty();) {
      const Int3 foot = waiting.back();
      waiting.pop_back();
      if (reached.contains(foot) || !can_stand(foot)) continue;
      reached.insert(foot);
      for (const ColumnOffset& way : kFourWays) {
        for (int up = -step_; up <= step_; ++up)
          waiting.push_back({foot[0] + way.x, foot[1] + up, foot[2] + way.z});
      }
    }
    return reached;
  }

  [[nodiscard]] std::set<Int3> open_space(const std::set<Int3>& feet) const {
    int lid = solid_.sides[1];
    for (const Int3& foot : feet) lid = std::max(lid, foot[1] + 2 * height_);
    std::set<Int3> bottoms;
    for (const Int3& foot : feet) {
      for (const ColumnOffset& offset : disc_) {
        Int3 bottom = beside(foot, offset);
        for (int down = 0; down <= step_; ++down) {
          if (!solid_.has({bottom[0], bottom[1] - down - 1, bottom[2]})) continue;
          bottom[1] -= down;
          break;
        }
        bottoms.insert(bottom);
      }
    }
    std::set<Int3> open;
    for (Int3 voxel : bottoms) {
      while (voxel[1] < lid && !solid_.has(voxel) && open.insert(voxel).second) ++voxel[1];
    }
    return open;
  }

  // What the walker's body passes through.
  [[nodiscard]] std::set<Int3> bodies(const std::set<Int3>& feet) const {
    std::set<Int3> voxels;
    for (Int3 voxel : feet) {
      for (int up = 0; up < height_; ++up, ++voxel[1]) {
        for (const ColumnOffset& offset : disc_) voxels.insert(beside(voxel, offset));
      }
    }
    return voxels;
  }

 private:
  [[nodiscard]] bool meets(Int3 foot, int up) const {
    foot[1] += up;
    return std::any_of(disc_.begin(), disc_.end(),
                       [&](const auto& offset) { return solid_.has(beside(foot, offset)); });
  }

  [[nodiscard]] bool can_stand(const Int3& foot) const {
    if (!solid_.holds({foot[0], 0, foot[2]}) || !meets(foot, -1)) return false;
    for (int up = 0; up < height_; ++up) {
      if (meets(foot, up)) return false;
    }
    return true;
  }

  const Dense& solid_;
  int height_;
  int step_;
  std::vector<ColumnOffset> disc_;
};

class Walking : public testing::Test {
 protected:
  Walking() { options.walk = Walker(); }

  Filled run(const Dense& plain) {
    warnings.clear();
    Progress unheard;
    return fill_and_carve(plain.octree(), options, seed, unheard, warn_into(warnings));
  }
  WalkCheck check(const WorldVoxels& voxels) {
    return check_walk(Floors(voxels, Walker()), seed, kLeastWalkableArea);
  }
  WalkCheck check(const Dense& plain) { return check(in_own_grid(plain.octree())); }

  void follow(const std::string& advice) {
    std::smatch match;
    ASSERT_TRUE(std::regex_search(advice, match, std::regex("--seed-pos ([-0-9.,]*[0-9])")))
        << advice;
    seed = cli::parse_point({"--seed-pos", match.str(1)});
  }

  // Its air spans 0.5 to 5.5 in x and z, and 0.5 to 3.1 in y. The walker's centre has 4.6 x 4.6.
  Dense room = Dense({}, 0.1, {120, 40, 60}).add_room({4, 4, 4}, {55, 31, 55});
  FillOptions options;
  std::optional<Double3> seed;
  std::vector<std::string> warnings;
};

TEST_F(Walking, OpensWhatTheDenseVersionDoes) {
  int indoor_rounds = 0;
  for (int round = 0; round < 60; ++round) {
    Random random(round);
    Dense plain = random_dense(random, 9);
    for (int bumps = 0; bumps < 30; ++bumps) {
      const Int3 at{static_cast<int>(random.below(plain.sides[0])), 0,
                    static_cast<int>(random.below(plain.sides[2]))};
      plain.set(at, {at[0] + bumps % 9, static_cast<int>(random.below(4)), at[2] + bumps % 7});
    }
    if (round % 2 == 0)
      plain.add_room({}, {plain.sides[0] - 1, plain.sides[1] - 1, plain.sides[2] - 1});
    const int height = 5 + static_cast<int>(random.below(5));
    const int step = static_cast<int>(random.below(3));
    const double radius = random.between(0, 3.4);
    options.walk = Walker{height * plain.size, radius * plain.size, step * plain.size};
    const Filled filled = run(plain);
    SCOPED_TRACE(round);
    ASSERT_NE(filled.walked, nullptr);

    Int3 start = plain.voxel_at(filled.seed.value());
    start[1] -= height * 3 / 5;
    const ObviousWalk obvious(plain, height, radius, step);
    const std::set<Int3> feet = obvious.reachable_from(start);
    EXPECT_EQ(feet.size(), filled.walked->areas()[filled.walked->best_area()].stands);
    const std::set<Int3> open = obvious.open_space(feet);
    const Dense found(to_octree(filled.voxels));
    size_t also_found = 0;
    for (const Int3& voxel : open) {
      const Int3 own = found.voxel_at(plain.centre_of(voxel));
      also_found += found.holds(own) && !found.has(own) ? 1 : 0;
    }
    EXPECT_EQ(found.cells.size() - found.count(), also_found);
    // Outdoors, a part of the space above the walker's head is closed.
    const Area& area = filled.walked->areas()[filled.walked->best_area()];
    const bool is_indoors = area.sheltered == area.stands;
    indoor_rounds += is_indoors ? 1 : 0;
    for (const Int3& voxel : is_indoors ? open : obvious.bodies(feet)) {
      const auto [x, y, z] = found.voxel_at(plain.centre_of(voxel));
      ASSERT_FALSE(found.has({x, y, z}));
      ASSERT_TRUE(found.holds({x - 4, y - 4, z - 4}) && found.holds({x + 4, y + 4, z + 4}));
    }
    const WalkCheck after = check_walk(Floors(filled.voxels, *options.walk), filled.seed, 0);
    EXPECT_THAT(after.falls, IsEmpty());
    EXPECT_GE(after.reachable_area, filled.walked->size_of(filled.walked->best_area()));
  }
  EXPECT_THAT(indoor_rounds, AllOf(testing::Ge(10), testing::Le(50)));
}

TEST_F(Walking, StartsInTheMiddleOfTheRoomAndNotOnItsLargerRoof) {
  const WalkCheck found = check(room);
  EXPECT_EQ(found.reason().command, "");
  EXPECT_NEAR(found.reachable_area, 4.6 * 4.6, 1e-9);
  EXPECT_EQ(found.floor_area, found.reachable_area);
  EXPECT_THAT(found.spawn.value(),
              ElementsAre(testing::DoubleNear(3, 0.06), testing::DoubleNear(0.5, 1e-9),
                          testing::DoubleNear(3, 0.06)));
  EXPECT_EQ(check(run(room).voxels).spawn.value()[1], found.spawn.value()[1]);
}

TEST_F(Walking, PrefersARoomToTheLargerLawnOutside) {
  EXPECT_LT(check(room.set({57, 0, 0}, {119, 0, 59})).spawn.value()[0], 5.5);
}

TEST_F(Walking, FacesOpenSpace) {
  seed = {{0.9, 1.5, 0.9}};
  const Double3 heading = check(room).heading;
  EXPECT_GT(std::min(heading[0], heading[2]), 0.4);
}

TEST_F(Walking, LeaksThroughNoWindowAndLeavesNoPillarInASmallHole) {
  room.set({55, 14, 10}, {55, 31, 40}, false).set({20, 4, 20}, {23, 4, 23}, false);
  const Filled filled = run(room);
  EXPECT_LT(filled.voxels.bounds.max[0], 6.1);
  EXPECT_NEAR(check(filled.voxels).reachable_area, 4.6 * 4.6, 1e-9);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Walking, FindsWhereOneFallsAndWallsItOff) {
  room.set({55, 5, 20}, {55, 25, 29}, false);
  const WalkCheck before = check(room);
  ASSERT_THAT(before.falls, testing::SizeIs(1));
  EXPECT_NEAR(before.falls[0][0], 5.6, 0.3);
  EXPECT_NEAR(before.falls[0][2], 2.5, 0.6);
  EXPECT_THAT(before.reason().command,
              AllOf(HasSubstr("fall out of the world"), HasSubstr("--voxel-walk")));
  EXPECT_EQ(check(run(room).voxels).reason().command, "");

  // A drop onto a lawn only moves the fall to the lawn's edge.
  EXPECT_GT(check(room.set({56, 0, 10}, {90, 0, 40})).falls.size(), 4);
}

TEST_F(Walking, NamesASeedThatWorks) {
  room.add_room({4, 4, 4}, {16, 31, 16});
  for (const auto& [place, warning] : {std::pair{Double3{9, 1, 3}, "was skipped"},
                                       {{3, 4, 3}, "only a roof"},
                                       {{1, 1, 1}, "only a pocket of 0.49 m²"}}) {
    seed = place;
    EXPECT_THAT(check(room).reason().command, HasSubstr("use --seed-pos"));
    run(room);
    ASSERT_THAT(warnings, ElementsAre(HasSubstr(warning)));
    follow(warnings[0]);
    EXPECT_EQ(check(run(room).voxels).reason().command, "");
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Walking, SaysWhereTheSeedMoved) {
  seed = {{5.7, 1, 3}};
  const Filled filled = run(room);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("moved the seed from 5.7,1,3")));
  EXPECT_NEAR(filled.seed.value()[0], 5.25, 1e-9);
}

TEST_F(Walking, GivesItsSeedToTheCarve) {
  options = {0.5, std::nullopt, Body()};
  EXPECT_NEAR(run(room).seed.value()[1], 1.55, 1e-9);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Walking, LosesIslandsBelowTheVolume) {
  const size_t walls = room.count();
  room.set({20, 15, 20}, {21, 16, 21}).set({30, 15, 31}, {30, 15, 37}).set({5, 9, 9}, {5, 9, 9});
  options = {};
  options.least_island = 0.008;
  EXPECT_EQ(Dense(to_octree(run(room).voxels)).count(), walls + 8 + 1);
  options.least_island = 1e6;
  EXPECT_TRUE(run(room).voxels.solid.root.is_empty());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("leaves no solid voxel")));
}

}  // namespace
}  // namespace splatkiln::test
