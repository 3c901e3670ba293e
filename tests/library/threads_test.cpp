// Several threads that share one scene and one set of voxels.
#include <future>

#include "library/arrays.hpp"

namespace splatkiln::test {
namespace {

TEST(LibraryThreads, CallsAtOnceGiveWhatEachGivesAlone) {
  const ScatteredArrays arrays(table_with_faults(1500, 9, 3), 3);
  const v1::Scene scene = v1::Scene::copy(arrays.on_host()).rotate({10, 20, 30});
  const v1::Voxels voxels = scene.voxelize();
  const v1::VoxelSteps steps{.min_island = 0.001, .floor_fill = 0.2};
  const std::vector<std::function<std::string()>> calls{
      [&] { return text_of(scene.compress({v1::Order::kKd})); },
      [&] { return text_of(scene.filter_floaters().to_ply()); },
      [&] { return text_of(scene.encode("voxel.json", {.voxels = {.steps = steps}}).at(1).bytes); },
      [&] { return scene.inspect().json; },
      [&] { return scene.compare(scene.scale(1.001)).json; },
      [&] { return text_of(voxels.fill(steps).mesh()); },
      [&] { return voxels.check_walk().reason; }};
  std::vector<std::future<std::string>> running;
  running.reserve(calls.size());
  for (const auto& call : calls) running.push_back(std::async(std::launch::async, call));
  for (size_t i = 0; i < calls.size(); ++i) {
    const std::string alone = calls[i]();
    EXPECT_THAT(alone, Not(IsEmpty())) << i;
    EXPECT_TRUE(same_bytes(running[i].get(), alone)) << i;
  }
}

}  // namespace
}  // namespace splatkiln::test
