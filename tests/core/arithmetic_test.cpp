#include <cmath>

#include "core/footprint.hpp"
#include "core/quantize.hpp"
#include "support/files.hpp"
#include "support/obvious_compress.hpp"
#include "support/obvious_voxels.hpp"

namespace splatkiln::test {
namespace {

TEST(ExpLog, AgreeWithTheMathsLibrary) {
  Random random(1);
  for (int i = 0; i < 100'000; ++i) {
    const double x = double{random.between(-1, 1)} * random.between(0, i % 2 == 0 ? 2 : 199);
    const double y = std::exp(x);
    ASSERT_NEAR(portable_exp(x), y, 5e-16 * y) << x;
    ASSERT_NEAR(portable_log(y), std::log(y), 5e-16 * std::abs(x) + 1e-30) << x;
  }
  EXPECT_EQ(portable_exp(-kInfinity), 0);
  EXPECT_EQ(portable_exp(0), 1);
  EXPECT_TRUE(std::isfinite(portable_exp(kInfinity)));
}

TEST(OpacityTable, GivesTheRoundedSigmoidOnBothSidesOfEachStep) {
  const OpacityTable& table = opacity_table();
  std::vector<float> logits{-kInfinity, -100, 0, -0.0F, 100, kInfinity};
  for (const float step : std::span(table.next_byte_from).first(255)) {
    logits.insert(logits.end(),
                  {step, std::nextafter(step, -kInfinity), std::nextafter(step, kInfinity)});
  }
  Random random(2);
  for (int i = 0; i < 100'000; ++i) logits.push_back(random.between(-8, 8));
  for (const float logit : logits)
    ASSERT_EQ(table.byte(logit), obvious_opacity_byte(logit)) << logit;
}

// The definition, in the PLY frame and in doubles: alpha exp(-m^2 / 2) at the voxel's nearest
// point.
double defined_density(const Splat& splat, const Double3& world_corner, double size) {
  Double3 offset{};
  for (int axis = 0; axis < 3; ++axis) {
    const double low = axis < 2 ? -world_corner[axis] - size : world_corner[axis];
    offset[axis] = std::clamp<double>(splat.position[axis], low, low + size) - splat.position[axis];
  }
  // Turns the offset by the inverse rotation: v - 2w (u x v) + 2 u x (u x v), for unit (w, u).
  const auto cross = [](const Double3& a, const Double3& b) {
    return Double3{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  };
  const double w = splat.rotation[0];
  const Double3 u{splat.rotation[1], splat.rotation[2], splat.rotation[3]};
  const double squared_length = w * w + u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
  const Double3 once = cross(u, offset);
  const Double3 twice = cross(u, once);
  double distance = 0;
  for (int i = 0; i < 3; ++i) {
    distance += std::pow((offset[i] + 2 * (twice[i] - w * once[i]) / squared_length) /
                             std::exp(double{splat.log_scale[i]}),
                         2);
  }
  return std::exp(-distance / 2) / (1 + std::exp(-double{splat.opacity_logit}));
}

TEST(Density, FollowsItsDefinitionAtAnyDistanceFromTheOrigin) {
  Random random(3);
  int partial = 0;
  for (int i = 0; i < 20'000; ++i) {
    const Splat splat = random.splat(i % 2 == 0 ? 1 : 1e5, 0.01, 0.3);
    const VoxelGrid grid = grid_for({splat}, {});
    const Footprint footprint = FootprintMaker(grid, 0.1)(splat);
    Float3 voxel{};
    Double3 corner{};
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] = std::round(random.between(footprint.first[axis], footprint.last[axis]));
      corner[axis] = (4 * grid.first_block[axis] + voxel[axis]) * 0.05;
    }
    const double share =
        std::min(1.0, defined_density(splat, corner, 0.05) / -std::log(1 - double{0.1F}));
    ASSERT_NEAR(voxel_density(footprint, voxel), share * kSolidDensity,
                1 + 5e-5 * share * kSolidDensity);
    partial += share > 0.01 && share < 1 ? 1 : 0;
  }
  EXPECT_GT(partial, 1000);
}

TEST(Density, LiesWithinItsBounds) {
  Random random(4);
  int with_a_floor = 0;
  for (int i = 0; i < 20'000; ++i) {
    const Splat splat =
        random.splat(1, std::array{1e-9, 0.01, 30.0}[i % 3], i % 2 == 0 ? 0.5 : 3000);
    const Footprint footprint =
        FootprintMaker(grid_for({splat}, {}), std::array{0.001, 0.1, 0.999, 0.9}[i % 4])(splat);
    const uint32_t side = 4U << random.below(6);
    Float3 corner{};
    for (int axis = 0; axis < 3; ++axis) {
      const double reach = (footprint.last[axis] - footprint.first[axis]) * random.between(0, 0.5);
      corner[axis] = footprint.centre[axis] + std::round(random.between(-reach - side, reach));
    }
    const DensityBounds bounds = density_bounds(footprint, corner, static_cast<float>(side));
    with_a_floor += bounds.least > 0 ? 1 : 0;
    for (uint32_t probe = 0; probe < 40; ++probe) {
      Float3 voxel = corner;
      for (int axis = 0; axis < 3; ++axis)
        voxel[axis] += static_cast<float>(probe < 8 ? octant_half(probe, axis) * (side - 1)
                                                    : random.below(side));
      ASSERT_GE(voxel_density(footprint, voxel), bounds.least) << i;
      ASSERT_LE(voxel_density(footprint, voxel), bounds.greatest) << i;
    }
  }
  EXPECT_GT(with_a_floor, 1000);
}

}  // namespace
}  // namespace splatkiln::test
