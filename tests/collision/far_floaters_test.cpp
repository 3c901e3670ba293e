#include "collision/set_search.hpp"
#include "cpu/backend.hpp"
#include "support/dense_voxels.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

class FarFloaters : public testing::Test {
 protected:
  static constexpr double kSize = 0.1;

  // A square with a bump, so that a fill has something to go under.
  static Splats ground_at(const Double3& corner, int side) {
    Splats splats{ball({corner[0] + 1, corner[1] + 0.5, corner[2] + 1}, 0.2)};
    for (int x = 0; x < side; ++x) {
      for (int z = 0; z < side; ++z)
        splats.push_back(ball({corner[0] + kSize * x, corner[1], corner[2] + kSize * z}, 0.04));
    }
    return splats;
  }

  [[nodiscard]] WorldVoxels filled(Splats splats, const Splats& more = {}) const {
    splats.insert(splats.end(), more.begin(), more.end());
    Progress unheard;
    VoxelOptions voxels;
    voxels.size = kSize;
    const auto backend = cpu::make_backend(cpu::portable_kernels());
    const Octree plain = backend->build_octree(
        *backend->rasterize(std::span<const Splat>(splats), voxels, unheard), unheard);
    return fill_and_carve(plain, options, Double3{3, 0.3, 3}, unheard, [](const Diagnostic&) {})
        .voxels;
  }

  // Everywhere in the grid of `expected`.
  static void expect_voxels_of(const WorldVoxels& expected, const WorldVoxels& found) {
    const Dense dense(to_octree(expected));
    size_t wrong = 0;
    dense.for_each([&](const Int3& voxel) {
      wrong += has(found.solid, found.voxel_at(dense.centre_of(voxel))) != dense.has(voxel) ? 1 : 0;
    });
    EXPECT_EQ(wrong, 0);
  }

  static size_t nodes_of(const WorldVoxels& voxels) { return to_octree(voxels).nodes.size(); }

  // The last are a pair, with a gap that the external fill leaves open.
  static std::vector<Splats> floaters() {
    Splat invisible = ball({1000, 1000, 1000}, 0.01);
    invisible.opacity_logit = -10;
    return {{invisible},
            {ball({2, 1000, 2}, 0.1)},
            {ball({2, -1000, 2}, 0.1)},
            {ball({-1000, 300, 1000}, 0.1), ball({-1000.7, 300, 1000}, 0.1)}};
  }

  const Splats ground = ground_at({0.03, 0.03, 0.03}, 50);
  FillOptions options;
};

TEST_F(FarFloaters, AddLittleToAnyStep) {
  Splats room = ground_at({0.03, 1.03, 0.03}, 50);
  room.insert(room.end(), ground.begin(), ground.end());
  for (const FillOptions& steps : {FillOptions{std::nullopt, 0.8, std::nullopt},
                                   {0.8, std::nullopt, std::nullopt},
                                   {std::nullopt, 0.8, Body{0.2, 0.1}},
                                   {std::nullopt, std::nullopt, std::nullopt, Walker()}}) {
    options = steps;
    const Splats& scene = options.external_fill ? room : ground;
    const size_t alone = nodes_of(filled(scene));
    for (const Splats& more : floaters()) EXPECT_LT(nodes_of(filled(scene, more)), 2 * alone);
  }
}

TEST_F(FarFloaters, LeaveTheGroundAsItIs) {
  options.floor_fill = 0.8;
  WorldVoxels alone = filled(ground);
  // The walls may end a block lower than the scene's own bounds put them.
  alone.crop({alone.solid.grid.min, alone.voxel_at({9, 0.7, 9})});
  for (const Splats& more : floaters()) expect_voxels_of(alone, filled(ground, more));
}

TEST_F(FarFloaters, AreNotMistakenForFarGround) {
  options.floor_fill = 0.8;
  for (const int side : {22, 50}) {
    const Splats island = ground_at({1000.03, 200.03, -999.97}, side);
    const WorldVoxels both = filled(ground, island);
    size_t apart = 0;
    for (const Splats& part : {ground, island}) {
      WorldVoxels alone = filled(part);
      apart += nodes_of(alone);
      alone.crop({alone.solid.grid.min, moved(alone.solid.grid, {0, -4, 0}).max});
      expect_voxels_of(alone, both);
    }
    EXPECT_LT(nodes_of(both), 2 * apart);
  }
}

TEST_F(FarFloaters, AreOnlyThoseBeyond512Voxels) {
  options.floor_fill = 0.8;
  EXPECT_GT(filled(ground, {ball({2, 45, 2}, 0.1)}).bounds.max[1], 45);
  EXPECT_LT(filled(ground, {ball({2, 80, 2}, 0.1)}).bounds.max[1], 2);
}

}  // namespace
}  // namespace splatkiln::test
