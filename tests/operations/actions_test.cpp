// Whole jobs, from their command lines.
#include <iterator>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "cli/arguments.hpp"
#include "support/loading.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

using nlohmann::json;
using testing::FloatNear;
using testing::Pointwise;

class JobActions : public InFolder, public JobListener {
 public:
  void print(const std::string& text) override { printed += text; }

 protected:
  JobActions() {
    // In the world frame, splat i lies at (i, 2i, 3i).
    Splats splats;
    for (int i = 0; i < 5; ++i) splats.push_back(ball({1.0 * i, 2.0 * i, 3.0 * i}, 0.1 * (i + 1)));
    table = PlyTable(splats, 9);
    table.columns.push_back({"id", {0, 1, 2, 3, 4}, "short"});
    table.column("opacity").values = {-2, -1, 0, 1, 2};
    table.column("f_dc_1").values = {-1, -0.1F, 0.1F, 1, 2};
    table.column("f_rest_0").values = {-2, -1, 0, 1, 2};
  }

  // File names begin with @.
  Report run(const std::string& line) {
    save("a.ply", table.bytes());
    std::istringstream words(
        std::regex_replace("-w --device cpu " + line, std::regex("@"), path("")));
    printed.clear();
    return run_job(cli::parse_arguments({std::istream_iterator<std::string>(words), {}}).job,
                   *this);
  }

  Scene result(const std::string& inputs, const std::string& last_actions = "") {
    run(inputs + " @out.ply " + last_actions);
    return scene_in(path("out.ply"));
  }

  std::string ids_after(const std::string& actions) {
    const Scene scene = result("@a.ply " + actions);
    std::string ids;
    for (const uint32_t id : scene.extras.span()) ids += std::to_string(id);
    return ids;
  }

  // The flag and value that a warning suggests.
  static std::string cure_in(const std::string& warning) {
    std::smatch cure;
    EXPECT_TRUE(std::regex_search(warning, cure, std::regex("with (-. \\S+)"))) << warning;
    return cure[1];
  }

  PlyTable table{{}};
  std::string printed;
};

TEST_F(JobActions, WorkInTheWorldFrameAndInOrder) {
  const auto second_after = [&](const std::string& actions) {
    return result("@a.ply " + actions).splats[1].position;
  };
  EXPECT_EQ(second_after("-t 1,2,3"), (Float3{-2, -4, 6}));
  EXPECT_EQ(second_after("-t 1,0,0 -s 2"), (Float3{-4, -4, 6}));
  EXPECT_EQ(second_after("-s 2 -t 1,,"), (Float3{-3, -4, 6}));
  EXPECT_THAT(second_after("-r 0,90,0"), Pointwise(FloatNear(1e-6F), Float3{-3, -2, -1}));
  EXPECT_THAT(error_of([&] { second_after("-s -1"); }), HasSubstr("mirror"));
}

TEST_F(JobActions, FilterByPlaceAndValue) {
  for (const auto& [actions, ids] :
       std::vector<std::pair<std::string, std::string>>{{"-B 1,2,3,3,6,9", "123"},
                                                        {"-B ,-,4,,,", "234"},
                                                        {"-t -1,0,0 -s 2 -B 0,,,2,,", "12"},
                                                        {"-B 0,,,2,, -t -9,0,0", "012"},
                                                        {"-S 2,4,6,3.8", "123"},
                                                        {"-S 1,2,4,1.01", "1"},
                                                        {"-V x,gt,2.5", "34"},
                                                        {"-r 0,90,0 -V x,lt,4", "01"},
                                                        {"-V opacity,gte,0.5", "234"},
                                                        {"-V opacity_raw,eq,1", "3"},
                                                        {"-V opacity_raw,gt,-1", "234"},
                                                        {"-V scale_1,lt,0.25", "01"},
                                                        {"-s 2 -V scale_1,lt,0.25", "0"},
                                                        {"-V scale_1_raw,gt,-1", "34"},
                                                        {"-V f_dc_1,lte,0.5", "01"},
                                                        {"-V f_dc_1_raw,gt,0.5", "34"},
                                                        {"-V f_rest_0,gt,0.5", "01"},
                                                        {"-V id,neq,2 -V id,neq,0", "134"},
                                                        {"-s -1 -s -1", "01234"}}) {
    EXPECT_EQ(ids_after(actions), ids) << actions;
  }
  EXPECT_THAT(error_of([&] { ids_after("-H 0 -V f_rest_0,gt,0"); }),
              HasSubstr("no column 'f_rest_0'"));
  EXPECT_THAT(error_of([&] { run("@a.ply -V id,gt,9 null"); }),
              HasSubstr("no splats are left of 5"));
}

TEST_F(JobActions, CompareTheOpacityThatAFormatStores) {
  std::string file;
  for (int byte = 0; byte < 256; ++byte)
    file +=
        bytes_of(std::array<float, 6>{0, 0, 0, 1, 1, 1}) + std::string(8, static_cast<char>(byte));
  save("a.splat", file);
  // As a float, 51/255 lies just above 0.2.
  EXPECT_EQ(run("@a.splat -m -V opacity,gt,0.2 null").splats_kept, 205);
}

TEST_F(JobActions, SortByTheStoredPositions) {
  table.column("x").values = {4, 3, 2, 1, 0};
  table.column("y").values = table.column("z").values = std::vector(5, 0.0F);
  EXPECT_EQ(ids_after("-r 0,180,0 -m"), "43210");
}

TEST_F(JobActions, JudgeOnlyTheHarmonicsThatStay) {
  table.column("f_rest_4").values[2] = kNan;
  EXPECT_EQ(ids_after("-H 0"), "01234");
  EXPECT_EQ(ids_after("-N -H 0"), "0134");
  EXPECT_EQ(result("@a.ply -H 4").info.sh_degree, 1);
  const Report report = run("@a.ply -V id,gt,0 -m null");
  EXPECT_EQ(std::tuple(report.splats_kept, report.splats_dropped()), std::tuple(3, 1));
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("dropped 1 of 5")));
}

TEST_F(JobActions, ActOnOneInputOrOnTheMerge) {
  save("b.glb", GlbFile(2, 2).bytes());
  const Scene scene = result("@a.ply -V id,eq,1 -t 1,0,0 @b.glb @a.ply -H 0", "-V id,lt,2 -s 2");
  ASSERT_EQ(scene.splats.size(), 5);
  EXPECT_EQ(scene.splats[0].position, (Float3{-4, -4, 6}));
  EXPECT_EQ(scene.splats[1].position[0], -2 * scene_in(path("b.glb")).splats[0].position[0]);
  EXPECT_EQ(scene.splats[4].position, (Float3{-2, -4, 6}));
  EXPECT_EQ(scene.sh_floats[8], table.column("f_rest_3").values[1]);
  EXPECT_EQ(scene.sh_floats[4 * 24], 0);
}

TEST_F(JobActions, DescribeTheSceneAtTheirPlace) {
  table.column("y").values[4] = kNan;
  run("@a.ply --info -N -H 0 --info NULL");
  EXPECT_THAT(printed, testing::ContainsRegex(
                           "^format: ply\ngaussian: yes\ngaussians: 5\n.*sh bands: 1\n.*extra "
                           "columns: id \\(int32\\)\n.*gaussians: 4\n.*sh bands: 0"));
  EXPECT_THAT(names(), ElementsAre("a.ply"));

  run("@a.ply -t 0,10,0 --stats JSON null");
  const json data = json::parse(printed)["stats"][0]["data"];
  EXPECT_EQ(data["min"][1], 10);
  EXPECT_EQ(data["median"][1], 13);
  EXPECT_EQ(data["nanCount"][1], 1);
  EXPECT_EQ(data["nanCount"][0], 0);
  EXPECT_EQ(data["mean"][7], 0.3);
  EXPECT_EQ(data["stdDev"][23], 1.414214);
  EXPECT_EQ(data["histogram"][23][15], 1);
  run("@a.ply --stats null");
  EXPECT_THAT(printed, testing::ContainsRegex("\n\\| id +\\| 0 +\\| 4 +\\| 2 .*fill ratio: "));
}

TEST_F(JobActions, WarnOfFloatsAndNarrowDoublesLast) {
  table.column("x") = {"x", std::vector(5, 77.0F), "double"};
  table.ascii = true;
  save("far.ply", std::regex_replace(table.bytes(), std::regex("\n77 "), "\n5400000.125 "));
  const Report report = run("@far.ply @out.ply");
  ASSERT_THAT(report.warnings, ElementsAre(HasSubstr("floats are 0.5 apart")));
  for (const std::string inputs : {"@far.ply", "@far.ply -m", "@far.ply -t 0,1,0 @far.ply"}) {
    EXPECT_EQ(result(inputs, "--strict " + cure_in(report.warnings[0])).splats[0].position[0],
              0.125)
        << inputs;
  }
}

TEST_F(JobActions, WarnOfFloatersAndClipping) {
  Splats splats = random_splats(60'000, 1, 5);
  splats[9].position = {4000, 3000, 0};
  table = PlyTable(splats, 9);
  const Report report = run("@a.ply @out.compressed.ply");
  ASSERT_THAT(report.warnings, ElementsAre(HasSubstr("distant floaters")));
  const std::string cured = "@a.ply @out.compressed.ply " + cure_in(report.warnings[0]);
  EXPECT_EQ(run(cured + " --strict").splats_kept, 59'999);

  std::fill_n(table.column("f_rest_8").values.end() - 100, 100, -5.0F);
  EXPECT_THAT(run(cured).warnings, ElementsAre(HasSubstr("100 of 59999 splats are clipped")));
  EXPECT_THAT(run("@a.ply @out.ply").warnings, IsEmpty());
}

TEST_F(JobActions, OfferNoBoxThatDropsNothing) {
  table = PlyTable(random_splats(300, 1));
  EXPECT_THAT(run("@a.ply @a.ply -t 5000,0,0 @out.compressed.ply").warnings,
              ElementsAre(HasSubstr("a file of its own")));
}

TEST_F(JobActions, ThatAskForALossSilenceItsWarning) {
  table = PlyTable(random_splats(5, 1), 72);
  table.column("x").values[0] = kNan;
  EXPECT_THAT(run("@a.ply null").warnings,
              ElementsAre(HasSubstr("pass -H 3"), HasSubstr("pass -N")));
  EXPECT_THAT(error_of([&] { run("@a.ply -V f_rest_20,gt,0 null"); }),
              HasSubstr("put -H 3 before -V"));
  EXPECT_EQ(run("@a.ply -H 3 -V f_rest_20,lt,9 null -N --strict").splats_dropped(), 1);
}

TEST_F(JobActions, WarnOfOddMerges) {
  PlyTable empty(Splats{});
  empty.more_header = "comment SplatRenderMode: mip\n";
  save("empty.ply", empty.bytes());
  EXPECT_THAT(run("@empty.ply @a.ply null").warnings,
              ElementsAre(HasSubstr("adds none"), HasSubstr("render modes differ")));
  EXPECT_THAT(error_of([&] { run("@empty.ply null"); }), HasSubstr("holds no splats"));
}

TEST_F(JobActions, NeverPutTheReportInPlaceOfAScene) {
  Files files = SogFiles(2, 5, 0).files();
  files["scene.json"] = files["meta.json"];
  save_files(files, path(""));
  for (const std::string name : {"scene.json", "meta.json"}) {
    EXPECT_THAT(error_of([&] { run("@scene.json null --report @" + name); }),
                HasSubstr("no name for a report"));
  }
}

}  // namespace
}  // namespace splatkiln::test
