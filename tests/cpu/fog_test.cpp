// The Taylor models of fog: that their bounds hold, and that they save work.
#include "backend/fog.hpp"

#include <atomic>
#include <bit>
#include <numeric>

#include "cpu/backend.hpp"
#include "support/files.hpp"
#include "support/obvious_voxels.hpp"

namespace splatkiln::test {
namespace {

// A few splats that pass is_fog, around a cube of eight octants.
struct FogCube {
  FogCube(Random& random, VoxelModel model, size_t count)
      : side(static_cast<float>(4 << random.below(2))),
        is_watertight(model == VoxelModel::kWatertight) {
    const VoxelGrid grid = grid_for({ball({}, 1000)}, {});
    const FootprintMaker maker(grid, 0.5, model);
    corner = maker(ball({}, 1)).centre;
    while (footprints.size() < count) {
      const double widest = std::array{0.4, 1.0, 3.0, 300.0}[random.below(4)];
      Splat splat = random.splat(random.between(0, 3 * widest), 0.24, widest);
      splat.opacity_logit = random.between(-14, 0);
      if (random.below(4) == 0) splat.rotation = {1, 0, 0, 0};
      const Footprint footprint = maker(splat);
      if (!cpu::is_fog(footprint, corner, 2 * side, kBlockSide)) continue;
      footprints.push_back(footprint);
      chains.push_back(maker.chains(splat));
    }
    indices.resize(count);
    std::iota(indices.begin(), indices.end(), 0);
    cpu::pack_fog(footprints.data(), indices, packs);
  }

  [[nodiscard]] cpu::FogList list() const {
    return {{{footprints.data(), is_watertight ? chains.data() : nullptr}, indices}, packs};
  }

  [[nodiscard]] std::array<cpu::FogModelLanes, 8> models(const cpu::Kernels& kernels) const {
    std::array<cpu::FogModelLanes, 8> lanes{};
    kernels.model_fog(list(), corner, side, 0xff, lanes);
    return lanes;
  }

  // The exact densities of an octant's voxels.
  [[nodiscard]] cpu::VoxelList densities(const cpu::Kernels& kernels, uint32_t octant) const {
    const auto width = static_cast<int32_t>(side);
    cpu::VoxelList voxels{{}, {}, octant_corner(corner, side, octant), 0};
    for (int32_t i = 0; i < width * width * width; ++i, ++voxels.count) {
      voxels.places[0][i] = i % width;
      voxels.places[1][i] = i / width % width;
      voxels.places[2][i] = i / width / width;
    }
    kernels.add_fog_to_voxels(list(), voxels);
    return voxels;
  }

  float side;
  bool is_watertight;
  Float3 corner{};
  std::vector<Footprint> footprints;
  std::vector<Chains> chains;
  std::vector<uint32_t> indices;
  std::vector<cpu::FogPack> packs;
};

constexpr std::array kBothModels{VoxelModel::kStandard, VoxelModel::kWatertight};

const cpu::Kernels& fastest_kernels() { return *cpu::supported_kernels().front(); }

// Copies of a splat all round the same way, which is the worst case.
void expect_bounds_hold(const FogCube& cube, uint32_t copies) {
  const auto models = cube.models(fastest_kernels());
  const double middle = (cube.side - 1) / 2.0;
  for (uint32_t octant = 0; octant < 8; ++octant) {
    cpu::FogModel model;
    for (uint32_t copy = 0; copy < copies; ++copy) model += cpu::FogModel(models[octant]);
    const DensityBounds all = model.within(cpu::fog_range_of_octant(cube.side));
    const cpu::VoxelList voxels = cube.densities(fastest_kernels(), octant);
    const auto& [x, y, z] = voxels.places;
    for (size_t i = 0; i < voxels.count; ++i) {
      const DensityBounds own =
          model.at(cpu::fog_point({x[i] - middle, y[i] - middle, z[i] - middle}));
      const uint32_t density = std::min(copies * voxels.density[i], kSolidDensity);
      ASSERT_GE(density, std::max(own.least, all.least));
      ASSERT_LE(density, std::min(own.greatest, all.greatest));
    }
  }
}

TEST(Fog, BoundsHoldForEveryVoxel) {
  Random random(1);
  for (const VoxelModel model : kBothModels) {
    // One splat is the hard case: in a sum, the slack of the others would hide a mistake.
    for (int round = 0; round < 1000; ++round) {
      ASSERT_NO_FATAL_FAILURE(expect_bounds_hold({random, model, 1}, round % 2 == 0 ? 1 : 32))
          << round;
    }
    expect_bounds_hold({random, model, cpu::kMostSplatsPerModel}, 1);
  }
}

TEST(Fog, KernelsModelAndAddAlike) {
  Random random(2);
  for (const VoxelModel model : kBothModels) {
    for (uint32_t count = 1; count <= 40; ++count) {
      const FogCube cube(random, model, count);
      const auto results = [&](const cpu::Kernels& kernels) {
        return bytes_of(cube.models(kernels)) +
               bytes_of(cube.densities(kernels, count % 8).density);
      };
      const std::string expected = results(cpu::portable_kernels());
      for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
        ASSERT_TRUE(same_bytes(results(*kernels), expected)) << kernels->name << " " << count;
      }
    }
  }
}

// How often a splat is evaluated for a voxel or an octant.
uint64_t evaluations_to_rasterize(const Splats& splats, const VoxelOptions& options) {
  static std::atomic<uint64_t> count;
  count = 0;
  cpu::Kernels counting = fastest_kernels();
  counting.bound_octants = [](cpu::SplatList list, const Float3& corner, float side,
                              uint8_t* reached, cpu::OctantBounds* each) {
    count += 8 * list.indices.size();
    return fastest_kernels().bound_octants(list, corner, side, reached, each);
  };
  counting.add_to_block = [](cpu::SplatList list, const Float3& corner,
                             cpu::BlockDensity& density) {
    count += kBlockVoxels * list.indices.size();
    fastest_kernels().add_to_block(list, corner, density);
  };
  counting.model_fog = [](const cpu::FogList& fog, const Float3& corner, float side,
                          uint32_t wanted, std::array<cpu::FogModelLanes, 8>& models) {
    count += std::popcount(wanted) * fog.list.indices.size();
    fastest_kernels().model_fog(fog, corner, side, wanted, models);
  };
  counting.add_fog_to_voxels = [](const cpu::FogList& fog, cpu::VoxelList& voxels) {
    count += voxels.count * fog.list.indices.size();
    fastest_kernels().add_fog_to_voxels(fog, voxels);
  };
  Progress unheard;
  cpu::make_backend(counting)->rasterize(splats, options, unheard);
  return count;
}

TEST(Fog, NeedsFewEvaluations) {
  const Splats splats = fog_splats(3000, 3, 4, 0.5, 3);
  const Box<double> box{{-0.8, -0.8, -0.8}, {0.8, 0.8, 0.8}};
  // Bounds on single splats alone need 67 million.
  for (const VoxelModel model : kBothModels) {
    EXPECT_LT(evaluations_to_rasterize(splats, {.box = box, .model = model}), 5'000'000);
  }
}

}  // namespace
}  // namespace splatkiln::test
