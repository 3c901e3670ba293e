// The choice of device, against the stand-in for the CUDA runtime.
#include <nlohmann/json.hpp>

#include "bench/bench.hpp"
#include "host_cuda/machine.hpp"
#include "pipeline/job.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

using host_cuda::machine;
using Kind = DeviceRequest::Kind;

class Devices : public InFolder {
 protected:
  Devices() {
    machine() = {};
    job.inputs = {{save("in.ply", PlyTable(random_splats(300, 1, 0.2), 9).bytes())}};
    job.outputs = {path("a.compressed.ply"), path("a.voxel.json")};
    job.overwrite = true;
  }
  ~Devices() override { machine() = {}; }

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

TEST_F(Devices, AreChosenByTheWork) {
  const Report report = run(Kind::kAuto);
  EXPECT_TRUE(report.device.is_cuda);
  EXPECT_GT(nlohmann::json::parse(to_json(report))["gpu_stages"]["sort"]["peak_memory_bytes"],
            300 * 12);
  job.outputs.pop_back();
  EXPECT_THAT(run(Kind::kAuto).device.reason, HasSubstr("too small"));
  EXPECT_TRUE(run(Kind::kCuda).device.is_cuda);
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

TEST_F(Devices, FinishOnTheCpuWhereverTheGpuFails) {
  run(Kind::kCuda);
  const std::string expected = written();
  const uint64_t calls = machine().calls;
  uint64_t call = 40;
  for (; call < calls; call += 37) {
    machine() = {};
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
  EXPECT_THAT(error_of([&] { run(Kind::kCuda); }), HasSubstr("GPU memory"));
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
  EXPECT_FALSE(last["stages"]["read"].contains("gpu"));
  EXPECT_DOUBLE_EQ(last["jobs"]["both"]["gpu"]["times_the_cpu"],
                   found["results"][0]["jobs"]["both"]["median_seconds"].get<double>() /
                       last["jobs"]["both"]["median_seconds"].get<double>());
}

}  // namespace
}  // namespace splatkiln::test
