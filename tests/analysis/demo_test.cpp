#include <set>

#include "analysis/demo_scene.hpp"
#include "cpu/backend.hpp"
#include "operations/load_scene.hpp"
#include "support/files.hpp"
#include "support/obvious_voxels.hpp"

namespace splatkiln::test {
namespace {

Scene demo(uint64_t splats, uint64_t seed = 1) {
  const Recipe recipe(make_demo_scene({splats, seed}));
  Progress unheard;
  return load_scene(recipe, {true, false}, cpu::portable_kernels(), unheard).scene;
}

TEST(Demo, HasAsManyValidSplatsAsAsked) {
  for (const uint64_t count : {1, 2, 99, 100, 257, 5000})
    EXPECT_EQ(demo(count).splats.size(), count);
}

TEST(Demo, DependsOnItsSeedAlone) {
  EXPECT_EQ(bytes_of(demo(3000, 5).splats), bytes_of(demo(3000, 5).splats));
  EXPECT_NE(bytes_of(demo(3000, 5).splats), bytes_of(demo(3000, 6).splats));
}

TEST(Demo, HasThinSplatsHarmonicsAndAFewGiants) {
  const Scene scene = demo(20'000);
  int giants = 0;
  for (const Splat& splat : scene.splats.span()) {
    const auto [thinnest, widest] =
        std::minmax({splat.log_scale[0], splat.log_scale[1], splat.log_scale[2]});
    giants += widest > 0 ? 1 : 0;
    ASSERT_TRUE(widest > 0 || widest - thinnest > 2);
  }
  EXPECT_EQ(giants, 6);
  EXPECT_GT(std::set(scene.sh_bytes.span().begin(), scene.sh_bytes.span().end()).size(), 2);
}

// Whether a walker 0.3 m wide and 1.7 m tall, who steps over 0.3 m, can stand there.
bool can_stand(const Octree& octree, const Double3& feet) {
  if (!is_solid_at(octree, {feet[0], feet[1] - 0.025, feet[2]})) return false;
  for (int probe = 0; probe < 9 * 28; ++probe) {
    const int layer = probe / 9;
    const Double3 at{feet[0] + 0.15 * (probe % 3 - 1), feet[1] + 0.325 + 0.05 * layer,
                     feet[2] + 0.15 * (probe / 3 % 3 - 1)};
    if (is_solid_at(octree, at)) return false;
  }
  return !is_solid_at(octree, {feet[0], feet[1] + 0.025, feet[2]});
}

TEST(Demo, CanBeWalkedFromRoomToRoomAndUpstairsButNotLeft) {
  const Scene scene = demo(DemoOptions{}.splats);
  Progress unheard;
  const auto backend = cpu::make_backend(*cpu::supported_kernels().front());
  const Octree octree =
      backend->build_octree(*backend->rasterize(scene.splats.span(), {}, unheard), unheard);

  // In voxels.
  Voxels reached;
  for (std::vector<Voxel> wanted{{-20, 1, 0}}; !wanted.empty();) {
    const auto [x, y, z] = wanted.back();
    wanted.pop_back();
    if (reached.contains({x, y, z}) ||
        !can_stand(octree, {0.05 * x + 0.025, 0.05 * y, 0.05 * z + 0.025}))
      continue;
    reached.insert({x, y, z});
    ASSERT_TRUE(std::abs(x) < 100 && std::abs(z) < 80);
    for (int up = -6; up <= 6; ++up)
      wanted.insert(
          wanted.end(),
          {{x - 2, y + up, z}, {x + 2, y + up, z}, {x, y + up, z - 2}, {x, y + up, z + 2}});
  }
  EXPECT_TRUE(reached.contains({50, 1, -30})) << "bedroom";
  EXPECT_TRUE(reached.contains({60, 1, 30})) << "kitchen";
  EXPECT_TRUE(reached.contains({50, 55, 0})) << "loft";
}

}  // namespace
}  // namespace splatkiln::test
