// A batch on several GPUs, against the stand-in for the CUDA runtime.
#include "batch/batch.hpp"
#include "support/stand_in.hpp"

namespace splatkiln::test {
namespace {

using batch::Status;
using Kind = DeviceRequest::Kind;

constexpr size_t kScenes = 12;

class BatchOnGpus : public OnStandIn {
 protected:
  BatchOnGpus() {
    set_gpu_start_seconds("0");
    machine().gpus = 3;
    for (size_t i = 0; i < kScenes; ++i) {
      request.sources.push_back(
          save(std::to_string(i) + ".ply", PlyTable(random_splats(300, i, 0.2), 9).bytes()));
    }
    request.read_flags = [this](const std::vector<std::string>& /*flags*/) {
      Job job;
      job.inputs.resize(1);
      job.threads = threads;
      job.voxels.size = voxel_size;
      return batch::Settings{job, {"compressed.ply", "voxel.json"}, {}};
    };
  }

  // Returns all files' bytes.
  std::string run(Kind kind) {
    request.device.kind = kind;
    request.out = path("out");
    std::filesystem::remove_all(request.out);
    devices.clear();
    warnings = 0;
    std::map<std::string, std::string> files;
    const auto take = [&](const batch::Result& result, size_t ended, size_t /*total*/) {
      EXPECT_EQ(result.status, Status::kDone) << result.error;
      const size_t gpu = result.report.find("CUDA GPU ");
      devices.insert(gpu == std::string::npos ? "cpu" : result.report.substr(gpu + 9, 1));
      for (const auto& output : result.outputs)
        files[result.name] += load("out/" + result.name + output.first);
      warnings += result.warnings.size();
      after(ended);
    };
    JobListener unheard;
    EXPECT_EQ(run_batch(request, take, unheard).of(Status::kDone), kScenes);
    std::string bytes;
    for (const auto& file : files) bytes += file.second;
    return bytes;
  }

  size_t warnings = 0;
  int threads = 0;
  double voxel_size = 0.05;
  batch::Request request;
  std::set<std::string> devices;
  std::function<void(size_t ended)> after = [](size_t /*ended*/) {};
};

TEST_F(BatchOnGpus, SharesAllOfThemAndWritesTheCpusBytes) {
  const std::string expected = run(Kind::kCpu);
  EXPECT_THAT(devices, ElementsAre("cpu"));
  EXPECT_TRUE(same_bytes(run(Kind::kAuto), expected));
  EXPECT_THAT(devices, ElementsAre("0", "1", "2"));
  close_idle_gpus();
  EXPECT_EQ(machine().open_handles, 0);
  request.takes_all_gpus = false;
  request.device.gpu = 2;
  EXPECT_TRUE(same_bytes(run(Kind::kCuda), expected));
  EXPECT_THAT(devices, ElementsAre("2"));
}

TEST_F(BatchOnGpus, StartsNoneForScenesThatAreNotWorthIt) {
  set_gpu_start_seconds(nullptr);
  run(Kind::kAuto);
  EXPECT_THAT(devices, ElementsAre("cpu"));
  EXPECT_EQ(machine().calls, 0);
}

TEST_F(BatchOnGpus, WeighsAllScenesTogetherAtTheirThreads) {
  // The files' sizes suggest about 3 ms for one thread, and no scene takes 1 ms.
  set_gpu_start_seconds("0.002");
  threads = 4;
  run(Kind::kAuto);
  EXPECT_THAT(devices, ElementsAre("cpu"));
  threads = 1;
  run(Kind::kAuto);
  EXPECT_THAT(devices, ElementsAre("0", "1", "2"));
}

TEST_F(BatchOnGpus, SharesAGpuThatASceneHasStartedAndRetiresIt) {
  // Only a look at the splats shows how much work they are.
  set_gpu_start_seconds("0.004");
  threads = 1;
  voxel_size = 0.003;
  const std::string expected = run(Kind::kCpu);
  EXPECT_TRUE(same_bytes(run(Kind::kAuto), expected));
  EXPECT_THAT(devices, testing::Contains("0"));

  reset_stand_in();
  machine().spoils_downloads = true;
  EXPECT_TRUE(same_bytes(run(Kind::kAuto), expected));
  EXPECT_THAT(devices, ElementsAre("cpu"));
  // Only the scenes that were running when it failed have tried it.
  EXPECT_LE(warnings, 2);
}

TEST_F(BatchOnGpus, GoesOnWithoutOnesThatGiveWrongResults) {
  const std::string expected = run(Kind::kCpu);
  machine().spoils_downloads = true;
  EXPECT_TRUE(same_bytes(run(Kind::kAuto), expected));
  EXPECT_THAT(devices, ElementsAre("cpu"));
}

TEST_F(BatchOnGpus, KeepsEachOpenBetweenScenesAndFreesTheirMemory) {
  request.scenes_at_once = 1;
  after = [](size_t /*ended*/) {
    EXPECT_GT(machine().open_handles, 0);
    EXPECT_EQ(machine().allocated_bytes, 0);
  };
  run(Kind::kCuda);
}

TEST_F(BatchOnGpus, GoesOnWithoutOnesThatBreakUnlessOnlyAGpuWillDo) {
  const std::string expected = run(Kind::kCpu);
  request.scenes_at_once = 1;
  after = [](size_t ended) {
    if (ended != 2) return;
    machine().failing_call = machine().calls + 20;
    machine().stays_broken = true;
  };
  EXPECT_TRUE(same_bytes(run(Kind::kAuto), expected));
  EXPECT_THAT(devices, ElementsAre("0", "cpu"));
  reset_stand_in();
  EXPECT_THAT(error_of([&] { run(Kind::kCuda); }), HasSubstr("no GPU works any more"));
}

TEST_F(BatchOnGpus, KeepsOneThatOnlyFailedAScene) {
  machine().gpus = 1;
  request.scenes_at_once = 1;
  after = [&](size_t ended) {
    if (ended == 2) machine().failing_call = machine().calls + 20;
    if (ended != 3) return;
    EXPECT_THAT(std::exchange(devices, {}), ElementsAre("0", "cpu"));
  };
  run(Kind::kAuto);
  EXPECT_THAT(devices, ElementsAre("0"));
}

}  // namespace
}  // namespace splatkiln::test
