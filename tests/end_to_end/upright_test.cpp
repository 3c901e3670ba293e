#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "end_to_end/shared_files.hpp"

namespace splatkiln::test {
namespace {

class UpInRealScenes : public WithSharedFiles {
 protected:
  struct Answer {
    bool is_right;  // within 6 degrees
    bool is_sure;
  };
  struct Pose {
    const char* actions;
    std::array<double, 3> up;
  };
  static constexpr std::array<Pose, 5> kPoses{{{"", {0, 1, 0}},
                                               {"-r 90,0,0", {0, 0, 1}},
                                               {"-r 180,0,0", {0, -1, 0}},
                                               {"-r 0,0,90", {-1, 0, 0}},
                                               {"-r 0,35,0 -r 120,0,0", {0, -0.5, 0.866}}}};

  Answer inspected(const std::string& scene, const Pose& pose) {
    // Large voxels keep the rest of the inspection short.
    const nlohmann::json up = nlohmann::json::parse(
        sh(fmt::format("splatkiln inspect {} {} --voxel-size 2 --json", scene, pose.actions))
            .out)["up"];
    double cosine = 0;
    for (size_t i = 0; i < 3; ++i) cosine += pose.up[i] * up["direction"][i].get<double>();
    return {cosine > 0.9945, up["sure"]};
  }
};

TEST_F(UpInRealScenes, IsFoundOutdoorsInEveryPoseAndAtAQuarterOfTheSplats) {
  ASSERT_TRUE(succeeds(R"(places=shared/data/places
      splatkiln $places/garden/2_0/meta.json $places/garden/2_1/meta.json garden.ply -r -90,0,0
      splatkiln $places/aerial/3_0/meta.json $places/aerial/3_1/meta.json aerial.ply
      splatkiln garden.ply -d 25% quarter.ply)"));
  for (const char* scene : {"garden.ply", "aerial.ply", "quarter.ply"}) {
    for (const Pose& pose : kPoses) {
      const Answer answer = inspected(scene, pose);
      EXPECT_TRUE(answer.is_right) << scene << ' ' << pose.actions;
      EXPECT_TRUE(answer.is_sure) << scene << ' ' << pose.actions;
    }
  }
}

TEST_F(UpInRealScenes, IsNeverSureAndWrongAndLeavesUprightScenesAlone) {
  for (const char* scene :
       {"scenes/room-small.ply", "scenes/field.ply", "scenes/biker.ply", "scenes/butterfly.ply"}) {
    for (const Pose& pose : kPoses) {
      const Answer answer = inspected(scene, pose);
      const bool is_turned = pose.up[1] != 1;
      EXPECT_TRUE(answer.is_right || (is_turned && !answer.is_sure))
          << scene << ' ' << pose.actions;
    }
  }
}

}  // namespace
}  // namespace splatkiln::test
