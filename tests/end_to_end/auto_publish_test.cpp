// What publish chooses with --auto, and its verdict.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "end_to_end/shared_files.hpp"

namespace splatkiln::test {
namespace {

template <class Base>
class WithSite : public Base {
 protected:
  // Returns the report.
  nlohmann::json publish(const std::string& arguments) {
    const Finished run = this->sh("splatkiln publish -w " + arguments + " site");
    EXPECT_EQ(run.status, 0) << arguments << '\n' << run.err;
    said = run.err;
    return nlohmann::json::parse(this->load("site/report.json"));
  }

  static std::string flags_in(const nlohmann::json& report) {
    return fmt::to_string(
        fmt::join(report["site"]["chosen_flags"].get<std::vector<std::string>>(), " "));
  }

  bool has(const std::string& name) { return std::filesystem::exists(this->path("site/" + name)); }

  bool is_open(const std::string& point) {
    const Finished run =
        this->sh("splatkiln query site/scene.voxel.json --outside solid --point " + point);
    return nlohmann::json::parse(run.out).at("solid") == false;
  }

  std::string said;
};

class AutoPublishing : public WithSite<InShell> {
 protected:
  void SetUp() override { ASSERT_TRUE(succeeds("splatkiln demo demo.ply --splats 60000 -H 0")); }

  // Flat splats of many colours, `spacing` apart, where is_there(x, z) holds.
  void save_ground(const std::string& name, const Box<double>& box, double spacing,
                   const std::function<bool(double, double)>& is_there) {
    Random random(1);
    Splats splats;
    for (int i = 0; box.min[0] + i * spacing < box.max[0]; ++i) {
      for (int k = 0; box.min[2] + k * spacing < box.max[2]; ++k) {
        const Double3 centre{box.min[0] + i * spacing, box.min[1], box.min[2] + k * spacing};
        if (!is_there(centre[0], centre[2])) continue;
        Splat& splat = splats.emplace_back(ball(centre, 0.7 * spacing));
        splat.log_scale[1] = std::log(0.03F);
        splat.f_dc.fill(random.between(-1.5, 1.5));
      }
    }
    save(name, PlyTable(splats).bytes());
  }
};

TEST_F(AutoPublishing, PrintsFlagsThatGiveTheSameScene) {
  ASSERT_TRUE(succeeds("splatkiln demo.ply -r 90,0,0 -s 0.5 raw.ply"));
  const nlohmann::json report = publish("raw.ply --auto --strict --known-length 0,0,0,3,4,0,10");
  EXPECT_EQ(report["verdict"], "good");
  EXPECT_THAT(report["verdict_reasons"], IsEmpty());
  EXPECT_EQ(flags_in(report), "-r -90,0,0 -s 2 --format sog --voxel-size 0.05");
  EXPECT_THAT(said, AllOf(HasSubstr("chose -r -90,0,0"), HasSubstr("verdict: good")));
  EXPECT_THAT(load("site/view.png"), StartsWith("\x89PNG"));
  EXPECT_TRUE(succeeds("splatkiln publish raw.ply again " + flags_in(report) + R"(
      for file in scene.sog scene.voxel.bin; do cmp site/$file again/$file; done
      SPLATKILN_SIMD=portable splatkiln publish raw.ply one --auto --known-length 0,0,0,3,4,0,10 --threads 1
      diff -r -x report.json site one)"));
}

TEST_F(AutoPublishing, YieldsToFlags) {
  EXPECT_EQ(
      flags_in(publish("demo.ply --auto -r 0,30,0 --voxel-size 0.08 --format compressed.ply")), "");
  EXPECT_THAT(flags_in(publish("demo.ply --auto --order morton")), HasSubstr("compressed.ply"));
  ASSERT_TRUE(succeeds("splatkiln demo.ply -r 180,0,0 raw.ply"));
  const nlohmann::json report = publish("raw.ply -r 0,0,0 --auto");
  EXPECT_THAT(flags_in(report), Not(HasSubstr("-r ")));
  EXPECT_EQ(report["verdict"], "doubtful");
  EXPECT_THAT(report["verdict_reasons"].dump(), HasSubstr("upside down"));
}

TEST_F(AutoPublishing, LeavesTheSplatsOfOneFormat) {
  const std::string scene = "demo.ply --voxel-size 0.1 --format ";
  publish(scene + "streamed");
  // A try that fails must not take the parts of the scene that stays.
  EXPECT_EQ(
      sh("splatkiln publish -w --min-area 999 --lod-levels 1 " + scene + "streamed site").status,
      1);
  EXPECT_EQ(nlohmann::json::parse(load("site/report.json"))["verdict"], "failed");
  EXPECT_TRUE(succeeds("splatkiln check site/scene/lod-meta.json"));
  publish(scene + "streamed");
  publish(scene + "sog");
  EXPECT_TRUE(has("scene.sog") && !has("scene"));
  publish("site/scene.sog --voxel-size 0.1");
  EXPECT_TRUE(has("scene.compressed.ply") && has("scene.sog")) << "an input must stay";
  publish(scene + "compressed.ply");
  EXPECT_TRUE(has("scene.sog")) << "the last report doesn't list it, so it may be the user's";
  publish(scene + "sog");
  EXPECT_FALSE(has("scene.compressed.ply"));
}

TEST_F(AutoPublishing, RemovesNothingThatAnotherJobWrote) {
  ASSERT_TRUE(succeeds("splatkiln -w demo.ply site/scene.sog --report site/report.json"));
  publish("demo.ply --voxel-size 0.2");
  EXPECT_TRUE(has("scene.sog"));
}

TEST_F(AutoPublishing, PutsAPaleSkyOnlyBehindOpenGround) {
  save_ground("yard.ply", {{-5, 0, -5}, {5, 0, 5}}, 0.1, [](double, double) { return true; });
  for (const auto& [scene, blue] :
       {std::pair{"yard.ply --auto", 0.9}, {"yard.ply", 0.0}, {"demo.ply --auto", 0.0}}) {
    publish(std::string(scene) + " -r 0,0,0 --voxel-size 0.1");
    EXPECT_EQ(nlohmann::json::parse(load("site/settings.json"))["background"]["color"][2], blue);
  }
}

TEST_F(AutoPublishing, StartsInTheBuildingAndDoubtsTheLawn) {
  save_ground("lawn.ply", {{6, 0, -15}, {36, 0, 15}}, 0.5, [](double, double) { return true; });
  const std::string scene = "demo.ply lawn.ply -r 0,0,0 --voxel-size 0.1 --voxel-box all";
  const nlohmann::json inside = publish(scene);
  EXPECT_LT(inside["walk"]["spawn"][0], 5);
  EXPECT_EQ(inside["verdict"], "good");
  const nlohmann::json outside = publish(scene + " --seed-pos 20,3");
  EXPECT_NEAR(outside["walk"]["spawn"][0], 20, 0.1);
  EXPECT_EQ(outside["verdict"], "doubtful");
  EXPECT_THAT(outside["verdict_reasons"].dump(), HasSubstr("of the capture's detail is seen"));
  EXPECT_EQ(sh("splatkiln publish " + scene + " --seed-pos 20,3 --strict other").status, 1);
  EXPECT_THAT(sh("splatkiln publish " + scene + " --seed-pos 90,3 other").err,
              HasSubstr("there is no floor at --seed-pos 90,3; use --seed-pos"));
}

TEST_F(AutoPublishing, DoubtsASharpFloorAboveLargerGroundUnlessItIsSeeded) {
  save_ground("yard.ply", {{-12, 0, -8}, {12, 0, 8}}, 0.2,
              [](double x, double) { return std::abs(x) > 4; });
  save_ground("top.ply", {{-4, 5, -8}, {4, 5, 8}}, 0.08, [](double, double) { return true; });
  // It hides the top from the yard, as walls would.
  save_ground("eaves.ply", {{-4, 4, -8}, {4, 4, 8}}, 0.5, [](double, double) { return true; });
  save_ground("path.ply", {{-6, 0, 8}, {6, 0, 10}}, 0.2, [](double, double) { return true; });
  const std::string scene =
      "yard.ply top.ply eaves.ply path.ply -r 0,0,0 --voxel-size 0.1 --voxel-box all";
  EXPECT_THAT(publish(scene)["verdict_reasons"].dump(), HasSubstr("may be a roof"));
  EXPECT_EQ(publish(scene + " --seed-pos 0,0")["verdict"], "good") << said;
}

TEST_F(AutoPublishing, BridgesAGapInARoad) {
  save_ground("road.ply", {{-10, 0, -4}, {10, 0, 4}}, 0.1,
              [](double x, double) { return std::abs(x) > 0.7; });
  EXPECT_THAT(publish("road.ply -r 0,0,0")["verdict_reasons"].dump(),
              HasSubstr("cannot be reached"));
  EXPECT_THAT(flags_in(publish("road.ply -r 0,0,0 --auto")), HasSubstr("--voxel-floor-fill 1.6"));
  EXPECT_TRUE(is_open("-5,1,0") && is_open("0,1,0") && is_open("5,1,0"));
}

TEST_F(AutoPublishing, OrbitsAnObjectButNotASmallRoom) {
  save("cloud.ply", PlyTable(random_splats(3000, 1)).bytes());
  publish("demo.ply --voxel-size 0.1");
  const nlohmann::json report = publish("cloud.ply -r 0,0,0 --auto");
  EXPECT_EQ(report["site"]["mode"], "orbit");
  EXPECT_TRUE(has("view.png") && has("settings.json") && !has("scene.voxel.json"));
  EXPECT_EQ(sh("splatkiln publish cloud.ply other").status, 1);
  EXPECT_THAT(sh("splatkiln publish demo.ply -s 0.1 --auto small").err,
              AllOf(HasSubstr("not walkable"), HasSubstr("--known-length")));
}

TEST_F(AutoPublishing, KeepsTheSky) {
  Random random(2);
  for (const auto& [sigma, advice] : {std::pair{400.0, "are a sky"}, {0.02, "with -B"}}) {
    Splats far;
    for (int i = 0; i < 100; ++i)
      far.push_back(ball({random.between(-5e3, 5e3), 3e3, random.between(-5e3, 5e3)}, sigma));
    save("far.ply", PlyTable(far).bytes());
    EXPECT_THAT(sh("splatkiln -w demo.ply far.ply a.compressed.ply").err, HasSubstr(advice));
  }
  ASSERT_TRUE(succeeds("splatkiln far.ply environment.sog"));
  publish("demo.ply --voxel-size 0.1");
  EXPECT_THAT(said, HasSubstr("environment.sog is not used"));
  publish("demo.ply environment.sog --voxel-size 0.1");
  EXPECT_THAT(said, Not(HasSubstr("is not used")));
}

TEST_F(AutoPublishing, WorksInABatch) {
  save("cloud.ply", PlyTable(random_splats(3000, 1)).bytes());
  const std::string batch = "splatkiln batch demo.ply cloud.ply --auto --voxel-size 0.1 --out o";
  EXPECT_THAT(sh(batch).err, HasSubstr("add --publish"));
  save("list.jsonl", R"({"version": 1, "input": "demo.ply", "name": "summary.html"})");
  EXPECT_THAT(sh("splatkiln batch list.jsonl --publish --out o").err, HasSubstr("cannot be named"));
  EXPECT_TRUE(succeeds(batch + " --publish; test -s o/demo/scene.sog; test -s o/cloud/view.png"));
  EXPECT_THAT(sh(batch + " --publish").out, AllOf(HasSubstr("skipped"), Not(HasSubstr("done"))));
}

TEST_F(AutoPublishing, RefusesWrongValues) {
  for (const char* flag :
       {"--format ply", "--known-length 1,1,1,1,1,1,2", "--known-length 1,2",
        "--known-length 0,0,0,1,1,1,-2", "--seed-pos 1,x", "--known-length 0,0,0,1e-30,0,0,1"}) {
    EXPECT_EQ(sh(std::string("splatkiln publish demo.ply site ") + flag).status, 1) << flag;
    EXPECT_THAT(names(), ElementsAre("demo.ply"));
  }
}

using AutoPublishingRealScenes = WithSite<WithSharedFiles>;

TEST_F(AutoPublishingRealScenes, WalksOnTheFloorOfSmallRooms) {
  // A bedroom that is mostly bed, and a bathroom that is as small as an object.
  for (const std::string box : {"4,-2,-3,9.4,4,2.3", "7,-2,-6.2,12,3,-1.8"}) {
    const nlohmann::json report = publish("scenes/flat.ply -B " + box + " -r 0,0,0 --auto");
    EXPECT_EQ(report["verdict"], "good") << said;
    EXPECT_LT(report.at("walk").at("spawn")[1], -0.25) << box;
  }
  const nlohmann::json hazy = publish("scenes/room.ply -s 0.65 -H 0 --auto");
  EXPECT_THAT(flags_in(hazy), HasSubstr("--voxel-opacity 0.8"));
  EXPECT_LT(hazy["walk"]["spawn"][1], 0.6);
}

TEST_F(AutoPublishingRealScenes, ReachesThePlacesAtAQuarterOfTheirSplats) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> places{
      {"scenes/flat.ply", {"0,0.8,-3", "-1.5,0.8,-9", "5.5,0.8,0"}},
      {"shared/data/places/garden/2_?/meta.json", {"-9.4,0.5,-42.6", "-4,0.1,-12"}},
      {"shared/data/places/aerial/3_?/meta.json", {"-100,2.5,0", "60,2.7,10"}}};
  for (const auto& [inputs, points] : places) {
    ASSERT_TRUE(succeeds("splatkiln -w " + inputs + " quarter.ply -d 25%"));
    const bool is_aerial = inputs.find("aerial") != std::string::npos;
    EXPECT_EQ(publish(is_aerial ? "quarter.ply -s 7 --auto" : "quarter.ply --auto")["verdict"],
              "good")
        << said;
    for (const std::string& point : points) EXPECT_TRUE(is_open(point)) << inputs << ' ' << point;
  }
}

}  // namespace
}  // namespace splatkiln::test
