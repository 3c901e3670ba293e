#include "edit/transform.hpp"

#include <numeric>

#include "core/footprint.hpp"
#include "edit/mover.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

Transform any_transform(Random& random) {
  Transform transform = Transform::of_degrees(
      {random.between(-180, 180), random.between(-180, 180), random.between(-180, 180)});
  transform.translation = {random.between(-9, 9), random.between(-9, 9), random.between(-9, 9)};
  transform.scale = random.between(0.1, 3);
  return transform;
}

TEST(Transforms, TurnAboutXThenYThenZ) {
  EXPECT_THAT(Transform::of_degrees({90, 0, 0})({0, 1, 0}),
              Pointwise(DoubleNear(1e-15), Double3{0, 0, 1}));
  EXPECT_THAT(Transform::of_degrees({90, 90, 90})({1, 2, 3}),
              Pointwise(DoubleNear(1e-14), Double3{3, 2, -1}));
  EXPECT_EQ(Transform::of_ply_frame().rotation_matrix(),
            (Matrix3{{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}}));
}

TEST(Transforms, ComposeAsTheyApply) {
  Random random(1);
  for (int round = 0; round < 50; ++round) {
    const Transform first = any_transform(random);
    const Transform second = any_transform(random);
    EXPECT_THAT(second.after(first)({1, -2, 3}),
                Pointwise(DoubleNear(1e-12), second(first({1, -2, 3}))));
  }
}

TEST(Transforms, AreSkippedOnlyWhereTheyDoNothing) {
  EXPECT_FALSE(Mover(Transform::of_ply_frame().after(Transform::of_ply_frame())).moves());
  EXPECT_TRUE(Mover(Transform::of_degrees({0, 0.001, 0})).moves());
}

TEST(Transforms, CarryASplatsAxesAlong) {
  Random random(2);
  for (int round = 0; round < 50; ++round) {
    const Transform transform = any_transform(random);
    // The tip of a splat's first axis, in the frame of its values.
    const auto tip_of = [](const Splat& splat) {
      const WorldGaussian gaussian = world_gaussian(splat);
      Double3 tip{};
      for (int i = 0; i < 3; ++i)
        tip[i] = (i < 2 ? -1 : 1) * (gaussian.centre[i] + gaussian.sigma[0] * gaussian.axes[0][i]);
      return tip;
    };
    Splat splat = random.splat(1, 0.1, 1);
    const Double3 expected = transform(tip_of(splat));
    Mover(transform).move(splat, {splat.position[0], splat.position[1], splat.position[2]});
    EXPECT_THAT(tip_of(splat), Pointwise(DoubleNear(1e-5), expected));
  }
}

TEST(Transforms, ShowTheSameColourFromTheTurnedSide) {
  Random random(3);
  for (int round = 0; round < 60; ++round) {
    const Transform turn{{}, any_transform(random).rotation};
    const size_t width = sh_per_channel(1 + round % 3);
    std::vector<float> row(3 * width);
    for (float& value : row) value = random.between(-1, 1);
    const auto blue_from = [&](const Double3& direction) {
      return std::inner_product(row.end() - static_cast<ptrdiff_t>(width), row.end(),
                                sh_basis(direction).begin(), 0.0);
    };
    const Double3 direction = Transform{{}, any_transform(random).rotation}({1, 0, 0});
    const double before = blue_from(direction);
    Mover(turn).turn_harmonics(row);
    EXPECT_NEAR(blue_from(turn(direction)), before, 1e-6);
  }
}

}  // namespace
}  // namespace splatkiln::test
