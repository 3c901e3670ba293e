#include <fmt/ranges.h>

#include <regex>

#include "cli/option_values.hpp"
#include "collision/set_search.hpp"
#include "core/parallel.hpp"
#include "support/dense_voxels.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

class Fills : public testing::Test {
 protected:
  Octree run(const Octree& plain) {
    warnings.clear();
    Progress unheard;
    return to_octree(fill_and_carve(plain, options, seed, unheard, warn_into(warnings)).voxels);
  }

  // Takes the seed that the first warning names.
  void follow_advice() {
    std::smatch match;
    ASSERT_TRUE(std::regex_search(warnings.at(0), match, std::regex("--seed-pos ([-0-9.,]*[0-9])")))
        << warnings[0];
    seed = cli::parse_point({"--seed-pos", match.str(1)});
  }

  void expect_obvious_results(int first_seed, int most_blocks, int most_reach) {
    int changed = 0;
    for (int round = 0; round < 40; ++round) {
      Random random(first_seed + round);
      const Dense plain = random_dense(random, most_blocks);
      const auto length = [&] { return random.between(0.1, most_reach) * plain.size; };
      options = {};
      const int steps = first_seed / 100 % 8;
      if ((steps & 1) != 0) options.external_fill = length();
      if ((steps & 2) != 0) options.floor_fill = random.below(4) == 0 ? 0 : length();
      if ((steps & 4) != 0) options.carve = Body{2 * length(), random.below(4) == 0 ? 0 : length()};
      Int3 voxel{};
      for (int axis = 0; axis < 3; ++axis)
        voxel[axis] =
            static_cast<int>(random.between(-0.1 * plain.sides[axis], 1.1 * plain.sides[axis]));
      seed = plain.centre_of(voxel);

      SCOPED_TRACE(first_seed + round);
      const std::optional<Dense> expected = obvious_fills(plain, options, seed);
      if (!expected) {
        EXPECT_THAT(error_of([&] { run(plain.octree()); }), HasSubstr("leaves no empty voxel"));
        continue;
      }
      const Octree found = run(plain.octree());
      ASSERT_TRUE(same_voxels(Dense(found), *expected));
      const Octree encoded = expected->octree();
      EXPECT_TRUE(same_bytes(bytes_of(found.nodes) + bytes_of(found.mixed_blocks),
                             bytes_of(encoded.nodes) + bytes_of(encoded.mixed_blocks)));
      changed += expected->count() != plain.count() ? 1 : 0;
    }
    EXPECT_GE(changed, 8);
  }

  // Its air spans 0.5 to 4.3 in x and z, and 0.5 to 2.7 in y.
  Dense room = Dense({}, 0.1, {48, 32, 48}).add_room({4, 4, 4}, {43, 27, 43});
  FillOptions options;
  Double3 seed{2.05, 1.55, 2.05};
  std::vector<std::string> warnings;
};

TEST(VoxelSet, HasTheVoxelsOfTheDenseGrid) {
  for (int round = 0; round < 10; ++round) {
    Random random(round);
    const Dense dense = random_dense(random, 11);
    const Octree octree = dense.octree();
    // Padding moves the tree's top cube away from the grid's corner.
    for (const WorldVoxels& voxels : {in_own_grid(octree), in_scene_grid(octree, {3, 1, 2})}) {
      for (int probe = 0; probe < 2000; ++probe) {
        Int3 voxel{};
        for (int axis = 0; axis < 3; ++axis)
          voxel[axis] = static_cast<int>(random.between(-4, dense.sides[axis] + 4));
        ASSERT_EQ(has(voxels.solid, voxels.voxel_at(dense.centre_of(voxel))), dense.has(voxel))
            << round;
      }
    }
  }
}

// The hundreds are the steps, as bits.
TEST_F(Fills, OutsideAsTheDenseVersionDoes) { expect_obvious_results(100, 11, 4); }
TEST_F(Fills, FloorsAsTheDenseVersionDoes) { expect_obvious_results(200, 11, 6); }
TEST_F(Fills, CarveAsTheDenseVersionDoes) { expect_obvious_results(400, 11, 4); }
TEST_F(Fills, CombineAsTheDenseVersionsDo) {
  for (const int steps : {300, 500, 600, 700}) expect_obvious_results(steps, 8, 3);
}

TEST_F(Fills, ReachFartherThanABrick) {
  Dense hall = Dense({-3.2, 0.4, 8}, 0.1, {84, 76, 120}).add_room({1, 2, 3}, {80, 73, 117});
  hall.set({10, 2, 10}, {44, 2, 44}, false).set({80, 20, 70}, {80, 50, 100}, false);
  options = {1.75, 1.85, Body{3.5, 1.65}};
  seed = hall.centre_of({40, 40, 60});
  EXPECT_TRUE(same_voxels(Dense(run(hall.octree())), obvious_fills(hall, options, seed).value()));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Fills, GiveTheSameBytesOnAnyNumberOfThreads) {
  Dense hall = Dense({}, 0.1, {300, 28, 280}).add_room({1, 1, 1}, {290, 25, 270});
  Random random(3);
  for (int speck = 0; speck < 300; ++speck) hall.cells[random.below(hall.cells.size())] = 1;
  const Octree plain = hall.octree();
  options = {0.3, 0.2, Body()};
  std::array<Octree, 2> found;
  for (const int many : {0, 1}) with_threads(1 + 6 * many, [&] { found[many] = run(plain); });
  EXPECT_GT(found[0].nodes.size(), 1000);
  EXPECT_TRUE(same_bytes(bytes_of(found[0].nodes) + bytes_of(found[0].mixed_blocks),
                         bytes_of(found[1].nodes) + bytes_of(found[1].mixed_blocks)));
}

TEST_F(Fills, CostNothingForKilometresOfAir) {
  options = {0.5, std::nullopt, Body()};
  const Dense expected(run(room.octree()));
  Octree plain = room.octree();
  plain.scene_bounds = {{-9e3, -9e3, -9e3}, {9e3, 9e3, 9e3}};
  EXPECT_TRUE(same_voxels(Dense(run(plain)), expected));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Fills, NameASeedThatWorksForEachSkippedStep) {
  const FillOptions outside{0.2, std::nullopt, std::nullopt};
  const FillOptions carve{std::nullopt, std::nullopt, Body{0.4, 0.1}};
  room.set({0, 0, 0}, {20, 31, 20});
  for (const auto& [steps, place, cause] :
       {std::tuple{outside, Double3{90, 1, 1}, "the seed 90,1,1 is outside the grid"},
        {outside, {4.75, 3.15, 4.75}, "is reached from the outside"},
        {carve, {1, -7, 1}, "is outside the grid"},
        {carve, {1, 1, 1}, "has no place for a body 0.3 wide and 0.5 high within 0.4"}}) {
    options = steps;
    seed = place;
    EXPECT_EQ(Dense(run(room.octree())).count(), room.count());
    ASSERT_THAT(warnings, ElementsAre(AllOf(HasSubstr("was skipped"), HasSubstr(cause),
                                            HasSubstr("an enclosed space of 26.1 m³"))));
    follow_advice();
    EXPECT_GT(Dense(run(room.octree())).count(), room.count());
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Fills, SayWhereTheSeedMoved) {
  options.carve = Body();
  seed[1] = 0.6;
  const Dense moved(run(room.octree()));
  ASSERT_THAT(warnings, ElementsAre(HasSubstr("moved the seed from 2.05,0.6,2.05")));
  follow_advice();
  EXPECT_TRUE(same_voxels(Dense(run(room.octree())), moved));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Fills, WarnOfALeak) {
  options.carve = Body();
  run(room.set({43, 5, 20}, {43, 25, 29}, false).octree());
  EXPECT_THAT(warnings,
              ElementsAre(AllOf(HasSubstr("reaches the grid's faces (-x +x"), HasSubstr("m³"),
                                HasSubstr("add --voxel-external-fill"))));
}

TEST_F(Fills, WarnOfAPocketAndNameTheRoom) {
  options.carve = Body();
  seed = {0.85, 1.55, 0.85};
  room.add_room({4, 4, 4}, {12, 27, 12});
  run(room.octree());
  ASSERT_THAT(warnings, ElementsAre(HasSubstr("only a pocket of 1.08 m³ around 0.85,1.55,0.85")));
  follow_advice();
  run(room.octree());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Fills, WarnIfTheSeedsOwnRoomIsFilled) {
  options.external_fill = 0.3;
  seed = {0.65, 1.55, 2.05};
  run(room.add_room({30, 4, 4}, {43, 27, 43}).set({10, 27, 10}, {25, 27, 25}, false).octree());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("filled the seed's place")));
}

TEST_F(Fills, RefuseToLeaveNoEmptyVoxel) {
  options.external_fill = 0.3;
  seed = {1, 0.5, 1};
  const Octree ground = Dense({}, 0.1, {20, 8, 20}).set({0, 3, 0}, {19, 3, 19}).octree();
  EXPECT_THAT(error_of([&] { run(ground); }),
              AllOf(HasSubstr("leaves no empty voxel"), HasSubstr("--voxel-floor-fill")));
}

}  // namespace
}  // namespace splatkiln::test
