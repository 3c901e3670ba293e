// -F and -C against versions that visit every voxel.
#include <map>

#include "backend/backends.hpp"
#include "core/footprint.hpp"
#include "edit/voxel_filters.hpp"
#include "support/obvious_voxels.hpp"

namespace splatkiln::test {
namespace {

Voxel voxel_at(const Double3& point, const VoxelGrid& grid) {
  Voxel voxel{};
  for (int i = 0; i < 3; ++i)
    voxel[i] = static_cast<int>(std::floor((point[i] - grid.bounds().min[i]) / grid.voxel_size));
  return voxel;
}

Voxels obvious_cluster(Voxels solid, Voxel seed, const VoxelGrid& grid) {
  for (int i = 0; i < 3; ++i)
    seed[i] = std::clamp(seed[i], 0, static_cast<int>(4 * grid.blocks[i] - 1));
  const auto rank = [&](const Voxel& v) {
    return std::array{std::max({abs(v[0] - seed[0]), abs(v[1] - seed[1]), abs(v[2] - seed[2])}),
                      v[2], v[1], v[0]};
  };
  std::vector<Voxel> next{
      *std::min_element(solid.begin(), solid.end(),
                        [&](const Voxel& a, const Voxel& b) { return rank(a) < rank(b); })};
  Voxels cluster;
  while (!next.empty()) {
    const Voxel voxel = next.back();
    next.pop_back();
    if (solid.erase(voxel) == 0) continue;
    cluster.insert(voxel);
    for (int face = 0; face < 6; ++face) next.emplace_back(voxel)[face / 2] += face % 2 * 2 - 1;
  }
  return cluster;
}

bool obviously_stays(const Splat& splat, const Voxels& solid, const VoxelGrid& grid,
                     const VoxelFilter& filter) {
  const WorldGaussian gaussian = world_gaussian(splat);
  if (solid.contains(voxel_at(gaussian.centre, grid))) return true;
  const Voxel low = voxel_at(world_bounds(splat).min, grid);
  const Voxel high = voxel_at(world_bounds(splat).max, grid);
  const auto hits = std::count_if(solid.begin(), solid.end(), [&](const Voxel& voxel) {
    double square = 0;
    for (int i = 0; i < 3; ++i) {
      if (voxel[i] >> 2 < low[i] >> 2 || voxel[i] >> 2 > high[i] >> 2) return false;
      double along = 0;
      for (int k = 0; k < 3; ++k)
        along += gaussian.axes[i][k] *
                 (grid.bounds().min[k] + (voxel[k] + 0.5) * filter.size - gaussian.centre[k]);
      square += std::pow(along / gaussian.sigma[i], 2);
    }
    return std::exp(-square / 2) / (1 + std::exp(-splat.opacity_logit)) >= filter.least_share;
  });
  const auto [x, y, z] = gaussian.half_extent;
  const bool is_large = filter.wants_cluster && std::max({x, y, z}) > filter.size;
  return static_cast<double>(hits) >=
         (is_large ? std::ceil(0.8 * x * y * z / std::pow(filter.size, 3)) : 1);
}

std::vector<uint32_t> obvious_filter(const Splats& splats, const VoxelFilter& filter,
                                     const Double3& seed) {
  const VoxelGrid grid = grid_for(splats, {filter.size});
  Voxels solid = obvious_rasterize(splats, grid, filter.opacity);
  if (filter.wants_cluster) solid = obvious_cluster(solid, voxel_at(seed, grid), grid);
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < splats.size(); ++row) {
    if (obviously_stays(splats[row], solid, grid, filter)) rows.push_back(row);
  }
  return rows;
}

std::vector<uint32_t> passing(Backend& backend, const Splats& splats, const VoxelFilter& filter,
                              const Double3& seed) {
  Progress unheard;
  HostCells cells = backend.to_host(
      backend.rasterize(splats, voxel_options_for(filter, splats, seed), unheard), unheard);
  const HostArray<uint32_t> rows = splats_passing(filter, splats, seed, std::move(cells));
  return {rows.span().begin(), rows.span().end()};
}

TEST_P(EachBackend, FiltersFloatersAndClusters) {
  static std::map<int, std::vector<uint32_t>> known;
  int telling_rounds = 0;
  for (int round = 0; round < 8; ++round) {
    Random random(round);
    Splats splats = random_splats(120, round, 0.7, 0.01, 0.12);
    // Solid in cubes of several sizes.
    splats.insert(splats.end(), 3, ball({0.4, 0.4, 0.4}, 0.25));
    const VoxelFilter filter{round % 3 != 0, 0.06, round % 2 == 0 ? 0.3 : 0.5,
                             round < 4 ? 0.05 : 0};
    const Double3 seed{random.between(-1.5, 1), random.between(-1, 1), random.between(-1, 1)};
    if (!known.contains(round)) known[round] = obvious_filter(splats, filter, seed);
    if (!known[round].empty() && known[round].size() < splats.size()) ++telling_rounds;
    with_backend([&](Backend& backend, Progress& /*progress*/) {
      EXPECT_EQ(passing(backend, splats, filter, seed), known[round]) << round;
    });
  }
  EXPECT_GE(telling_rounds, 6);
}

TEST_P(EachBackend, KeepsAllOfOneClusterAndNoneOfNone) {
  Splats splats{ball({}, 0.1), ball({9, 0, 0}, 0.1)};
  splats[1].opacity_logit = -9;
  with_backend([&](Backend& backend, Progress& /*progress*/) {
    EXPECT_THAT(passing(backend, splats, {true, 0.1, 0.5, 0.1}, {}), ElementsAre(0, 1));
    EXPECT_THAT(passing(backend, splats, {false, 0.1, 0.5, 0.1}, {}), ElementsAre(0));
    EXPECT_THAT(passing(backend, splats, {true, 0.1, 1, 0.1}, {}), IsEmpty());
  });
}

TEST_P(EachBackend, LooksForAClusterOnlyNearTheSeed) {
  const Splats splats{ball({}, 0.1), ball({2, 0, 0}, 0.1), ball({1e7, 0, 0}, 0.1)};
  with_backend([&](Backend& backend, Progress& /*progress*/) {
    EXPECT_THAT(passing(backend, splats, {true, 0.1, 0.5, 0.1}, {3, 0, 0}), ElementsAre(1));
  });
}

}  // namespace
}  // namespace splatkiln::test
