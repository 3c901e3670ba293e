// What the back end does with the CUDA runtime, seen from the stand-in's side.
#include "core/error.hpp"
#include "cuda/backend.hpp"
#include "host_cuda/machine.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

using host_cuda::machine;

class HostCuda : public testing::Test {
 protected:
  HostCuda() { machine() = {}; }
  ~HostCuda() override { machine() = {}; }

  void run_every_stage(const Splats& splats, uint64_t budget) {
    const auto backend = cuda::make_backend(0, {budget});
    run_every_stage(*backend, splats, unheard);
    backend->end_job();
    calls_before_closing = machine().calls;
  }

  static Octree run_every_stage(cuda::GpuBackend& backend, const Splats& splats,
                                Progress& progress) {
    const auto copy = backend.reserve(splats.size());
    if (copy) copy->extend_to(splats, progress);
    const SplatView view(splats, copy.get());
    backend.pack(
        view, backend.sort(view, SplatOrder::kMorton, progress), [](size_t, auto) {}, progress);
    return backend.build_octree(*backend.rasterize(view, {}, progress), progress);
  }

  Progress unheard;
  uint64_t calls_before_closing = 0;
};

TEST_F(HostCuda, ReportsEveryFailingCallAndLeaksNothing) {
  const Splats splats{ball({0.1, 0.1, 0.1}, 0.02)};
  run_every_stage(splats, 0);
  const uint64_t calls = calls_before_closing;
  // Sanitizers make a run too slow to fail at every call. This step still meets every kind.
#ifdef SPLATKILN_SANITIZED
  constexpr uint64_t kStep = 23;
#else
  constexpr uint64_t kStep = 1;
#endif
  for (uint64_t call = 0; call < calls; call += kStep) {
    machine() = {};
    machine().failing_call = call;
    machine().stays_broken = call % 5 == 0;
    ASSERT_THROW(run_every_stage(splats, 0), DeviceError) << "call " << call;
    ASSERT_EQ(machine().allocated_bytes, 0) << "call " << call;
    ASSERT_EQ(machine().open_handles, 0) << "call " << call;
  }
}

TEST_F(HostCuda, StaysWithinItsBudget) {
  const Splats splats = random_splats(6000, 1, 0.6, 0.002, 0.01);
  run_every_stage(splats, 0);
  ASSERT_GT(machine().peak_bytes, 3 * 250'000);
  machine() = {};
  run_every_stage(splats, 200'000);
  EXPECT_LE(machine().peak_bytes, 200'000);

  machine() = {};
  machine().memory_bytes = 250'000;
  run_every_stage(splats, 0);
  EXPECT_EQ(machine().allocated_bytes, 0);
}

TEST_F(HostCuda, UploadsASceneOnceForAllStages) {
  const Splats splats = random_splats(3000, 1);
  run_every_stage(splats, 0);
  EXPECT_EQ(machine().uploaded_bytes, 3000 * sizeof(Splat) + sizeof(OpacityTable));
}

TEST_F(HostCuda, GivesUpItsCopyForAStageThatNeedsTheMemory) {
  const Splats splats = random_splats(3000, 1);
  const auto backend = cuda::make_backend(0, {});
  const Ordering expected = backend->sort(splats, SplatOrder::kMorton, unheard);
  const auto copy = backend->reserve(splats.size());
  copy->extend_to(splats, unheard);
  // Another program takes the rest, but for less than a sort needs.
  machine().memory_bytes = 3000 * (sizeof(Splat) + 8);
  const Ordering order = backend->sort({splats, copy.get()}, SplatOrder::kMorton, unheard);
  EXPECT_TRUE(same_bytes(bytes_of(order.rows), bytes_of(expected.rows)));
  EXPECT_EQ(machine().allocated_bytes, 0);
}

TEST_F(HostCuda, CountsWhatItsPoolHasKeptAsFree) {
  constexpr uint64_t kFree = 64'000'000;
  // A quarter of the budget, which is seven eighths of what is free.
  constexpr size_t kMostSplats = kFree / 8 * 7 / 4 / sizeof(Splat);
  machine().taken_by_others = machine().memory_bytes - kFree;
  const auto backend = cuda::make_backend(0, {});
  // The pool keeps little beside what is free, and then much.
  for (const size_t splats : {kMostSplats / 4, kMostSplats, kMostSplats}) {
    EXPECT_NE(backend->reserve(splats), nullptr);
    EXPECT_EQ(backend->reserve(kMostSplats + 1), nullptr);
    backend->end_job();
    EXPECT_GT(machine().pooled_bytes, 0);
    backend->begin_job({});
  }
}

TEST_F(HostCuda, WorksWithoutMemoryPools) {
  const Splats splats = random_splats(500, 1);
  const Octree expected = run_every_stage(*cuda::make_backend(0, {}), splats, unheard);
  machine().has_pools = false;
  const Octree found = run_every_stage(*cuda::make_backend(0, {}), splats, unheard);
  EXPECT_TRUE(same_bytes(bytes_of(found.nodes), bytes_of(expected.nodes)));
  EXPECT_TRUE(same_bytes(bytes_of(found.mixed_blocks), bytes_of(expected.mixed_blocks)));
  EXPECT_EQ(machine().allocated_bytes, 0);
}

TEST_F(HostCuda, RecordsTimersOnlyForAListenerThatWantsThem) {
  struct Timing : Progress {
    [[nodiscard]] bool wants_gpu_times() const override { return true; }
  } timing;
  const Splats splats = random_splats(10, 1);
  run_every_stage(splats, 0);
  EXPECT_EQ(machine().timer_events, 0);
  run_every_stage(*cuda::make_backend(0, {}), splats, timing);
  EXPECT_GT(machine().timer_events, 0);
}

TEST_F(HostCuda, RefusesAnImpossibleJobLongBeforeItsEnd) {
  // Its surface has about 500 million blocks, and the format holds 17 million.
  const Splats splats{ball({}, 700)};
  const auto backend = cuda::make_backend(0, {});
  EXPECT_THAT(error_of([&] { backend->rasterize(splats, {}, unheard); }),
              HasSubstr("the octree would need over"));
  EXPECT_LT(machine().peak_bytes, 300'000'000);
}

TEST_F(HostCuda, ReportsItsPeakMemory) {
  struct Peak : Progress {
    void used_gpu(const GpuUse& use) override { bytes = use.peak_memory_bytes; }
    uint64_t bytes = 0;
  } peak;
  cuda::make_backend(0, {})->sort(random_splats(1000, 1), SplatOrder::kMorton, peak);
  EXPECT_EQ(peak.bytes, machine().peak_bytes);
}

TEST_F(HostCuda, CopiesMoreThanTheStagingBuffersHold) {
  // Along one axis, and in runs that are sorted again, the order is that of the coordinate.
  Splats splats(4'400'000, ball({}, 1));
  for (size_t i = 0; i < splats.size(); ++i) {
    const size_t place = i * 7919 % splats.size();
    splats[i].position[1] = static_cast<float>(place);
  }
  HostArray<uint32_t> order =
      cuda::make_backend(0, {})->sort(splats, SplatOrder::kMorton, unheard).rows;
  // Up to five neighbours share a final cell, and keep the file's order.
  for (size_t place = 0; place < splats.size(); ++place) {
    ASSERT_NEAR(splats[order[place]].position[1], static_cast<double>(place), 4);
  }
}

TEST_F(HostCuda, NamesWhyThereIsNoGpu) {
  const auto cause = [](int gpu) { return error_of([gpu] { cuda::make_backend(gpu, {}); }); };
  EXPECT_THAT(cause(1), HasSubstr("no such GPU among the 1"));
  machine().gpus = 0;
  EXPECT_THAT(cause(0), HasSubstr("no CUDA-capable device"));
  machine().driver_version = 12040;
  EXPECT_THAT(cause(0), HasSubstr("driver is for CUDA 12, and this build needs one for 13"));
  machine().driver_version = 0;
  EXPECT_THAT(cause(0), HasSubstr("no NVIDIA driver"));
}

TEST_F(HostCuda, NamesTheCureForABuildThatTheGpuCannotRun) {
  const auto run = [&] { run_every_stage(random_splats(10, 1), 0); };
  machine().kernels = host_cuda::Kernels::kTooNewForDriver;
  EXPECT_THAT(error_of(run), HasSubstr("(update the driver, or build with CUDAARCHS"));
  machine().kernels = host_cuda::Kernels::kForAnotherGpu;
  EXPECT_THAT(error_of(run), HasSubstr("(build with CUDAARCHS"));
}

}  // namespace
}  // namespace splatkiln::test
