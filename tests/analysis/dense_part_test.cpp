#include "analysis/dense_part.hpp"

#include "support/files.hpp"

namespace splatkiln::test {
namespace {

void add(Splats& splats, size_t count, float z, double reach) {
  for (Splat splat : random_splats(count, splats.size(), reach)) {
    splat.position[2] += z;
    splats.push_back(splat);
  }
}

void expect_z_range(const Splats& splats, double low, double high) {
  const DensePart part = find_dense_part(splats);
  EXPECT_THAT(part.box.min[2], AllOf(testing::Le(low), testing::Gt(low - 2)));
  EXPECT_THAT(part.box.max[2], AllOf(testing::Ge(high), testing::Lt(high + 2)));
  EXPECT_FALSE(overlap(part.box, {part.middle, part.middle}).empty());
}

TEST(DensePart, LeavesOutASkyAndAClumpOfFloaters) {
  Splats splats;
  add(splats, 40'000, 3, 5);
  expect_z_range(splats, -2, 8);
  add(splats, 10'000, 0, 2000);
  add(splats, 500, 21'000, 0.1);
  expect_z_range(splats, -2, 8);
}

TEST(DensePart, KeepsASmallerRoomFarAway) {
  Splats splats;
  add(splats, 40'000, 0, 5);
  add(splats, 5000, 60, 2);
  expect_z_range(splats, -5, 62);
}

TEST(DensePart, HoldsASceneOfOnePoint) {
  Splat faint = ball({1, 2, 3}, 0.1);
  faint.opacity_logit = -9;
  expect_z_range({faint}, 2.7, 3.3);
  expect_z_range(Splats(100, ball({1, 2, 3}, 0.1)), 2.7, 3.3);
}

}  // namespace
}  // namespace splatkiln::test
