#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "end_to_end/shared_files.hpp"
#include "formats/voxel/voxel_reader.hpp"
#include "support/dense_voxels.hpp"
#include "support/meshes.hpp"

namespace splatkiln::test {
namespace {

using nlohmann::json;

// A speck in each voxel, so that no voxelizer can be in doubt at size 0.1.
std::string scene_of(const Dense& dense) {
  Splats splats;
  dense.for_each([&](const Int3& voxel) {
    if (dense.has(voxel)) splats.push_back(ball(dense.centre_of(voxel), 0.004));
  });
  return PlyTable(splats).bytes();
}

// Its air spans -1.1 to 1.1 in x and z, and 0.1 to 2.1 in y. It has a table, and a niche.
Dense closed_room() {
  return Dense({-1.2, 0, -1.2}, 0.1, {24, 24, 24})
      .add_room({0, 0, 0}, {23, 21, 23})
      .set({2, 7, 15}, {7, 7, 22})
      .set({19, 1, 1}, {19, 20, 6});
}

Dense room_with_door() { return closed_room().set({23, 1, 9}, {23, 18, 16}, false); }

Dense ground() {
  Dense dense({-1.6, -0.4, -1.6}, 0.1, {32, 32, 32});
  for (int x = 0; x < 32; ++x) dense.set({x, 1 + x / 9, 0}, {x, 2 + x / 9, 31});
  return dense.set({6, 0, 22}, {7, 24, 23}).set({3, 25, 19}, {10, 26, 26});
}

Dense ground_with_holes() {
  return ground().set({20, 0, 4}, {22, 9, 6}, false).set({3, 0, 3}, {13, 9, 12}, false);
}

class Collision : public InShell {
 protected:
  Collision() { save("room.ply", scene_of(room_with_door())); }

  void expect_refusal(const std::string& arguments, const std::string& cause) {
    const std::vector<std::string> before = names();
    const Finished run = sh("splatkiln " + arguments);
    EXPECT_EQ(run.status, 1) << arguments;
    EXPECT_THAT(run.err, HasSubstr(cause)) << arguments;
    EXPECT_EQ(names(), before);
  }
};

TEST_F(Collision, FromStoredVoxelsEqualsASingleRun) {
  ASSERT_TRUE(
      succeeds("splatkiln demo demo.ply --splats 20000; splatkiln demo.ply plain.voxel.json "
               "--voxel-size 0.13"));
  for (const std::string steps :
       {"", "--voxel-external-fill", "--voxel-floor-fill 0.3", "--voxel-carve",
        "--voxel-external-fill 0.7 --voxel-floor-fill --voxel-carve 1,0.1"}) {
    EXPECT_TRUE(succeeds(fmt::format(
        R"(splatkiln -w demo.ply a.voxel.json --voxel-size 0.13 {0}; splatkiln -w plain.voxel.json b.voxel.json {0}
           for kind in voxel.json voxel.bin collision.glb; do cmp a.$kind b.$kind; done; splatkiln check b.voxel.*)",
        steps + " --seed-pos -1,1,0 --collision-mesh")));
  }
}

TEST_F(Collision, KeepsFilledVoxelsWhenOnlyAMeshIsAdded) {
  save("ground.ply", scene_of(ground()));
  EXPECT_TRUE(succeeds(
      R"(splatkiln ground.ply a.voxel.json --voxel-size 0.1 --voxel-floor-fill 0.2 --collision-mesh
      splatkiln a.voxel.json b.voxel.json --collision-mesh; cmp a.voxel.bin b.voxel.bin; cmp a.collision.glb b.collision.glb)"));
}

TEST_F(Collision, IsReportedWithItsWarnings) {
  const Finished run =
      sh("splatkiln -q room.ply a.voxel.json --voxel-size 0.1 --voxel-external-fill --voxel-carve "
         "--seed-pos 0,0.3,0 --collision-mesh faces --report r.json");
  const json report = json::parse(load("r.json"));
  EXPECT_EQ(run.err, "warning: " + report["warnings"].at(0).get<std::string>() + "\n");
  EXPECT_THAT(run.err, HasSubstr("a.voxel.json: --voxel-carve moved the seed from 0,0.3,0"));
  const json& voxels = report["voxels"];
  EXPECT_EQ(voxels["external_fill"], 1.6);
  EXPECT_EQ(voxels["carve"], json({{"height", 1.6}, {"radius", 0.2}}));
  EXPECT_EQ(voxels["grid"], json::parse(load("a.voxel.json"))["gridBounds"]);
  EXPECT_EQ(voxels["mesh"]["triangles"], mesh_in_glb(load("a.collision.glb")).triangles.size());
  for (const char* stage : {"fill", "carve", "mesh"})
    EXPECT_TRUE(report["stage_seconds"].contains(stage));
}

TEST_F(Collision, IsRefusedWithNothingWritten) {
  save("ground.ply", scene_of(Dense({}, 0.1, {8, 4, 8}).set({0, 1, 0}, {7, 1, 7})));
  save("old.collision.glb", "mine");
  ASSERT_TRUE(
      succeeds("splatkiln room.ply a.voxel.json --voxel-size 0.1; splatkiln a.voxel.json "
               "filled.voxel.json --voxel-external-fill --seed-pos 0,1,0"));
  for (const auto& [arguments, cause] :
       {std::pair{"room.ply old.voxel.json --collision-mesh",
                  "old.collision.glb: the file already exists"},
        {"room.ply b.collision.glb", "add --collision-mesh"},
        {"ground.ply b.voxel.json --voxel-size 0.1 --voxel-external-fill",
         "b.voxel.json: --voxel-external-fill leaves no empty voxel"},
        {"a.voxel.json b.voxel.json --voxel-carve --seed-pos 9,9,9 --strict", "was skipped"},
        {"a.voxel.json b.voxel.json --voxel-external-fill 1e9", "over 2048 voxels wide"},
        {"a.voxel.json b.voxel.json --voxel-size 0.05", "have size 0.1, not 0.05"},
        {"a.voxel.json b.voxel.json --voxel-opacity 0.5 --strict", "do nothing to finished voxels"},
        {"room.ply b.ply --voxel-carve --strict", "add an output NAME.voxel.json"},
        {"room.ply b.voxel.json --collision-mesh face", "face: splatkiln doesn't write"},
        {"room.ply old.voxel.json --strict", "this mesh is from earlier voxels"},
        {"filled.voxel.json b.voxel.json --voxel-floor-fill --strict", "filled or carved already"},
        {"a.voxel.json b.ply", "give no PLY"},
        {"a.voxel.json -s 2 b.voxel.json", "take no action"},
        {"a.voxel.json room.ply b.voxel.json", "name them as the only input"},
        {"check", "name the files"},
        {"check r.txt", "r.txt: check doesn't know"},
        {"query a.voxel.json", "name one file and a --point"},
        {"query room.ply --point 0,0,0", "room.ply: this is no voxel header"},
        {"query a.voxel.json --ray 0,0,0,0,0,0", "--ray cannot be"},
        {"query a.voxel.json --sphere 0,0,0,0", "--sphere cannot be"},
        {"query a.voxel.json --capsule 0,0,0,-1,1", "--capsule cannot be"},
        {"query a.voxel.json --point 0,0,0 --outside air", "empty or solid"}}) {
    expect_refusal(arguments, cause);
  }
}

TEST_F(Collision, IsCheckedFileByFile) {
  const Finished run =
      sh(R"(splatkiln -q room.ply -o a.voxel.json -o b.voxel.json -o a.compressed.ply
      truncate -s -4 a.voxel.bin; splatkiln check a.voxel.json b.voxel.json a.compressed.ply)");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, AllOf(StartsWith("error: a.voxel.bin: "), HasSubstr("truncated")));
  EXPECT_THAT(run.out,
              AllOf(StartsWith("b.voxel.json: valid"), HasSubstr("a.compressed.ply: valid")));
}

TEST_F(Collision, AnswersQueriesInOrder) {
  const Finished run = sh(R"(splatkiln -q room.ply a.voxel.json --voxel-size 0.1
      splatkiln query a.voxel.json --point 0,0.05,0 --point 9,9,9 --ray 0,1,0,0,-2,0 --ray 0,1,0,0,-2,0,0.5 \
        --sphere 0,0.25,0,0.2 --capsule 0,1,0,0.5,0.2 --sphere 0,0.05,0,0.2
      splatkiln query --outside solid a.voxel.json --point 9,9,9)");
  std::vector<json> answers;
  std::istringstream lines(run.out);
  for (std::string line; std::getline(lines, line);) answers.push_back(json::parse(line));
  ASSERT_EQ(answers.size(), 8) << run.err;
  EXPECT_EQ(answers[0], json({{"solid", true}}));
  EXPECT_EQ(answers[1], json({{"solid", false}}));
  EXPECT_NEAR(answers[2]["distance"], 0.9, 1e-9);
  EXPECT_EQ(answers[2]["normal"], json({0, 1, 0}));
  EXPECT_EQ(answers[3], json({{"hit", false}}));
  EXPECT_NEAR(answers[4]["depth"], 0.05, 1e-9);
  EXPECT_NEAR(answers[4]["push"][1], 0.05, 1e-6);
  EXPECT_EQ(answers[5], json({{"hit", false}}));
  EXPECT_EQ(answers[6]["push"], nullptr);
  EXPECT_EQ(answers[7], json({{"solid", true}}));
}

class CollisionAsTheReference : public WithSharedFiles {
 protected:
  void expect_agreement(const std::string& scene, const std::string& steps, bool is_smooth) {
    SCOPED_TRACE(scene + " " + steps);
    ASSERT_TRUE(succeeds(fmt::format(
        "./reference -wq {0} theirs.voxel.json {1}; splatkiln -wq {0} ours.voxel.json {1}", scene,
        steps + " --voxel-size 0.1 --collision-mesh " + (is_smooth ? "smooth" : "faces"))));
    EXPECT_EQ(json::parse(load("ours.voxel.json"))["gridBounds"],
              json::parse(load("theirs.voxel.json"))["gridBounds"]);
    EXPECT_TRUE(succeeds("shared/judge/voxel-diff ours.voxel.json theirs.voxel.json 0"));

    const TriangleMesh ours = mesh_in_glb(load("ours.collision.glb"));
    const TriangleMesh theirs = mesh_in_glb(load("theirs.collision.glb"));
    EXPECT_TRUE(is_closed(ours));
    EXPECT_LE(10 * ours.triangles.size(), 11 * theirs.triangles.size());
    // Marching cubes may cut a bent polygon along either diagonal.
    const double slack = is_smooth ? 1e-2 : 1e-5;
    EXPECT_NEAR(volume_of(ours) / volume_of(theirs), 1, slack);
    EXPECT_NEAR(area_of(ours) / area_of(theirs), 1, slack);
    if (!is_smooth) {
      const Dense voxels(read_voxels(path("ours.voxel.json")).octree);
      EXPECT_NEAR(volume_of(ours) * 1000, static_cast<double>(voxels.count()), 0.5);
    }
    fmt::print("{} {}: {} triangles for the reference's {}\n", scene, steps, ours.triangles.size(),
               theirs.triangles.size());
  }
};

TEST_F(CollisionAsTheReference, OnSmallScenes) {
  save("room.ply", scene_of(closed_room()));
  save("door.ply", scene_of(room_with_door()));
  save("ground.ply", scene_of(ground()));
  save("holes.ply", scene_of(ground_with_holes()));
  bool is_smooth = false;
  for (const auto& [scene, steps] :
       {std::pair{"room.ply", ""},
        {"holes.ply", ""},
        {"room.ply", "--voxel-external-fill --seed-pos 0,1,0"},
        {"room.ply", "--voxel-carve --seed-pos 0,1,0"},
        {"room.ply", "--voxel-external-fill 0.2 --voxel-carve 1,0.3 --seed-pos -1,0.2,1"},
        {"door.ply", "--voxel-external-fill 0.5 --seed-pos 0,1,0"},
        {"door.ply", "--voxel-external-fill 0.2 --seed-pos 0,1,0"},
        {"door.ply", "--voxel-external-fill 0.5 --seed-pos 7,1,0"},
        {"door.ply",
         "--voxel-floor-fill 0.3 --voxel-external-fill 0.6 --voxel-carve --seed-pos 0,1,0"},
        {"ground.ply", "--voxel-floor-fill"},
        {"ground.ply", "--voxel-carve --seed-pos 0,1.2,0"},
        {"ground.ply", "--voxel-floor-fill 0.4 --voxel-carve 1,0.1 --seed-pos 0,0,0"},
        {"holes.ply", "--voxel-floor-fill 0"},
        {"holes.ply", "--voxel-floor-fill 0.2 --voxel-carve --seed-pos 0.5,1.2,0.5"}}) {
    expect_agreement(scene, steps, is_smooth);
    is_smooth = !is_smooth;
  }
}

// The reference takes minutes for each of these without a GPU.
TEST_F(CollisionAsTheReference, DISABLED_OnARealRoom) {
  expect_agreement("scenes/room-small.ply", "--voxel-external-fill --voxel-carve --seed-pos 0,1,0",
                   true);
  expect_agreement("scenes/room-small.ply", "--voxel-floor-fill", false);
}

TEST_F(CollisionAsTheReference, ChecksAndRewritesPublishedFiles) {
  EXPECT_TRUE(succeeds(R"(cd shared/data
      splatkiln check voxels/*.voxel.json scenes/*.compressed.ply from-other-tools/{angel,supersplat}*.ply
      for pair in voxels/v1.[12]*.json; do splatkiln -w --strict "$pair" "$1/a.voxel.json"; cmp "${pair%json}bin" "$1/a.voxel.bin"; done
      splatkiln -w --strict voxels/v1.0-model.voxel.json "$1/a.voxel.json"; splatkiln check "$1/a.voxel.json")"));
}

}  // namespace
}  // namespace splatkiln::test
