#include "commands/job.hpp"

#include <nlohmann/json.hpp>
#include <regex>

#include "cli/option_values.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

using nlohmann::json;

class Jobs : public InFolder {
 protected:
  Jobs() { job.device.kind = DeviceRequest::Kind::kCpu; }

  Report run(const Splats& splats, const std::vector<std::string>& outputs) {
    job.inputs = {{save("in.ply", PlyTable(splats, 9).bytes())}};
    job.outputs.clear();
    for (const std::string& name : outputs) job.outputs.push_back(path(name));
    JobListener unheard;
    return run_job(job, unheard);
  }

  std::string refusal(const Splats& splats, const std::vector<std::string>& outputs) {
    std::string message = error_of([&] { run(splats, outputs); });
    EXPECT_THAT(names(), ElementsAre("in.ply"));
    return message;
  }

  Job job;
};

TEST_F(Jobs, WriteTheSameFilesTogetherAsApart) {
  const Splats splats = random_splats(700, 1);
  run(splats, {"a.compressed.ply", "a.voxel.json", "a.ply", "B.COMPRESSED.PLY", "B.Voxel.JSON"});
  for (const std::string name : {"c.compressed.ply", "c.voxel.json", "c.ply"}) run(splats, {name});
  for (const std::string suffix : {".compressed.ply", ".voxel.json", ".voxel.bin", ".ply"}) {
    EXPECT_TRUE(same_bytes(load("a" + suffix), load("c" + suffix))) << suffix;
  }
  EXPECT_EQ(load("B.COMPRESSED.PLY") + load("B.voxel.bin"),
            load("a.compressed.ply") + load("a.voxel.bin"));
}

TEST_F(Jobs, WriteAVoxelHeaderThatDescribesItsData) {
  run({ball({1, 2, 3}, 0.1)}, {"a.voxel.json"});
  const json header = json::parse(load("a.voxel.json"));
  EXPECT_EQ(header["version"], "1.1");
  EXPECT_EQ(header["voxelResolution"], 0.05);
  EXPECT_NEAR(header["sceneBounds"]["min"][0], 0.7, 1e-6);
  EXPECT_NEAR(header["gridBounds"]["max"][1], 2.4, 1e-9);
  EXPECT_EQ(header["leafDataCount"], 2 * header["numMixedLeaves"].get<int>());
  EXPECT_EQ(load("a.voxel.bin").size(),
            4 * (header["nodeCount"].get<size_t>() + header["leafDataCount"].get<size_t>()));
}

TEST_F(Jobs, ReportWhatTheyDid) {
  Splats splats = random_splats(300, 2);
  splats[7].position[1] = kNan;
  job.report_path = path("report.json");
  job.threads = 3;
  const std::string odd_name = "\"a\\\n\xff.compressed.ply";
  run(splats, {odd_name, "a.voxel.json"});
  const json report = json::parse(load("report.json"));
  EXPECT_EQ(report["version"], 1);
  EXPECT_EQ(report["device"]["kind"], "cpu");
  EXPECT_EQ(report["device"]["threads"], 3);
  EXPECT_EQ(report["splats"]["kept"], 299);
  EXPECT_EQ(report["splats"]["dropped_by_cause"]["position"], 1);
  EXPECT_THAT(report["warnings"][0], HasSubstr("in.ply: dropped 1 of 300"));
  EXPECT_EQ(report["inputs"][0]["bytes"], load("in.ply").size());
  EXPECT_EQ(report["outputs"][0]["bytes"], load(odd_name).size());
  EXPECT_EQ(report["voxels"]["nodes"], json::parse(load("a.voxel.json"))["nodeCount"]);
  EXPECT_EQ(report["stage_seconds"].size(), 8);
  EXPECT_GT(report["peak_memory_bytes"], 1'000'000);
}

TEST_F(Jobs, WarnOfAnEmptyTree) {
  job.voxels.opacity = 1;
  EXPECT_THAT(run({ball({}, 0.1)}, {"a.voxel.json"}).warnings,
              ElementsAre(HasSubstr("no voxel is solid")));
  EXPECT_EQ(json::parse(load("a.voxel.json"))["nodeCount"], 0);
  EXPECT_THAT(names(), ElementsAre("a.voxel.bin", "a.voxel.json", "in.ply"));
  EXPECT_EQ(load("a.voxel.bin"), "");
}

TEST_F(Jobs, WriteNothingAfterAnyWarningIfStrict) {
  job.strict = true;
  job.voxels.opacity = 1;
  job.report_path = path("report.json");
  EXPECT_THAT(refusal({ball({}, 0.1)}, {"a.compressed.ply", "a.voxel.json"}),
              HasSubstr("--strict"));
}

TEST_F(Jobs, RefuseBadScenesAndNames) {
  EXPECT_THAT(refusal({Splat{}}, {"a.ply"}), HasSubstr("in.ply: no splat is usable"));
  EXPECT_THAT(refusal({ball({}, 1)}, {"a.ply", "a.obj"}),
              HasSubstr("a.obj: splatkiln doesn't write"));
  job.report_path = path("scene.ply");
  EXPECT_THAT(refusal({ball({}, 1)}, {"a.ply"}), HasSubstr("no name for a report"));
}

TEST_F(Jobs, ClipTheVoxelsButNotTheScene) {
  Splats splats = random_splats(5000, 3, 2);
  splats.push_back(ball({9e4, 0, 0}, 500));
  run(splats, {"whole.compressed.ply"});
  job.voxelizes_dense_part = true;
  const Report report = run(splats, {"a.compressed.ply", "a.voxel.json"});
  EXPECT_EQ(load("a.compressed.ply"), load("whole.compressed.ply"));
  EXPECT_LT(json::parse(load("a.voxel.json"))["sceneBounds"]["max"][0], 3);

  job.voxelizes_dense_part = false;
  job.voxels.box = report.voxels.value().rasterized.value().box;
  run(splats, {"b.voxel.json"});
  EXPECT_EQ(load("a.voxel.json") + load("a.voxel.bin"), load("b.voxel.json") + load("b.voxel.bin"));
}

TEST_F(Jobs, SuggestFlagsThatWork) {
  // A small memory stands in for the format's limit, which takes seconds to reach.
  VoxelOptions small;
  small.memory_bytes = 4'000'000;
  VoxelOptions elsewhere = small;
  elsewhere.box = {{50, 50, 50}, {60, 60, 60}};
  Splats with_floater = random_splats(500, 4, 2);
  with_floater.push_back(ball({1e7, 0, 0}, 1));
  const std::vector<std::tuple<Splats, VoxelOptions, bool>> cases{
      {random_splats(30, 5, 500, 5, 100), small, true},
      {with_floater, small, true},
      {{ball({1e15, 0, 0}, 1)}, small, false},
      {random_splats(40'000, 6, 20), small, false},
      {random_splats(500, 7, 2), elsewhere, false}};
  for (const auto& [splats, options, has_both] : cases) {
    job.voxels = options;
    const std::string message =
        error_of([&, &splats = splats] { run(splats, {"refused.voxel.json"}); });
    SCOPED_TRACE(message);
    std::smatch size;
    std::smatch box;
    const int ways = int{std::regex_search(message, size, std::regex("--voxel-size (\\S+) for"))} +
                     int{std::regex_search(message, box, std::regex("--voxel-box (\\S+) for"))};
    ASSERT_GE(ways, has_both ? 2 : 1);
    job.overwrite = true;
    if (!size.empty()) {
      job.voxels.size = cli::parse_voxel_size({"--voxel-size", size[1]});
      EXPECT_NO_THROW(run(splats, {"a.voxel.json"}));
    }
    if (!box.empty()) {
      job.voxels = options;
      job.voxels.box = cli::parse_voxel_box({"--voxel-box", box[1]});
      EXPECT_GT(run(splats, {"a.voxel.json"}).voxels.value().nodes, 0);
    }
  }
}

}  // namespace
}  // namespace splatkiln::test
