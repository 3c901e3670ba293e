// A GPU's arrays against the same on the host. It runs on the stand-in, and on a real GPU.
#include "core/error.hpp"
#include "cuda/backend.hpp"
#include "library/arrays.hpp"
#include "library/gpu_copy.hpp"

namespace splatkiln::test {
namespace {

// The parameter is the GPU's memory budget.
class GpuArrays : public testing::TestWithParam<uint64_t> {
 protected:
  void SetUp() override {
    try {
      cuda::find_gpus();
    } catch (const DeviceError& error) {
      ASSERT_EQ(std::getenv("SPLATKILN_REQUIRE_GPU"), nullptr) << error.what();
      GTEST_SKIP() << "needs a GPU: " << error.what();
    }
  }

  v1::SplatArrays on_gpu(const ScatteredArrays& arrays) {
    const GpuCopy& copy = copies_.emplace_back(copy_to_gpu(arrays.floats));
    v1::SplatArrays moved = arrays.at(copy.floats.get());
    moved.gpu = 0;
    moved.stream = copy.stream.get();
    return moved;
  }

  const v1::Control cpu{.device = v1::Device::kCpu};
  const v1::Control gpu{.device = v1::Device::kCuda, .gpu_memory = GetParam()};

 private:
  std::vector<GpuCopy> copies_;
};

TEST_P(GpuArrays, CompressAsTheHostsDo) {
  uint64_t seed = 0;
  for (const auto& [count, harmonics] :
       {std::pair<size_t, size_t>{1, 45}, {257, 0}, {512, 9}, {1700, 24}, {3000, 45}}) {
    ++seed;
    const ScatteredArrays arrays(table_with_faults(count, harmonics, seed), seed);
    for (const v1::Order order : {v1::Order::kMorton, v1::Order::kKd}) {
      std::vector<std::string> warnings;
      std::vector<std::string> expected_warnings;
      v1::Control heard = gpu;
      heard.warning = warning_into(warnings).warning;
      EXPECT_TRUE(same_bytes(text_of(v1::Scene::view(on_gpu(arrays)).compress({order}, heard)),
                             text_of(v1::Scene::view(arrays.on_host())
                                         .compress({order}, warning_into(expected_warnings)))))
          << count;
      EXPECT_EQ(warnings, expected_warnings);
    }
  }
}

TEST_P(GpuArrays, GiveTheHostsSog) {
  for (const auto& [count, harmonics] :
       {std::pair<size_t, size_t>{1, 45}, {257, 0}, {600, 9}, {900, 45}}) {
    const ScatteredArrays arrays(table_with_faults(count, harmonics, count), count);
    const v1::WriteOptions options{.sog = {.sh_palette_size = 200}};
    EXPECT_TRUE(same_bytes(
        text_of(v1::Scene::view(on_gpu(arrays)).encode("sog", options, "a", gpu)[0].bytes),
        text_of(v1::Scene::view(arrays.on_host()).encode("sog", options, "a", cpu)[0].bytes)))
        << count;
  }
}

TEST_P(GpuArrays, WarnOfLostPrecisionAsTheHostsDo) {
  Splats splats = random_splats(700, 1, 0.5, 0.001, 0.002);
  splats[5].position[1] = 3000;
  for (Splat& splat : splats) splat.position[0] += 5e5F;
  const ScatteredArrays arrays(PlyTable(splats, 0), 1);
  std::vector<std::string> warnings;
  std::vector<std::string> expected_warnings;
  v1::Control heard = gpu;
  heard.warning = warning_into(warnings).warning;
  (void)v1::Scene::view(on_gpu(arrays)).compress({}, heard);
  (void)v1::Scene::view(arrays.on_host()).compress({}, warning_into(expected_warnings));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("from the origin"), HasSubstr("share chunks")));
  EXPECT_EQ(warnings, expected_warnings);
}

TEST_P(GpuArrays, VoxelizeAsTheHostsDo) {
  const ScatteredArrays arrays(table_with_faults(1700, 9, 1), 1);
  for (const v1::VoxelModel model : {v1::VoxelModel::kStandard, v1::VoxelModel::kWatertight}) {
    const v1::Voxels found = v1::Scene::view(on_gpu(arrays)).voxelize({.model = model}, gpu);
    const v1::Voxels expected = v1::Scene::view(arrays.on_host()).voxelize({.model = model}, cpu);
    EXPECT_EQ(text_of(found.json()), text_of(expected.json()));
    EXPECT_TRUE(same_bytes(text_of(found.bin()), text_of(expected.bin())));
  }
}

TEST_P(GpuArrays, ComeToTheHostForEditsAndForTheCpu) {
  const ScatteredArrays arrays(table_with_faults(3000, 45, 1), 2);
  const v1::Scene host = v1::Scene::view(arrays.on_host());
  const v1::SplatArrays moved = on_gpu(arrays);
  EXPECT_TRUE(same_bytes(text_of(v1::Scene::copy(moved, gpu).to_ply()), text_of(host.to_ply())));
  EXPECT_TRUE(
      same_bytes(text_of(v1::Scene::view(moved).compress({}, cpu)), text_of(host.compress())));
  EXPECT_TRUE(same_bytes(text_of(v1::Scene::view(moved).filter_harmonics(1).compress()),
                         text_of(host.filter_harmonics(1).compress())));
}

TEST_P(GpuArrays, AreRefusedByName) {
  PlyTable table(random_splats(300, 1), 9);
  const ScatteredArrays arrays(table, 1);
  v1::SplatArrays mixed = on_gpu(arrays);
  const v1::Scene scene = v1::Scene::view(mixed);
  EXPECT_THAT([&] { (void)scene.compress({}, {.gpu = 1}); },
              throws<v1::ArgumentError>("device: ", "lie on GPU 0"));
  EXPECT_THAT([&] { (void)scene.voxelize({.size = 1e-7}, gpu); },
              throws<v1::LimitError>("the arrays: cannot voxelize", "; use size 0."));
  mixed.quats = arrays.on_host().quats;
  EXPECT_THAT([&] { (void)v1::Scene::view(mixed).compress(); },
              throws<v1::ArgumentError>("quats: it doesn't lie in the memory of GPU 0"));
  table.column("y").values.assign(300, kNan);
  EXPECT_THAT(
      [&] {
        (void)v1::Scene::view(on_gpu({table, 1})).compress();
      },
      throws<v1::InputError>("the arrays: no splat is usable: all 300", "300 position"));
}

INSTANTIATE_TEST_SUITE_P(On, GpuArrays, testing::Values(0, 400'000), [](const auto& budget) {
  return budget.param == 0 ? "cuda" : "cuda_tiny";
});

}  // namespace
}  // namespace splatkiln::test
