#include "collision/simplify.hpp"

#include <map>

#include "collision/mesh.hpp"
#include "support/dense_voxels.hpp"
#include "support/meshes.hpp"

namespace splatkiln::test {
namespace {

TEST(Simplifying, MeetsAnyBudgetAndLeavesNoHole) {
  for (int round = 0; round < 30; ++round) {
    Random random(round);
    TriangleMesh mesh = collision_mesh(in_own_grid(random_dense(random, 6).octree()),
                                       round % 2 == 0 ? MeshShape::kSmooth : MeshShape::kFaces);
    const size_t budget = 12 + random.below(mesh.triangles.size() / (1 + round % 5 * 10) + 1);
    simplify(mesh, budget);
    EXPECT_LE(mesh.triangles.size(), budget);
    std::map<std::pair<uint32_t, uint32_t>, int> balance;
    std::vector<bool> is_used(mesh.positions.size());
    for (const UInt3& triangle : mesh.triangles.span()) {
      for (int corner = 0; corner < 3; ++corner) {
        const uint32_t from = triangle[corner];
        const uint32_t to = triangle[(corner + 1) % 3];
        ASSERT_NE(from, to);
        balance[std::minmax(from, to)] += from < to ? 1 : -1;
        is_used.at(from) = true;
      }
    }
    for (const auto& [edge, count] : balance) ASSERT_EQ(count, 0) << round;
    EXPECT_EQ(std::ranges::count(is_used, false), 0);
  }
}

TEST(Simplifying, SmoothsABumpyFloorAndKeepsTheDoorway) {
  Dense house({}, 0.1, {64, 32, 64});
  house.set({}, {63, 31, 63}).set({4, 4, 4}, {59, 27, 59}, false).set({30, 0, 0}, {32, 31, 63});
  house.set({30, 4, 20}, {32, 23, 28}, false);
  for (int x = 5; x < 59; x += 3) {
    for (int z = 5; z < 59; z += 3) house.set({x, 4, z}, {x, 4, z});
  }
  TriangleMesh mesh = collision_mesh(in_own_grid(house.octree()), MeshShape::kSmooth);
  const double volume = volume_of(mesh);
  ASSERT_GT(mesh.triangles.size(), 3000);
  EXPECT_EQ(simplify(mesh, mesh.triangles.size()), 0);
  EXPECT_GT(simplify(mesh, 300), 0);
  // The floor is at 0.4, and the bumps' tops at 0.5.
  for (int i = 0; i < 64; ++i) {
    const double x = 0.713 + 0.7 * (i % 8);
    const double z = 0.731 + 0.6 * (i >> 3);
    EXPECT_NEAR(winding_around(mesh, {x, 0.39, z}), 1, 1e-6);
    EXPECT_NEAR(winding_around(mesh, {x, 0.51, z}), 0, 1e-6);
  }
  // Losing a bevel moves a whole wall by up to half a voxel.
  EXPECT_NEAR(volume_of(mesh), volume, area_of(mesh) * house.size / 4);
  EXPECT_NEAR(winding_around(mesh, {3.15, 1.4, 2.45}), 0, 1e-6);
  EXPECT_NEAR(winding_around(mesh, {3.15, 1.4, 4.5}), 1, 1e-6);
}

}  // namespace
}  // namespace splatkiln::test
