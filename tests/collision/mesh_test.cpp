#include "collision/mesh.hpp"

#include "core/parallel.hpp"
#include "support/dense_voxels.hpp"
#include "support/files.hpp"
#include "support/meshes.hpp"

namespace splatkiln::test {
namespace {

TriangleMesh mesh_of(const Dense& dense, MeshShape shape) {
  return collision_mesh(in_scene_grid(dense.octree(), {}), shape);
}

// Quarters are exact in a float, and so is the volume.
Dense noise(Random& random, const Int3& sides, double share) {
  Dense dense({-1, 2, 0}, 0.25, sides);
  for (uint8_t& cell : dense.cells) cell = random.between(0, 1) < share ? 1 : 0;
  return dense;
}

Dense shapes_or_noise(int seed) {
  Random random(seed);
  if (seed % 2 == 0) return noise(random, {20, 8, 4}, random.between(0.02, 0.98));
  Dense dense = random_dense(random, 9);
  dense.corner = {-1, 2, 0};
  dense.size = 0.25;
  return dense;
}

int open_faces(const Dense& dense) {
  int faces = 0;
  dense.for_each([&](const Int3& voxel) {
    for (int face = 0; face < 6 && dense.has(voxel); ++face) {
      Int3 next = voxel;
      next[face / 2] += face % 2 * 2 - 1;
      faces += dense.has(next) ? 0 : 1;
    }
  });
  return faces;
}

TEST(Meshes, OfFacesHaveExactlyTheVoxelsVolumeAndArea) {
  for (int seed = 0; seed < 60; ++seed) {
    const Dense dense = shapes_or_noise(seed);
    const TriangleMesh mesh = mesh_of(dense, MeshShape::kFaces);
    ASSERT_TRUE(is_closed(mesh)) << seed;
    EXPECT_NEAR(volume_of(mesh) * 64, static_cast<double>(dense.count()), 1e-6) << seed;
    EXPECT_NEAR(area_of(mesh) * 16, open_faces(dense), 1e-6) << seed;
  }
}

TEST(Meshes, AreClosedAroundTheSolidVoxelsAlone) {
  for (int seed = 0; seed < 60; ++seed) {
    const Dense dense = shapes_or_noise(seed);
    const TriangleMesh mesh =
        mesh_of(dense, seed % 3 == 0 ? MeshShape::kFaces : MeshShape::kSmooth);
    ASSERT_TRUE(is_closed(mesh)) << seed;
    Random random(seed);
    dense.for_each([&](const Int3& voxel) {
      if (random.below(dense.cells.size()) >= 60) return;
      EXPECT_NEAR(winding_around(mesh, dense.centre_of(voxel)), dense.has(voxel), 1e-6) << seed;
    });
  }
}

TEST(Meshes, ThatAreSmoothHaveEachVertexOnAFaceOfTheVoxels) {
  for (int seed = 0; seed < 20; ++seed) {
    const Dense dense = shapes_or_noise(seed);
    const TriangleMesh mesh = mesh_of(dense, MeshShape::kSmooth);
    for (const auto& [x, y, z] : mesh.positions.span()) {
      ASSERT_NE(dense.has(dense.voxel_at({x - 0.01, y - 0.01, z - 0.01})),
                dense.has(dense.voxel_at({x + 0.01, y + 0.01, z + 0.01})));
    }
  }
}

// A vertex depends on the 3 x 3 x 2 voxels around a face, which this much noise samples densely.
TEST(Meshes, OfMuchNoiseAreClosedAndTheSameOnAnyNumberOfThreads) {
  Random random(1);
  const Dense dense = noise(random, {48, 44, 40}, 0.5);
  std::array<TriangleMesh, 2> meshes;
  for (const int many : {0, 1})
    with_threads(1 + 6 * many, [&] { meshes[many] = mesh_of(dense, MeshShape::kSmooth); });
  EXPECT_TRUE(is_closed(meshes[0]));
  EXPECT_TRUE(same_bytes(bytes_of(meshes[0].positions) + bytes_of(meshes[0].triangles),
                         bytes_of(meshes[1].positions) + bytes_of(meshes[1].triangles)));
}

TEST(Meshes, MergeFlatPartsAcrossBricks) {
  const Dense box = Dense({}, 0.25, {80, 40, 64}).set({0, 3, 5}, {79, 33, 47});
  EXPECT_EQ(mesh_of(box, MeshShape::kFaces).triangles.size(), 12);
  // Six sides, twelve bevels and eight corners.
  EXPECT_EQ(mesh_of(box, MeshShape::kSmooth).triangles.size(), 6 * 2 + 12 * 2 + 8);
  EXPECT_EQ(mesh_of(Dense({}, 0.25, {8, 8, 8}), MeshShape::kSmooth).triangles.size(), 0);
}

}  // namespace
}  // namespace splatkiln::test
