// The real viewer's walker, pushing along the walls that walk mode puts around open ground.
#include "viewer/in_viewer.hpp"

namespace splatkiln::test {
namespace {

using OutdoorBoundary = InViewer<InShell>;

// Ground of 12 x 12 m, with a terrace 1.2 m high where z < 5, and a ramp up to it in the middle.
// The y of a PLY points down.
std::string terrace_csv() {
  std::string text =
      "x,y,z,f_dc_0,f_dc_1,f_dc_2,opacity,scale_0,scale_1,scale_2,rot_0,rot_1,rot_2,rot_3\n";
  for (int x = -60; x < 60; ++x) {
    for (int z = 0; z < 120; ++z) {
      const double height = std::abs(x) < 10 ? std::clamp((90 - z) * 0.03, 0.0, 1.2)
                            : z < 50         ? 1.2
                                             : 0;
      text += fmt::format("{},{},{},0,1,0,5,-3,-4,-3,1,0,0,0\n", x * 0.1, -height, z * 0.1);
    }
  }
  return text;
}

// A walker that stepped off a ledge while it touched a wall used to rise along that wall.
TEST_F(OutdoorBoundary, CannotBeClimbed) {
  save("terrace.csv", terrace_csv());
  ASSERT_TRUE(succeeds(R"(splatkiln terrace.csv -o scene.compressed.ply -o scene.voxel.json \
      --voxel-size 0.1 --voxel-walk --seed-pos 0,2,1 --mesh-triangles 200)"));
  nlohmann::json walks;
  // Each goes to a side wall, and then slides along it to the terrace's edge, slowly or fast.
  for (const double side : {-0.9, 0.9}) {
    walks.push_back(nlohmann::json::array({{side, 0.0}, {side, 0.25}}));
    walks.push_back(nlohmann::json::array({{side, 0.0}, {side / 2, 0.85}}));
  }
  const nlohmann::json seen = visit({{"content", "scene.compressed.ply"},
                                     {"collision", "scene.voxel.json"},
                                     {"start", {0, 2.8, 1}},
                                     {"walks", walks}});
  for (const nlohmann::json& walk : seen.at("walks")) {
    const nlohmann::json& eye = walk[1]["later"];
    EXPECT_GT(std::abs(eye[0].get<double>()), 5.8);
    EXPECT_GT(eye[2], 4.8);
    EXPECT_NEAR(eye[1], eye[2] < 5.5 ? 2.8 : 1.6, 0.15);
  }

  EXPECT_GT(seen["walks"].at(3)[1]["later"][2], 11.8);

  const std::string glb = load("scene.collision.glb");
  EXPECT_THAT(glb, HasSubstr(R"({"name":"spawn","translation":[)"));
  EXPECT_LT(glb.size(), 5000);
}

}  // namespace
}  // namespace splatkiln::test
