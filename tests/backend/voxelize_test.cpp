#include <map>

#include "backend/backends.hpp"
#include "backend/fog.hpp"
#include "support/obvious_voxels.hpp"

namespace splatkiln::test {
namespace {

Octree voxelize(Backend& backend, Progress& progress, const Splats& splats,
                const VoxelOptions& options) {
  return backend.build_octree(*backend.rasterize(splats, options, progress), progress);
}

// Brute force is slow, and every back end asks for the same.
const Voxels& expected_voxels(const Splats& splats, const VoxelGrid& grid,
                              const VoxelOptions& options) {
  static std::map<std::string, Voxels> known;
  const auto [place, is_new] = known.try_emplace(
      bytes_of(splats) + bytes_of(grid.first_block) + bytes_of(grid.blocks) +
      bytes_of(std::array{grid.voxel_size, options.opacity}) + bytes_of(std::array{options.model}));
  if (is_new)
    place->second =
        obvious_cleanup(obvious_rasterize(splats, grid, options.opacity, options.model));
  return place->second;
}

enum class Outcome { kSomeSolid, kNoneSolid };

std::function<void(Backend&, Progress&)> voxelizes_right(const Splats& splats,
                                                         const VoxelOptions& options = {},
                                                         Outcome outcome = Outcome::kSomeSolid) {
  return [&splats, options, outcome](Backend& backend, Progress& progress) {
    const VoxelGrid grid = grid_for(splats, options);
    const Voxels& expected = expected_voxels(splats, grid, options);
    ASSERT_EQ(expected.empty(), outcome == Outcome::kNoneSolid);
    EXPECT_TRUE(encodes(voxelize(backend, progress, splats, options), expected, grid));
  };
}

TEST_P(EachBackend, VoxelizesAnyCount) {
  with_backend(voxelizes_right({}, {}, Outcome::kNoneSolid));
  with_backend(voxelizes_right({ball({0.3, -0.2, 0.1}, 0.08)}));
  for (const size_t count : {255, 256, 257, 2500}) {
    SCOPED_TRACE(count);
    with_backend(voxelizes_right(random_splats(count, count)));
  }
}

TEST_P(EachBackend, KeepsANanometreApartFromNoThickness) {
  // A disc that passes a tenth of a micrometre beside the nearest points of the voxels along x.
  Splat disc = ball({0.01, 0.01, 0.01}, 0.1);
  disc.rotation = {1, 0, 1e-6F, 0};
  with_backend([&](Backend& backend, Progress& progress) {
    for (const float thickness : {-20.0F, -kInfinity}) {
      disc.log_scale[2] = thickness;
      EXPECT_EQ(is_solid_at(voxelize(backend, progress, {disc}, {}), {0.07, 0.01, 0.01}),
                thickness == -kInfinity);
    }
  });
}

TEST_P(EachBackend, VoxelizesWatertightly) {
  Splats splats = random_splats(900, 21, 0.5, 1e-5, 0.06);
  for (size_t i = 0; i < splats.size(); i += 3) splats[i].log_scale[i % 9 / 3] = -kInfinity;
  for (Splat large : random_splats(3, 22, 0.3, 0.1, 0.2)) {
    large.opacity_logit = -1;
    splats.push_back(large);
  }
  for (const double opacity : {0.001, 0.5})
    with_backend(voxelizes_right(splats, {.opacity = opacity, .model = VoxelModel::kWatertight}));
  const Box<double> box{{-0.1, -0.1, -0.1}, {0.1, 0.1, 0.1}};
  with_backend(
      voxelizes_right({splats[0], ball({}, 1e30)}, {.box = box, .model = VoxelModel::kWatertight}));
  with_backend(voxelizes_right({ball({}, 0.1)}, {.opacity = 0, .model = VoxelModel::kWatertight}));
}

TEST_P(EachBackend, AddsUpFaintDuplicates) {
  Splat faint = random_splats(1, 6, 0.5, 0.03, 0.1).front();
  faint.opacity_logit = -7;
  with_backend(voxelizes_right({faint}, {}, Outcome::kNoneSolid));
  with_backend(voxelizes_right(Splats(400, faint)));
}

TEST_P(EachBackend, AddsUpListsOfEveryLength) {
  // Each pile is solid only if its last splat counts too, wherever a list is cut.
  Splats splats;
  for (const int pile : {1, 7, 8, 9, 31, 32, 33, 64, 65, 97}) {
    Splat faint =
        ball({0.6 * static_cast<double>(splats.size() % 11), 0.1 + 0.01 * pile, 0.1}, 0.03);
    const double opacity = -std::log(0.9) / (pile - 0.5);
    faint.opacity_logit = static_cast<float>(std::log(opacity / (1 - opacity)));
    splats.insert(splats.end(), pile, faint);
  }
  with_backend(voxelizes_right(splats));
}

TEST_P(EachBackend, SaturatesUnderManyOpaqueSplats) {
  // Their densities would wrap around in 32 bits. They cannot be split to fit a tiny memory.
  const Splats splats(4096, ball({0.1, 0.1, 0.1}, 0.02));
  if (GetParam().gpu_memory == 0) return with_backend(voxelizes_right(splats));
  EXPECT_THAT(error_of([&] { with_backend(voxelizes_right(splats)); }), HasSubstr("GPU memory"));
}

TEST_P(EachBackend, VoxelizesGiantsAmongSmallSplats) {
  Splats splats = random_splats(200, 7, 0.9);
  for (Splat giant : random_splats(3, 8, 0.2, 0.15, 0.3)) {
    giant.opacity_logit = splats.size() == 200 ? 3 : -3;
    splats.push_back(giant);
  }
  with_backend(voxelizes_right(splats));
}

TEST_P(EachBackend, VoxelizesFog) {
  Splats splats = fog_splats(240, 14, 1.5, 0.2, 3);
  for (const Splat& small : random_splats(20, 15)) splats.push_back(small);
  const Box<double> box{{-0.7, -0.3, -0.3}, {0.7, 0.3, 0.3}};
  for (const VoxelModel model : {VoxelModel::kStandard, VoxelModel::kWatertight}) {
    with_backend(voxelizes_right(splats, {.box = box, .model = model}));
  }
}

TEST_P(EachBackend, VoxelizesNeedlesAndFlatSplats) {
  Splats splats = random_splats(60, 9, 0.4, 0.05, 0.15);
  for (size_t i = 0; i < splats.size(); ++i) {
    splats[i].log_scale[2] = std::array{-7.0F, -15.0F, -40.0F, -kInfinity}[i % 4];
    if (i % 3 == 0) splats[i].log_scale[1] = splats[i].log_scale[2];
    if (i % 5 == 0) splats[i].rotation = {1, 0, 0, 0};
  }
  with_backend(voxelizes_right(splats));
}

TEST_P(EachBackend, VoxelizesFarFromTheOriginAndFarApart) {
  Splats splats = random_splats(150, 10, 0.3, 0.02, 0.06);
  for (Splat& splat : splats) splat.position[0] += 2e5F;
  with_backend(voxelizes_right(splats));
  splats.push_back(ball({-1.9e5, 7000, -3000}, 0.1));
  with_backend(voxelizes_right(splats));
}

TEST_P(EachBackend, HonoursEveryOpacityThreshold) {
  const Splats splats = random_splats(300, 11, 0.2, 0.02, 0.08);
  for (const double opacity : {0.0, 0.001, 0.5, 0.999}) {
    SCOPED_TRACE(opacity);
    with_backend(voxelizes_right(splats, {0.05, opacity}));
  }
  with_backend(voxelizes_right(splats, {0.05, 1}, Outcome::kNoneSolid));
}

TEST_P(EachBackend, VoxelizesAtAnySize) {
  for (const double size : {1e-6, 0.037, 3000.0}) {
    with_backend(voxelizes_right(random_splats(100, 12, 6 * size, size / 4, size), {size, 0.1}));
  }
}

TEST_P(EachBackend, ClipsToABox) {
  Splats splats = random_splats(400, 13, 0.8);
  splats.push_back(ball({-400, 0.1, 0}, 186));
  splats.push_back(ball({3e38, 0, -3e38}, 1));
  VoxelOptions options;
  options.box = {{-0.33, -0.5, 0.02}, {0.61, 0.13, 0.7}};
  with_backend(voxelizes_right(splats, options));
}

TEST_P(EachBackend, CollapsesASolidRoot) {
  VoxelOptions options;
  options.box = {{0.01, 0.01, 0.01}, {204.7, 204.7, 204.7}};
  with_backend([&](Backend& backend, Progress& progress) {
    const Octree octree = voxelize(backend, progress, {ball({}, 1e4)}, options);
    EXPECT_EQ(octree.depth, 10);
    ASSERT_EQ(octree.nodes.size(), 1);
    EXPECT_EQ(octree.nodes[0], 0xff000000);
  });
}

TEST_P(EachBackend, RefusesWhatTheFormatCannotHold) {
  with_backend([](Backend& backend, Progress& progress) {
    const auto with_ball_at = [&](double x) {
      return error_of([&] {
        voxelize(backend, progress, {ball({1, 1, 1}, 0.1), ball({x, 1, 1}, 0.1)}, {});
      });
    };
    EXPECT_EQ(with_ball_at(26'210), "no error");
    EXPECT_THAT(with_ball_at(26'220), HasSubstr("the solid voxels span"));
    EXPECT_THAT(with_ball_at(1e30), HasSubstr("the scene spans"));
  });
}

}  // namespace
}  // namespace splatkiln::test
