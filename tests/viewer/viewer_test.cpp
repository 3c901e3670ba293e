// Our files in the programs that load them: the SuperSplat viewer and the Khronos validator.
#include "collision/queries.hpp"
#include "formats/voxel/voxel_reader.hpp"
#include "viewer/in_viewer.hpp"

namespace splatkiln::test {
namespace {

using nlohmann::json;

class Viewer : public InViewer<InShell> {
 protected:
  json visit_demo(const std::string& collision, json plan) {
    plan.update(
        {{"content", "a.compressed.ply"}, {"collision", collision}, {"start", {-1, 1.4, -1.3}}});
    return visit(plan);
  }

  void make_demo(const std::string& steps) {
    ASSERT_TRUE(succeeds(
        "splatkiln demo --splats 200000 -o a.compressed.ply -o a.voxel.json --seed-pos -1,1,0 " +
        steps));
  }

  // The walls are those of analysis/demo_apartment.cpp. The walker's radius is 0.2.
  void expect_a_walk_through_the_demo(const std::string& collision) {
    struct Leg {
      const char* goal;
      std::array<int, 2> heading;
      double x;
      double z;
    };
    const std::vector<std::vector<Leg>> walks{
        {{"through the doorway to the east wall", {1, 0}, 4.8, -1.3},
         {"back to the west wall", {-1, 0}, -4.8, -1.3}},
        {{"the side of the stairs", {0, -1}, -1, -2.6}},
        {{"the bookcase", {0, 1}, -1, 3.4}},
    };
    json headings = json::array();
    for (const std::vector<Leg>& legs : walks) {
      headings.push_back(json::array());
      for (const Leg& leg : legs) headings.back().push_back(leg.heading);
    }
    const json seen = visit_demo(collision, {{"walks", headings}});
    EXPECT_GT(seen["colours"], 30);
    EXPECT_EQ(seen["walkAllowed"], true);
    for (size_t walk = 0; walk < walks.size(); ++walk) {
      for (size_t i = 0; i < walks[walk].size(); ++i) {
        const Leg& leg = walks[walk][i];
        const json& end = seen["walks"][walk][i];
        SCOPED_TRACE(leg.goal);
        fmt::print("{}, {}: {}\n", collision, leg.goal, end["stop"].dump());
        const Double3 expected{leg.x, 1.5, leg.z};
        for (size_t axis = 0; axis < 3; ++axis) {
          EXPECT_NEAR(end["stop"][axis], expected[axis], 0.15);
          EXPECT_NEAR(end["later"][axis], end["stop"][axis], 0.05);
        }
        EXPECT_NEAR(end["floor"].at(1), 0, 0.15);
      }
    }
  }
};

TEST_F(Viewer, WalksOnPlainVoxels) {
  make_demo("");
  expect_a_walk_through_the_demo("a.voxel.json");
}

TEST_F(Viewer, WalksOnCarvedVoxelsAndTheirMesh) {
  make_demo("--voxel-external-fill --voxel-carve --collision-mesh --strict");
  expect_a_walk_through_the_demo("a.voxel.json");
  expect_a_walk_through_the_demo("a.collision.glb");
}

TEST_F(Viewer, WalksOnAMeshOfFaces) {
  make_demo("--collision-mesh faces");
  expect_a_walk_through_the_demo("a.collision.glb");
}

TEST_F(Viewer, CastsRaysAsWeDo) {
  make_demo("");
  Random random(1);
  std::vector<std::array<double, 7>> rays(10000);
  for (auto& [x, y, z, dx, dy, dz, farthest] : rays) {
    for (double* part : {&x, &y, &z}) *part = random.between(-6.5, 6.5);
    y = y / 2 + 2.7;
    for (double* part : {&dx, &dy, &dz}) *part = random.between(-1, 1);
    const double length = std::hypot(dx, dy, dz);
    for (double* part : {&dx, &dy, &dz}) *part /= length;
    farthest = random.between(0, 20);
  }
  const json theirs = visit_demo("a.voxel.json", {{"rays", rays}})["rays"];
  const Octree octree = read_voxels(path("a.voxel.json")).octree;
  size_t hits = 0;
  for (size_t i = 0; i < rays.size(); ++i) {
    const auto& [x, y, z, dx, dy, dz, farthest] = rays[i];
    const auto ours = Collider(octree, Outside::kEmpty).cast({x, y, z}, {dx, dy, dz}, farthest);
    ASSERT_EQ(ours.has_value(), !theirs.at(i).is_null()) << i;
    if (!ours) continue;
    ++hits;
    for (size_t axis = 0; axis < 3; ++axis)
      ASSERT_NEAR(ours->point[axis], theirs[i][axis], 1e-6) << i;
  }
  EXPECT_GT(hits, rays.size() / 3);
}

TEST_F(Viewer, MeshesPassTheKhronosValidator) {
  for (const std::string steps :
       {"faces", "smooth", "--voxel-carve", "--voxel-box 0,1,0.5,0.5,1.5,1"}) {
    make_demo("-w --collision-mesh " + steps);
    const json issues = node("validate.js", "a.collision.glb");
    EXPECT_EQ(issues["messages"], json::array()) << steps;
  }
}

TEST_F(Viewer, SplatsAsGlbBreakNoRuleThatTheKhronosValidatorKnows) {
  ASSERT_TRUE(succeeds("splatkiln demo -q --splats 2000 a.glb"));
  const json issues = node("validate.js", "a.glb");
  for (const json& issue : issues["messages"]) {
    // It doesn't know the extension, nor therefore the names of its attributes.
    EXPECT_THAT(issue.dump(), HasSubstr("KHR_gaussian_splatting"));
  }
}

}  // namespace
}  // namespace splatkiln::test
