// What the library does with a GPU's arrays, seen from the stand-in's side.
#include "support/stand_in.hpp"

#include "library/arrays.hpp"
#include "library/gpu_copy.hpp"

namespace splatkiln::test {

GpuCopy copy_to_gpu(std::span<const float> floats) {
  const auto copy = std::make_shared<std::vector<float>>(floats.begin(), floats.end());
  host_cuda::host_cuda_lend(copy->data(), floats.size_bytes(), 0);
  return {{copy->data(), [copy](const float* first) { host_cuda::host_cuda_take_back(first); }},
          std::make_shared<int>()};
}

namespace {

class StandIn : public OnStandIn {
 protected:
  v1::Scene scene_of(size_t count, size_t harmonics) {
    return scene_of(PlyTable(random_splats(count, 1), harmonics));
  }

  v1::Scene scene_of(const PlyTable& table) {
    const ScatteredArrays arrays(table, 1);
    expected = text_of(v1::Scene::view(arrays.on_host()).compress());
    copy = copy_to_gpu(arrays.floats);
    v1::SplatArrays moved = arrays.at(copy.floats.get());
    moved.gpu = 0;
    moved.stream = copy.stream.get();
    return v1::Scene::view(moved);
  }

  GpuCopy copy;
  std::string expected;
};

TEST_F(StandIn, OnlyResultsAndSamplesCrossTheBusAndOnlyOnTheCallersStream) {
  constexpr size_t kSplats = 5000;
  // For the warnings, whatever the scene's size.
  constexpr size_t kSamples = 255 + 1023;
  const v1::Scene scene = scene_of(kSplats, 45);
  const v1::Control no_self_test{.device = v1::Device::kCuda};
  EXPECT_TRUE(same_bytes(text_of(scene.compress({}, no_self_test)), expected));
  EXPECT_LT(machine().downloaded_bytes, expected.size() + 4 * kSplats + kSamples * sizeof(Splat));
  EXPECT_LT(machine().uploaded_bytes, 4000 + 4 * kSamples);
  EXPECT_LT(machine().peak_bytes, kSplats * 80);

  machine().downloaded_bytes = 0;
  const size_t octree_bytes = scene.voxelize({}, no_self_test).bin().size();
  EXPECT_LT(machine().downloaded_bytes, octree_bytes + 4000 + 255 * sizeof(Splat));
  EXPECT_THAT(machine().used_streams, ElementsAre(copy.stream.get()));
  EXPECT_EQ(machine().allocated_bytes, 0);
  close_idle_gpus();
  EXPECT_EQ(machine().open_handles, 0);
}

TEST_F(StandIn, LaterCallsKeepThePoolAndThePinnedBuffers) {
  const v1::Scene scene = scene_of(20, 0);
  (void)scene.compress();
  const uint64_t handles = machine().opened_handles;
  (void)scene.compress();
  (void)scene.voxelize();
  EXPECT_EQ(machine().opened_handles, handles);
}

TEST_F(StandIn, WithTooLittleMemoryTheCpuTakesOverUnlessForbidden) {
  const v1::Scene scene = scene_of(5000, 45);
  std::vector<std::string> warnings;
  v1::Control control = warning_into(warnings);
  control.gpu_memory = 60'000;
  EXPECT_TRUE(same_bytes(text_of(scene.compress({}, control)), expected));
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("continuing on the CPU")));
  control.device = v1::Device::kCuda;
  EXPECT_THAT([&] { (void)scene.compress({}, control); },
              throws<v1::DeviceError>("the arrays: GPU 0 failed", "0.06 MB"));
}

TEST_F(StandIn, AFailingCallGivesTheRightFileOrNoneAndLeaksNothing) {
  const v1::Scene scene = scene_of(20, 9);
  const auto restart = [&] {
    reset_stand_in();
    // After the self-test, which device_test.cpp lets fail.
    (void)scene.compress();
    return machine().calls;
  };
  const uint64_t first_call = restart();
  (void)scene.compress();
  int finished = 0;
  // The step is prime to the few calls that a launch or a copy takes, so it meets every kind.
  for (uint64_t call = first_call, calls = machine().calls; call < calls; call += 7) {
    restart();
    machine().failing_call = call;
    machine().stays_broken = call % 3 == 0;
    try {
      scene.write(path("a.compressed.ply"));
      ASSERT_TRUE(same_bytes(load("a.compressed.ply"), expected)) << "call " << call;
      std::filesystem::remove(path("a.compressed.ply"));
      ++finished;
    } catch (const v1::DeviceError&) {
      ASSERT_THAT(names(), IsEmpty()) << "call " << call;
    }
    ASSERT_EQ(machine().allocated_bytes, 0) << "call " << call;
    close_idle_gpus();
    ASSERT_EQ(machine().open_handles, 0) << "call " << call;
  }
  EXPECT_GT(finished, 10);
}

TEST_F(StandIn, TheCpuTakingOverRepeatsNoWarning) {
  Splats splats = random_splats(5000, 1);
  splats[7].position[0] = std::numeric_limits<float>::quiet_NaN();
  const v1::Scene scene = scene_of(PlyTable(splats, 0));
  std::vector<std::string> warnings;
  v1::Control control = warning_into(warnings);
  control.gpu_memory = 60'000;
  EXPECT_TRUE(same_bytes(text_of(scene.compress({}, control)), expected));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("dropped 1 of"), HasSubstr("continuing on the CPU")));
}

TEST_F(StandIn, AStreamOfAnotherGpuIsNamed) {
  const v1::Scene scene = scene_of(20, 0);
  machine().stream_of_another_gpu = copy.stream.get();
  EXPECT_THAT([&] { (void)scene.compress(); },
              throws<v1::DeviceError>("means: cannot use GPU 0", "stream (pass one of this GPU)"));
  EXPECT_EQ(machine().open_handles, 0);
}

TEST_F(StandIn, WithoutADriverTheErrorSaysSo) {
  const v1::Scene scene = scene_of(20, 0);
  machine().driver_version = 0;
  EXPECT_THAT([&] { (void)scene.compress(); },
              throws<v1::DeviceError>("means: cannot use GPU 0", "no NVIDIA driver"));
}

}  // namespace
}  // namespace splatkiln::test
