// A published folder in the real viewer, opened at / as a visitor would.
#include <set>

#include "collision/walk_check.hpp"
#include "formats/voxel/voxel_reader.hpp"
#include "viewer/in_viewer.hpp"

namespace splatkiln::test {
namespace {

using nlohmann::json;

template <class Base>
class Published : public InViewer<Base> {
 protected:
  json visit_site(json plan) {
    plan.update({{"page", ""}, {"collision", true}});
    json seen = this->visit(plan);
    EXPECT_EQ(seen["walkAllowed"], true);
    EXPECT_EQ(seen["mode"], "walk");
    EXPECT_THAT(seen["requests"], testing::Contains("view.png"));
    EXPECT_GT(seen["colours"], 30);
    return seen;
  }

  void expect_safe_wandering(const json& track, size_t least_squares) {
    const Floors floors(in_own_grid(read_voxels(this->path("scene.voxel.json")).octree), Walker());
    const WalkCheck check = check_walk(
        floors, json::parse(this->load("report.json"))["voxels"]["seed"].template get<Double3>(),
        0);
    Stands::Reader stands(floors.stands());
    std::set<std::pair<int, int>> squares;
    double deepest = 0;
    double highest = 0;
    ASSERT_EQ(track.size(), 600 * 60);
    for (const json& frame : track) {
      const Double3 eye = frame["eye"];
      deepest = std::max<double>(deepest, frame["depth"]);
      highest = std::max(highest, eye[1] - 1.5 - frame["ground"].get<double>());
      // The viewer's capsule is not tied to the voxels' centres, and its round ends pass corners.
      const Int3 head = floors.voxels().voxel_at(eye);
      const auto is_over_floor = [&](const ColumnOffset& offset) {
        const Stands::Column column = stands.column_at(head[0] + offset.x, head[2] + offset.z);
        for (size_t run = 0; run < column.runs.size(); ++run) {
          const int32_t above = head[1] - column.runs[run].top;
          if (column.areas[run] == check.area && above >= 0 &&
              above < 3 * floors.shape().height / 2) {
            return true;
          }
        }
        return false;
      };
      ASSERT_TRUE(std::ranges::any_of(floors.shape().disc, is_over_floor)) << frame;
      squares.emplace(std::floor(eye[0]), std::floor(eye[2]));
    }
    fmt::print("{} squares visited; at most {:.3f} in a solid, and {:.3f} in the air\n",
               squares.size(), deepest, highest);
    EXPECT_GE(squares.size(), least_squares);
    EXPECT_LT(deepest, 0.05);
    // Stepping off furniture is no fall.
    EXPECT_LT(highest, 1);
  }
};

struct PublishedDemo : Published<InShell>, testing::WithParamInterface<std::string> {};
using PublishedFlat = Published<WithSharedFiles>;

TEST_P(PublishedDemo, IsSafeToWanderInAndLeadsToEveryRoom) {
  ASSERT_TRUE(
      succeeds("splatkiln demo demo.ply --splats 300000 -H 0; "
               "splatkiln publish --strict demo.ply . --format " +
               GetParam()));
  const std::vector<Double3> route{
      {0, 0, -1.3},   {2.2, 0, -1.3},  {0, 0, -1.3},                 // the bedroom
      {0, 0, 2},      {3, 0, 2},       {0, 0, 2},                    // the kitchen
      {-4.2, 0, -2},  {-4.2, 0, -3.4}, {2, 2.7, -3.4}, {2, 2.7, 3},  // up to the loft
      {2, 2.7, -3.4}, {-4.2, 0, -3.4}, {-4.2, 0, -2},  {-1, 0, 0}};  // and down
  const json seen = visit_site({{"route", route}, {"wander", {{"seed", 1}, {"seconds", 600}}}});
  EXPECT_THAT(seen["requests"],
              testing::Contains(GetParam() == "sog" ? "scene.sog" : "scene/lod-meta.json"));
  const json spawn = json::parse(load("report.json"))["walk"]["spawn"];
  for (size_t axis = 0; axis < 3; ++axis) {
    const double eye = axis == 1 ? 1.5 : 0;
    EXPECT_NEAR(seen["start"][axis], spawn[axis].get<double>() + eye, 0.06);
    for (size_t i = 0; i < route.size(); ++i)
      EXPECT_NEAR(seen["route"].at(i)[axis], route[i][axis] + eye, 0.2) << i;
  }
  expect_safe_wandering(seen["wander"], 50);
}

INSTANTIATE_TEST_SUITE_P(As, PublishedDemo, testing::Values("sog", "streamed"),
                         [](const auto& test) { return test.param; });

TEST_F(PublishedFlat, IsSafeToWanderIn) {
  // A part of the splats is enough to draw, and keeps a software renderer quick.
  ASSERT_TRUE(succeeds(R"(splatkiln publish scenes/flat.ply . --voxel-size 0.1
      splatkiln -w scene.compressed.ply -V opacity,gt,0.97 scene.compressed.ply)"));
  expect_safe_wandering(visit_site({{"wander", {{"seed", 2}, {"seconds", 600}}}})["wander"], 50);
}

}  // namespace
}  // namespace splatkiln::test
