// Walk mode under the open sky, and the parts that it is made of.
#include "collision/disc.hpp"
#include "collision/set_search.hpp"
#include "support/dense_voxels.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

// Round ground, 6 m in radius, and a pole of this many voxels that raises the top of the scene.
WorldVoxels walked_lawn(int pole) {
  Dense lawn({}, 0.1, {128, pole + 4, 128});
  for (int z = -60; z <= 60; ++z) {
    const auto x = static_cast<int>(std::sqrt(60 * 60 - z * z));
    lawn.set({64 - x, 0, 64 + z}, {64 + x, 1, 64 + z});
  }
  lawn.set({30, 0, 30}, {31, pole, 31});
  FillOptions options;
  options.walk = Walker();
  Progress unheard;
  std::vector<std::string> warnings;
  return fill_and_carve(lawn.octree(), options, Double3{6.4, 1, 6.4}, unheard, warn_into(warnings))
      .voxels;
}

TEST(Outdoors, TheSkyStaysOpenAndCostsNoMixedBlocks) {
  const WorldVoxels low = walked_lawn(60);
  const WorldVoxels high = walked_lawn(300);
  EXPECT_EQ(to_octree(high).mixed_blocks.size(), to_octree(low).mixed_blocks.size());
  for (int height = 3; height < 280; ++height)
    ASSERT_FALSE(has(high.solid, high.voxel_at({6.45, height * 0.1, 6.45}))) << height;
}

TEST(Outdoors, WallsOverhangAboveTheHeadAndLeaveRoomToJump) {
  const WorldVoxels lawn = walked_lawn(60);
  const auto wall_at = [&](double height) {
    Int3 voxel = lawn.voxel_at({6.45, 0.2 + height, 6.45});
    while (!has(lawn.solid, voxel)) ++voxel[0];
    return voxel[0];
  };
  EXPECT_EQ(wall_at(1.95), wall_at(0.05));
  EXPECT_EQ(wall_at(2.05), wall_at(0.05) - 1);
  EXPECT_EQ(wall_at(2.45), wall_at(0.05) - 1);
}

TEST(Discs, WidenASetAsTheirDefinitionSays) {
  for (int round = 0; round < 24; ++round) {
    Random random(round);
    Dense plain = random_dense(random, 12);
    if (round % 3 == 0) plain.set({0, 0, 0}, {31, 31, 31});
    // Some are wider than a brick.
    DiscWidths disc(1 + random.below(20));
    auto width = static_cast<int32_t>(disc.size()) - 1;
    for (int32_t& own : disc) own = std::exchange(width, std::max(0, width - int(random.below(3))));
    WorldVoxels voxels = in_scene_grid(plain.octree(), {});
    SetReader before(voxels.solid);
    const VoxelSet wider = widened(voxels.solid, disc);
    const VoxelBox& grid = wider.grid;
    for (int probe = 0; probe < 2000; ++probe) {
      Int3 at{};
      for (int axis = 0; axis < 3; ++axis) {
        at[axis] = grid.min[axis] +
                   static_cast<int32_t>(random.below(grid.max[axis] - grid.min[axis] + 1));
      }
      bool expected = false;
      for (auto z = 1 - static_cast<int>(disc.size()); z < std::ssize(disc); ++z) {
        for (int x = -disc[std::abs(z)]; x <= disc[std::abs(z)] && !expected; ++x)
          expected = !before.is_free(at[0] + x, at[2] + z, {at[1], at[1] + 1});
      }
      ASSERT_EQ(has(wider, at), expected) << round;
      ASSERT_EQ(before.is_free(at[0], at[2], {at[1] - 20, at[1] + 3}),
                !has_any(voxels.solid, Side::kIn,
                         {{at[0], at[1] - 20, at[2]}, {at[0], at[1] + 2, at[2]}}));
    }
  }
}

}  // namespace
}  // namespace splatkiln::test
