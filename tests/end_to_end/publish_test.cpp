#include <fmt/format.h>
#include <png.h>

#include <nlohmann/json.hpp>

#include "end_to_end/shared_files.hpp"
#include "preview/overlays.hpp"

namespace splatkiln::test {
namespace {

using nlohmann::json;

struct Picture {
  explicit Picture(const std::string& bytes) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    EXPECT_NE(png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()), 0);
    image.format = PNG_FORMAT_RGB;
    pixels.resize(size_t{image.width} * image.height);
    EXPECT_NE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr), 0);
  }

  // Pixels with this paint on white.
  [[nodiscard]] ptrdiff_t count(const preview::Paint& paint) const {
    return std::count_if(pixels.begin(), pixels.end(), [&](const std::array<uint8_t, 3>& pixel) {
      for (int i = 0; i < 3; ++i) {
        if (std::abs(255 + paint.opacity * ((paint.rgb >> (16 - 8 * i) & 255) - 255.0) - pixel[i]) >
            2)
          return false;
      }
      return true;
    });
  }

  std::vector<std::array<uint8_t, 3>> pixels;
};

template <class Base>
class WithJson : public Base {
 protected:
  json printed(const std::string& arguments) {
    return json::parse(this->sh("splatkiln " + arguments + " --json").out);
  }

  std::string flags_for(const std::string& scene) {
    std::string flags;
    const json seen = printed("inspect " + scene);
    for (const json& flag : seen.at("flags")) flags += ' ' + flag.get<std::string>();
    return flags;
  }

  double published_area(const std::string& scene) {
    EXPECT_TRUE(this->succeeds("splatkiln publish -w " + scene + " site"));
    return json::parse(this->load("site/report.json"))["walk"]["reachable_area"];
  }

  void expect_upright_again(const std::string& scene, const char* turn, double floor,
                            double ceiling) {
    const std::string turned = fmt::format("{} -r {}", scene, turn);
    const json seen = printed("inspect " + turned);
    EXPECT_EQ(seen["up"]["sure"], true) << turn;
    EXPECT_NEAR(seen["floor"], floor, 0.15) << turn;
    EXPECT_NEAR(seen["ceiling"], ceiling, 0.15) << turn;
    ASSERT_EQ(seen["flags"].at(0), "-r") << turn;
    const json again = printed("inspect " + turned + " -r " + seen["flags"][1].get<std::string>());
    EXPECT_EQ(again["up"]["direction"], json({0, 1, 0})) << turn;
    EXPECT_NEAR(again["floor"], floor, 0.15) << turn;
  }
};

class Publishing : public WithJson<InShell> {
 protected:
  void SetUp() override { ASSERT_TRUE(succeeds("splatkiln demo demo.ply --splats 200000 -H 0")); }
};

TEST_F(Publishing, WritesAWalkableSiteWithNoFlags) {
  const Finished run =
      sh(R"(splatkiln publish demo.ply "it's/a site" && mv it*/a* site && ls site)");
  EXPECT_EQ(
      run.out,
      "index.html\npreview.png\nreport.json\nscene.compressed.ply\nscene.voxel.bin\nscene.voxel."
      "json\nsettings.json\nsupersplat-viewer.css\nsupersplat-viewer.js\nview.png\n");
  EXPECT_THAT(run.err,
              AllOf(HasSubstr(R"(--directory 'it'\''s/a site')"), Not(HasSubstr("warning"))));
  EXPECT_TRUE(succeeds(R"(splatkiln check --walk --min-area 65 site/scene.*
      splatkiln demo.ply -o a.compressed.ply -o a.voxel.json --voxel-box auto --voxel-min-island 0.008 --voxel-walk --order kd
      splatkiln publish demo.ply plain --voxel-model standard
      cmp a.compressed.ply site/scene.compressed.ply; cmp a.voxel.bin plain/scene.voxel.bin
      SPLATKILN_SIMD=portable splatkiln publish --threads 1 "$PWD/demo.ply" other; diff -r -x report.json site other)"));
  const json walk = json::parse(load("site/report.json"))["walk"];
  const json eye = json::parse(load("site/settings.json"))["cameras"][0]["initial"]["position"];
  EXPECT_NEAR(eye[0], walk["spawn"][0], 1e-3);
  EXPECT_NEAR(eye[1], 1.5, 0.1);
  EXPECT_THAT(sh("splatkiln publish demo.ply site").err, HasSubstr("pass -w"));
}

TEST_F(Publishing, KeepsTheChunksOfACompressedInput) {
  ASSERT_TRUE(succeeds("splatkiln demo.ply a.compressed.ply"));
  for (const auto& [flags, order] :
       {std::pair{"-V opacity,gt,0.9", "kd"}, {"-r 0,30,0", "kd"}, {"", "input"}}) {
    published_area(std::string("a.compressed.ply ") + flags);
    EXPECT_EQ(json::parse(load("site/report.json"))["outputs"][0]["order"], order);
  }
  EXPECT_EQ(
      printed("compare a.compressed.ply site/scene.compressed.ply")["errors"]["position"]["max"],
      0);
}

// Opaque discs of no thickness, 0.3 apart, in the plane through `corner` along u and v.
void add_discs(Splats& splats, const Double3& corner, const Double3& u, const Double3& v,
               const std::array<int, 2>& counts, const std::array<float, 4>& rotation) {
  for (int i = 0; i < counts[0] * counts[1]; ++i) {
    Double3 centre = corner;
    const std::div_t place = std::div(i, counts[0]);
    for (int axis = 0; axis < 3; ++axis)
      centre[axis] += 0.3 * (place.rem * u[axis] + place.quot * v[axis]);
    Splat& disc = splats.emplace_back(ball(centre, 0.25));
    disc.rotation = rotation;
    disc.log_scale[2] = -kInfinity;
  }
}

TEST_F(Publishing, SealsATiltedFloorButNeverAtTheCostOfFloor) {
  Splats splats;
  add_discs(splats, {-3, 0.01, -3}, {1, 0, 0}, {0, 0, 1}, {20, 20}, {1, 1, 0, 0});
  splats.push_back(ball({0, 3, 0}, 0.1));
  save("floor.ply", PlyTable(splats).bytes());
  EXPECT_EQ(sh("splatkiln publish floor.ply -r 3,0,2 site --voxel-model standard").status, 1);
  EXPECT_GT(published_area("floor.ply -r 3,0,2"), 30);
  EXPECT_EQ(json::parse(load("site/report.json"))["voxels"]["sealed"], true);

  // In the standard model it is in fragments, which go as islands.
  Splats strips;
  add_discs(strips, {-1, 0.7, 0}, {1, 0, 0}, {0, 0.1, 0}, {7, 40}, {1, 0, 0, 0});
  for (Splat& strip : strips) strip.log_scale[1] = std::log(0.02F);
  save("strips.ply", PlyTable(strips).bytes());
  EXPECT_GT(published_area("floor.ply strips.ply -r 30,20,0"), 25);
  EXPECT_THAT(sh("splatkiln query site/scene.voxel.json --ray 0,1.1,3,0,0,-1,4").out,
              HasSubstr(R"("hit":true)"));

  Splats screen;
  add_discs(screen, {-4.2, 0, 0}, {1, 0, 0}, {0, 1, 0}, {29, 8}, {1, 0, 0, 0});
  save("screen.ply", PlyTable(screen).bytes());
  const std::string scene = "floor.ply screen.ply -r 7,20,0";
  const double open = published_area(scene + " --voxel-model standard");
  EXPECT_LT(published_area(scene + " --voxel-model watertight"), 0.7 * open);
  EXPECT_THAT(sh("splatkiln publish -w " + scene + " site").err,
              HasSubstr("thin walls are not sealed: the reachable floor would fall"));
  EXPECT_EQ(json::parse(load("site/report.json"))["walk"]["reachable_area"], open);
}

TEST_F(Publishing, SealsAsHighAsTheWalkerGetsOutdoors) {
  Splats ground;
  for (int i = 0; i < 40 * 40; ++i) {
    const std::div_t place = std::div(i, 40);
    ground.push_back(ball({0.15 * place.rem - 3, 0, 0.15 * place.quot - 6}, 0.1));
  }
  save("ground.ply", PlyTable(ground).bytes());
  Splats sheet;
  add_discs(sheet, {-1, 0, -1}, {1, 0, 0}, {0, 0, 1}, {7, 50}, {1, 1, 0, 0});
  save("sheet.ply", PlyTable(sheet).bytes());
  const std::string flags = " -r 0,0,0 --voxel-box all --seed-pos 0,1,-4";
  // As a ramp, it leads 7 m up, but only once it is sealed.
  const double flat =
      published_area("ground.ply sheet.ply -r -30,5,3 --voxel-model standard" + flags);
  EXPECT_GT(published_area("ground.ply sheet.ply -r -30,5,3" + flags), flat + 20);
  // As a canopy, it is out of reach.
  EXPECT_THAT(sh("splatkiln publish -w ground.ply sheet.ply -r 3,0,2 -t 0,9,0 site" + flags).err,
              AllOf(HasSubstr("walkable: "), Not(HasSubstr("not sealed"))));
}

TEST_F(Publishing, LeavesOnlyThePictureAndTheReportIfItIsNotWalkable) {
  for (const auto& [flags, reason] :
       {std::pair{"--min-area 500", "under the 500 m² asked for"},
        {"--seed-pos 0,-9,0", "cannot stand at the seed"},
        {"-s 0.3", "seems to be a roof"},
        {"-s 0.05", "the viewer offers no walking below 5"},
        {"--voxel-walk 0 --voxel-box -3,-1,-2,0,9,2", "fall out of the world"}}) {
    const Finished run = sh(
        fmt::format("rm -rf site; splatkiln publish demo.ply site {}; echo $?; ls -A site", flags));
    EXPECT_EQ(run.out, "1\npreview.png\nreport.json\n") << flags;
    EXPECT_THAT(run.err,
                AllOf(HasSubstr(reason), HasSubstr("not walkable"), HasSubstr("site/preview.png")));
    EXPECT_EQ(json::parse(load("site/report.json"))["walk"]["walkable"], false);
  }
}

TEST_F(Publishing, TellsOfRoomsThatAreCutOff) {
  save("doors.ply",
       PlyTable({ball({1, 1, -1.3}, 0.3), ball({1, 1, 2}, 0.3), ball({-2, 2, -3.4}, 0.3)}).bytes());
  EXPECT_THAT(sh("splatkiln publish demo.ply doors.ply site").err, HasSubstr("closes a floor of"));
  EXPECT_LT(json::parse(load("site/report.json"))["walk"]["share"], 0.6);
}

TEST_F(Publishing, WarnsOfASceneOnItsSideOrInCentimetres) {
  EXPECT_THAT(sh("splatkiln publish demo.ply -s 100 site --strict").err,
              HasSubstr("seem not to be metres"));
  EXPECT_THAT(sh("splatkiln publish demo.ply -r 90,0,0 site").err,
              HasSubstr("seems to lie on its side; if the picture agrees, add -r -90,0,0"));
}

TEST_F(Publishing, InspectsAndSuggests) {
  for (const char* turn : {"90,0,0", "180,0,0", "0,0,90", "25,40,-130"})
    expect_upright_again("demo.ply", turn, 0, 5.4);
  EXPECT_EQ(flags_for("demo.ply"), "");
  EXPECT_EQ(flags_for("demo.ply -s 0.5 --ceiling-height 5.4"), " -s 2");
  EXPECT_THAT(flags_for("demo.ply --voxel-size 0.0005"), HasSubstr("--voxel-size"));
  EXPECT_THAT(sh("splatkiln inspect demo.ply").out, HasSubstr("ceiling     y = 5.40"));

  Splats terraces = random_splats(8000, 2, 5);
  for (Splat& splat : terraces) {
    splat.position[1] = splat.position[0] < 0 ? 0 : 1;
    splat.rotation = {1, 0, 0, 0};
    splat.log_scale = {-2, -5, -2};
  }
  save("terraces.ply", PlyTable(terraces).bytes());
  EXPECT_EQ(printed("inspect terraces.ply")["ceiling"], nullptr);
  save("one.ply", PlyTable({terraces[0]}).bytes());
  EXPECT_EQ(flags_for("one.ply -r 90,0,0"), "");

  Splats cloud = random_splats(3000, 1);
  cloud[0].position[0] = kNan;
  cloud[1].position[0] = 900;
  cloud[2].log_scale[0] = 2;
  save("cloud.ply", PlyTable(cloud).bytes());
  const json seen = printed("inspect cloud.ply");
  EXPECT_EQ(seen["splats"]["dropped"], 1);
  EXPECT_EQ(seen["outliers"], 1);
  EXPECT_EQ(seen["giants"]["count"], 1);
  EXPECT_EQ(seen["bounds"]["min"][0], -900);
  EXPECT_NEAR(seen["dense_bounds"]["min"][0], -0.5, 0.01);
  EXPECT_EQ(seen["up"]["sure"], false);
}

TEST_F(Publishing, ShowsWhyADoorwayIsBlocked) {
  save("lamp.ply", PlyTable({ball({1, 1.75, -1.3}, 0.12)}).bytes());
  ASSERT_TRUE(
      succeeds(R"(splatkiln demo.ply open.voxel.json; splatkiln demo.ply lamp.ply shut.voxel.json
      for name in open shut; do splatkiln preview $name.voxel.json -o $name.png; done
      splatkiln preview demo.ply scene.png; splatkiln preview lamp.ply lamp.png; splatkiln preview demo.ply open.voxel.json both.png)"));
  const Picture open(load("open.png"));
  const Picture shut(load("shut.png"));
  EXPECT_GT(shut.count(preview::kHighObstacle), open.count(preview::kHighObstacle) + 500);
  EXPECT_GT(shut.count(preview::kCutOff), open.count(preview::kCutOff) + 20000);
  EXPECT_GT(open.count(preview::kReachable), 200000);
  // With splats under it, the floor's paint no longer lies on white.
  EXPECT_LT(Picture(load("both.png")).count(preview::kReachable),
            open.count(preview::kReachable) / 100);
  EXPECT_LT(Picture(load("scene.png")).count(preview::kReachable), 100);
}

TEST_F(Publishing, RefusesWrongCommandsWithNothingWritten) {
  for (const auto& [arguments, cause] :
       {std::pair{"publish demo.ply", "a scene and then one folder"},
        {"publish demo.ply other.ply", "a scene and then one folder"},
        {"publish missing.ply site", "missing.ply"},
        {"publish demo.ply site --seed-pos 0,7,0 --voxel-size 0.1 --strict", "leaves only a roof"},
        {"publish demo.ply site --voxel-walk 1,0.2,1", "the step below the height"},
        {"publish demo.ply site --voxel-walk 170,20,30", "in scene units"},
        {"preview demo.ply a.jpg", "one .png"},
        {"preview a.voxel.json b.voxel.json a.png", "one .voxel.json at most"},
        {"inspect", "name a scene"},
        {"inspect demo.ply --ceiling-height 0", "metres above 0"},
        {"check a.voxel.json --min-area 9", "add --walk"},
        {"check demo.ply --walk", "demo.ply"}}) {
    const Finished run = sh(std::string("splatkiln ") + arguments);
    EXPECT_EQ(run.status, 1) << arguments;
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_THAT(names(), ElementsAre("demo.ply"));
  }
}

using PublishingRealScenes = WithJson<WithSharedFiles>;

TEST_F(PublishingRealScenes, ReachesEveryRoomOfTheFlatUnderAnySky) {
  const double under_sky = published_area("scenes/flat.ply scenes/sky.ply");
  const double area = published_area("scenes/flat.ply");
  EXPECT_GE(area, 140);
  EXPECT_NEAR(under_sky / area, 1, 0.05);
  EXPECT_LT(load("site/scene.voxel.bin").size(), 2'000'000);
  for (const std::string place : {"0,0.5,-3", "-1.5,0.5,-9", "5.5,0.5,0"})
    EXPECT_EQ(printed("check site/scene.voxel.json --walk --seed-pos " + place)["reachable_area"],
              area);
}

TEST_F(PublishingRealScenes, NeedsOnlyTheFlagsThatInspectSuggests) {
  for (const auto& [scene, floor] : {std::pair<std::string, double>{"scenes/room.ply", 0.4},
                                     {"scenes/room-small.ply", 0.4},
                                     {"scenes/field.ply", -5.5}}) {
    EXPECT_GT(published_area(scene + flags_for(scene)), 4) << scene;
    EXPECT_NEAR(json::parse(load("site/report.json"))["walk"]["spawn"][1], floor, 0.5) << scene;
  }
}

TEST_F(PublishingRealScenes, StandsTheFlatUpright) {
  const json seen = printed("inspect scenes/flat.ply");
  EXPECT_NEAR(seen["floor"], -0.7, 0.15);
  EXPECT_NEAR(seen["ceiling"], 2.1, 0.15);
  EXPECT_EQ(seen["flags"], json({"--voxel-box", "auto"}));
  for (const char* turn : {"90,0,0", "180,0,0", "0,0,-90"})
    expect_upright_again("scenes/flat.ply", turn, -0.7, 2.1);
}

}  // namespace
}  // namespace splatkiln::test
