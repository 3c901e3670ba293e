// The library's encode, steps on voxels and subcommands, against the program.
#include <nlohmann/json.hpp>

#include "end_to_end/program.hpp"
#include "library/arrays.hpp"

namespace splatkiln::test {
namespace {

class LibraryOnDemo : public InShell {
 protected:
  v1::Scene demo() {
    EXPECT_TRUE(succeeds("splatkiln demo -q --splats 60000 a.ply"));
    return v1::Scene::read(path("a.ply"));
  }
};

TEST_F(LibraryOnDemo, EncodeGivesTheFilesOfEveryFormat) {
  const v1::Scene scene = v1::Scene::read(save("a.ply", table_with_faults(900, 9, 1).bytes()));
  v1::WriteOptions options{
      v1::Order::kKd, v1::PlyColumns::kInria, {.size = 0.03}, v1::MeshShape::kFaces};
  options.sog = {.sh_palette_size = 40, .sh_iterations = 1, .sog_extras = "[1, 2]"};
  save("extras.json", "[1,2]");
  for (const std::string& format : v1::output_formats()) {
    const bool is_folder = format.ends_with("meta.json");
    const std::string first = (is_folder ? "c/" : "c.") + format;
    ASSERT_TRUE(
        succeeds("splatkiln -wq a.ply --order kd --ply-inria --voxel-size 0.03 -i 1 "
                 "--sh-palette-size 40 --sog-extras extras.json --collision-mesh faces " +
                 first));
    const std::vector<v1::EncodedFile> files = scene.encode(format, options, "c");
    ASSERT_EQ(files.size(), format == "voxel.json"      ? 3
                            : format == "meta.json"     ? 8
                            : format == "lod-meta.json" ? 9
                                                        : 1);
    EXPECT_EQ(files[0].name, first);
    scene.write(path("written/" + first), options);
    for (const auto& [name, bytes] : files) {
      EXPECT_TRUE(same_bytes(text_of(bytes), load(name))) << name;
      EXPECT_TRUE(same_bytes(load("written/" + name), load(name))) << name;
    }
  }
  EXPECT_THAT([&] { (void)scene.encode("obj"); },
              throws<v1::ArgumentError>("format: ", "compressed.ply"));
  EXPECT_EQ(v1::count_splats(path("a.ply")), 900);
  EXPECT_EQ(scene.count(), scene.splats().count);
  EXPECT_LT(scene.count(), 900);
}

TEST_F(LibraryOnDemo, StreamsGivenAndMadeLevelsAsTheCommandDoes) {
  ASSERT_TRUE(
      succeeds("for n in 100 900 3000; do splatkiln demo -q --splats $n -H 0 $n.ply; done; "
               "splatkiln 3000.ply 900.ply -l 1 100.ply -l -1 --lod-levels 3 "
               "--lod-chunk-count 1 --lod-file-count 2,1 theirs/lod-meta.json"));
  const v1::Scene coarser = v1::Scene::read(path("900.ply"));
  const v1::Scene sky = v1::Scene::read(path("100.ply"));
  v1::WriteOptions options;
  options.lod = {.lod_levels = 3,
                 .lod_chunk_count = 1,
                 .lod_file_count = {2, 1},
                 .coarser_levels = {&coarser},
                 .environment = &sky};
  v1::Scene::read(path("3000.ply")).write(path("ours/lod-meta.json"), options);
  EXPECT_TRUE(succeeds("diff -r ours theirs"));
}

TEST_F(LibraryOnDemo, StepsAndMeshesAreTheCommands) {
  const v1::Scene scene = demo();
  const v1::Voxels plain = scene.voxelize({.size = 0.1, .auto_box = true});
  for (const auto& [flags, steps] : std::vector<std::pair<std::string, v1::VoxelSteps>>{
           {"--voxel-external-fill --voxel-carve --seed-pos auto",
            {.external_fill = 1.6, .carve = v1::Body(), .auto_seed = true}},
           {"--voxel-floor-fill 0.5 --voxel-min-island 0.01",
            {.min_island = 0.01, .floor_fill = 0.5}},
           {"--voxel-walk 1.5,0.3,0.2", {.walk = v1::Walker{1.5, 0.3, 0.2}}}}) {
    SCOPED_TRACE(flags);
    ASSERT_TRUE(
        succeeds("splatkiln -wq a.ply c.voxel.json --voxel-size 0.1 --voxel-box auto "
                 "--collision-mesh smooth " +
                 flags));
    for (const v1::Voxels& found :
         {plain.fill(steps), scene.voxelize({.size = 0.1, .auto_box = true, .steps = steps})}) {
      EXPECT_EQ(text_of(found.json()), load("c.voxel.json"));
      EXPECT_TRUE(same_bytes(text_of(found.bin()), load("c.voxel.bin")));
      EXPECT_TRUE(same_bytes(text_of(found.mesh()), load("c.collision.glb")));
    }
  }
}

TEST_F(LibraryOnDemo, PublishWritesTheCommandsFolder) {
  v1::PublishOptions options;
  options.voxels.size = 0.1;
  const v1::Published site = demo().publish(path("library"), options);
  ASSERT_TRUE(succeeds("splatkiln publish -q a.ply command --voxel-size 0.1"));
  EXPECT_TRUE(succeeds("diff -r -x report.json library command"));
  EXPECT_EQ(site.report, load("library/report.json"));
  const auto checked =
      nlohmann::json::parse(sh("splatkiln check --walk --json command/scene.voxel.json").out);
  const v1::WalkCheck again = v1::Voxels::read(path("command/scene.voxel.json")).check_walk();
  EXPECT_TRUE(site.walk.walkable && again.walkable);
  EXPECT_EQ(site.walk.spawn, again.spawn);
  EXPECT_GT(again.reachable_area, 20);
  EXPECT_NEAR(checked["reachable_area"].get<double>(), again.reachable_area, 1e-6);
}

TEST_F(LibraryOnDemo, PublishMakesTheCommandsChoices) {
  v1::PublishOptions options;
  options.automatic = true;
  options.voxels.size = 0.1;
  options.voxels.steps.seed = v1::Vector{-1, 99, 0};
  options.voxels.steps.seed_on_ground = true;
  options.known_length = v1::KnownLength{{0, 0, 0}, {1, 0, 0}, 1.1};
  const v1::Scene scene = demo();
  const v1::Published site = scene.publish(path("library"), options);
  EXPECT_EQ(site.verdict, v1::Verdict::kGood);
  EXPECT_TRUE(succeeds(
      R"(splatkiln publish a.ply command --auto --voxel-size 0.1 --seed-pos -1,0 --known-length 0,0,0,1,0,0,1.1
      diff -r -x report.json library command; test -s library/scene.sog)"));
  options.known_length->metres = 0;
  EXPECT_THROW(scene.publish(path("library"), options), v1::Error);
}

TEST_F(LibraryOnDemo, AFailedPublishThrowsAndLeavesItsEvidence) {
  const v1::Scene blob = v1::Scene::read(save("a.ply", PlyTable(random_splats(99, 1)).bytes()));
  EXPECT_THAT([&] { blob.publish(path("site")); },
              testing::Throws<v1::NotWalkable>(
                  testing::Field(&v1::Error::code, testing::StrEq("not_walkable"))));
  EXPECT_EQ(sh("ls -A site").out, "preview.png\nreport.json\n");
}

TEST_F(LibraryOnDemo, InspectAndCompareGiveTheCommandsJson) {
  const v1::Scene scene = demo();
  const std::string a = path("a.ply");
  const v1::Inspection found = scene.rotate({90, 0, 0}).inspect({.ceiling_height = 3});
  EXPECT_EQ(found.json, sh("splatkiln inspect " + a + " -r 90,0,0 --ceiling-height 3 --json").out);
  EXPECT_NEAR(scene.rotate({90, 0, 0}).rotate(found.rotation).inspect().up[1], 1, 1e-3);

  const std::string b = path("b.compressed.ply");
  scene.write(b);
  const v1::Differences splats = scene.compare(v1::Scene::read(b));
  EXPECT_EQ(splats.json, sh("splatkiln compare --json " + a + " " + b).out);
  EXPECT_EQ(splats.in_both, scene.count());

  const v1::Voxels thin = scene.voxelize({.size = 0.2, .opacity = 0.9});
  const v1::Differences voxels = thin.compare(thin.fill({.floor_fill = 0.4}));
  EXPECT_EQ(voxels.only_in_a, 0);
  EXPECT_GT(std::min(voxels.in_both, voxels.only_in_b), 0);
}

TEST_F(LibraryOnDemo, MessagesHaveCodesAndNameTheLibrarysSettings) {
  const v1::Scene scene = v1::Scene::read(save("a.ply", table_with_faults(900, 0, 1).bytes()));
  std::vector<v1::Warning> heard;
  const v1::Control control{.on_warning = [&](const v1::Warning& one) { heard.push_back(one); }};
  (void)v1::Scene::merge({scene, scene, scene})
      .voxelize({.steps = {.carve = v1::Body(), .seed = v1::Vector{50, 0, 0}}}, control);
  ASSERT_EQ(heard.size(), 2);
  EXPECT_EQ(std::pair(heard[0].code, heard[0].count),
            (std::pair<std::string, size_t>("broken_splats", 3)));
  EXPECT_EQ(heard[1].code, "step_skipped");
  EXPECT_THAT(heard[1].message, AllOf(HasSubstr("carve"), Not(HasSubstr("--"))));
}

}  // namespace
}  // namespace splatkiln::test
