// The choice of device, against the stand-in for the CUDA runtime.
#include <nlohmann/json.hpp>

#include "bench/bench.hpp"
#include "commands/job.hpp"
#include "support/stand_in.hpp"

namespace splatkiln::test {
namespace {

using Kind = DeviceRequest::Kind;

class Devices : public OnStandIn {
 protected:
  Devices() {
    set_gpu_start_seconds("0");
    job.inputs = {{save("in.ply", PlyTable(random_splats(300, 1, 0.2), 9).bytes())}};
    job.outputs = {path("a.compressed.ply"), path("a.voxel.json")};
    job.overwrite = true;
  }

  Report run(Kind kind) {
    job.device.kind = kind;
    return run_job(job, unheard);
  }
  [[nodiscard]] std::string written() const {
    return load("a.compressed.ply") + load("a.voxel.json") + load("a.voxel.bin");
  }

  Job job;
  JobListener unheard;
};

TEST_F(Devices, StayUntouchedByWorkThatIsNotWorthAStart) {
  set_gpu_start_seconds(nullptr);
  EXPECT_THAT(run(Kind::kAuto).device.reason, HasSubstr("too small"));
  job.outputs.pop_back();
  EXPECT_THAT(run(Kind::kAuto).device.reason, HasSubstr("too small"));
  set_gpu_start_seconds("0");
  job.outputs = {path("plain.ply")};
  EXPECT_THAT(run(Kind::kAuto).device.reason, HasSubstr("too small"));
  EXPECT_EQ(machine().calls, 0);
  EXPECT_TRUE(run(Kind::kCuda).device.is_cuda);
}

TEST_F(Devices, AreChosenByTheSizeOfTheSplatsInVoxels) {
  set_gpu_start_seconds("0.002");
  job.threads = 1;
  EXPECT_FALSE(run(Kind::kAuto).device.is_cuda);
  job.voxels.size = 0.001;
  const Report report = run(Kind::kAuto);
  EXPECT_TRUE(report.device.is_cuda);
  EXPECT_GT(nlohmann::json::parse(to_json(report))["gpu_stages"]["rasterize"]["peak_memory_bytes"],
            300 * sizeof(Splat));
}

TEST_F(Devices, RefuseAStartCostThatIsNoNumber) {
  for (const char* wrong : {"fast", "1s", "-1", "nan"}) {
    set_gpu_start_seconds(wrong);
    EXPECT_THAT(error_of([&] { run(Kind::kAuto); }), HasSubstr("SPLATKILN_GPU_START_SECONDS is '"));
  }
}

TEST_F(Devices, GetAScenesSplatsOnceForAllOutputs) {
  // Several waves of the reader, with gaps that broken splats leave.
  Splats splats = random_splats(300'000, 1, 0.5, 0.001, 0.002);
  for (size_t i = 0; i < splats.size(); i += 1000) splats[i].position[0] = kNan;
  job.inputs = {{save("large.ply", PlyTable(splats, 0).bytes())}};
  run(Kind::kCpu);
  const std::string expected = written();
  // The first GPU is late for the waves, and the second is there already.
  for (const bool is_started : {false, true}) {
    if (is_started) job.device.started = lease_gpu(0, {});
    machine().uploaded_bytes = 0;
    run(Kind::kCuda);
    EXPECT_TRUE(same_bytes(written(), expected));
    EXPECT_EQ(machine().uploaded_bytes, 299'700 * sizeof(Splat) + sizeof(OpacityTable));
  }
}

TEST_F(Devices, ProveThemselvesOnceForEachTask) {
  const auto uploaded_by = [&](Kind kind) {
    machine().uploaded_bytes = 0;
    EXPECT_TRUE(run(kind).device.is_cuda);
    return machine().uploaded_bytes;
  };
  const uint64_t job_alone = uploaded_by(Kind::kCuda);
  EXPECT_GT(uploaded_by(Kind::kAuto), job_alone);
  EXPECT_EQ(uploaded_by(Kind::kAuto), job_alone);
  job.voxels.model = VoxelModel::kWatertight;
  EXPECT_GT(uploaded_by(Kind::kAuto), job_alone);
  EXPECT_EQ(uploaded_by(Kind::kAuto), job_alone);
}

TEST_F(Devices, ThatGiveWrongResultsAreLeftForTheCpu) {
  for (const std::string& output : std::vector(job.outputs)) {
    job.outputs = {output};
    run(Kind::kCpu);
    const std::string expected = written();
    reset_stand_in();
    machine().spoils_downloads = true;
    for (const Kind kind : {Kind::kAuto, Kind::kPreferCuda}) {
      const Report report = run(kind);
      EXPECT_FALSE(report.device.is_cuda);
      EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("differed from the CPU's")));
      EXPECT_TRUE(same_bytes(written(), expected));
    }
  }
}

TEST_F(Devices, AreKeptFromJobToJobUnlessTheyWereReset) {
  run(Kind::kCuda);
  const uint64_t handles = machine().opened_handles;
  run(Kind::kCuda);
  EXPECT_EQ(machine().opened_handles, handles);
  host_cuda::forget_pinned_memory();
  run(Kind::kCuda);
  EXPECT_EQ(machine().opened_handles, 2 * handles);
}

TEST_F(Devices, SayWhyThereIsNoGpu) {
  machine().gpus = 0;
  const Report report = run(Kind::kAuto);
  EXPECT_THAT(report.device.reason, HasSubstr("no CUDA-capable device"));
  EXPECT_THAT(report.warnings, IsEmpty());
  EXPECT_THAT(run(Kind::kPreferCuda).warnings, ElementsAre(HasSubstr("continuing on the CPU")));
  EXPECT_THAT(error_of([&] { run(Kind::kCuda); }),
              AllOf(HasSubstr("no CUDA-capable device"), HasSubstr("--device cpu")));
}

TEST_F(Devices, ThatAreDemandedAreMissedByEveryKindOfJob) {
  machine().gpus = 0;
  job.outputs = {};
  for (const Job::Kind kind : {Job::Kind::kInspect, Job::Kind::kCompare}) {
    job.kind = kind;
    if (kind == Job::Kind::kCompare) job.inputs.push_back(job.inputs[0]);
    EXPECT_THAT(error_of([&] { run(Kind::kCuda); }), HasSubstr("no CUDA-capable device"));
  }
}

TEST_F(Devices, FinishOnTheCpuWhereverTheGpuFails) {
  run(Kind::kAuto);
  const std::string expected = written();
  const uint64_t calls = machine().calls;
  uint64_t call = 40;
  for (; call < calls; call += 37) {
    reset_stand_in();
    machine().failing_call = call;
    machine().stays_broken = true;
    const Report report = run(Kind::kAuto);
    ASSERT_TRUE(same_bytes(written(), expected)) << call;
    // The last calls only close the GPU, after its work is done.
    if (report.device.is_cuda) break;
    ASSERT_THAT(report.warnings, ElementsAre(HasSubstr("GPU 0 failed"))) << call;
  }
  EXPECT_GT(call, calls * 3 / 4);
}

TEST_F(Devices, FinishOnTheCpuWhenTheGpuRunsOut) {
  job.device.gpu_memory = 10'000;
  EXPECT_THAT(run(Kind::kAuto).warnings, ElementsAre(HasSubstr("GPU memory")));
  EXPECT_THAT(error_of([&] { run(Kind::kCuda); }),
              HasSubstr("GPU memory it may use (raise --gpu-memory)"));
  job.strict = true;
  EXPECT_THAT(error_of([&] { run(Kind::kAuto); }), HasSubstr("--strict"));
}

TEST_F(Devices, AreAllInTheBenchmark) {
  machine().gpus = 2;
  const auto found = nlohmann::json::parse(to_json(bench::run(job, {1, false}, path(""), unheard)));
  ASSERT_EQ(found["results"].size(), 3);
  EXPECT_EQ(found["gpu_start_seconds"].size(), 2);
  const nlohmann::json& last = found["results"][2];
  EXPECT_EQ(last["device"], "cuda:1");
  EXPECT_TRUE(last["stages"]["read"].contains("gpu"));
  EXPECT_FALSE(last["stages"]["write"].contains("gpu"));
  EXPECT_DOUBLE_EQ(last["jobs"]["both"]["gpu"]["times_the_cpu"],
                   found["results"][0]["jobs"]["both"]["median_seconds"].get<double>() /
                       last["jobs"]["both"]["median_seconds"].get<double>());
}

}  // namespace
}  // namespace splatkiln::test
