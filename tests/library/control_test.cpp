// Callbacks and errors.
#include <thread>

#include "library/arrays.hpp"

namespace splatkiln::test {
namespace {

class LibraryCall : public InFolder {
 protected:
  const ScatteredArrays arrays{table_with_faults(2000, 9, 1), 1};
  const v1::Scene scene = v1::Scene::view(arrays.on_host());
};

TEST_F(LibraryCall, ReportsProgressOnTheCallingThread) {
  std::vector<std::string> stages;
  double last_share = 0;
  const auto note = [&, caller = std::this_thread::get_id()](std::string_view stage, double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_TRUE(share >= 0 && share <= 1);
    if (stages.empty() || stages.back() != stage) stages.emplace_back(stage);
    last_share = share;
  };
  scene.write(path("a.compressed.ply"), {}, {.progress = note});
  EXPECT_THAT(stages, ElementsAre("read", "sort", "write", "pack", "write"));
  EXPECT_EQ(last_share, 1);
}

TEST_F(LibraryCall, CancellingAtAnyMomentLeavesOldFilesAlone) {
  const v1::Voxels voxels = scene.voxelize();
  const std::vector<std::function<void(const v1::Control&)>> writes{
      [&](const v1::Control& control) { scene.write(path("a.compressed.ply"), {}, control); },
      [&](const v1::Control& control) { scene.write(path("new/a.ply"), {}, control); },
      [&](const v1::Control& control) { voxels.write(path("a.voxel.json"), control); }};
  save("a.compressed.ply", "old");
  for (const auto& write : writes) {
    const std::vector<std::string> before = names();
    const std::string old = load("a.compressed.ply");
    int cancellations = 0;
    for (bool was_cancelled = true; was_cancelled; cancellations += was_cancelled ? 1 : 0) {
      int asked = 0;
      try {
        write({.cancel = [&] { return asked++ == cancellations; }});
        ASSERT_LE(asked, cancellations);
        was_cancelled = false;
      } catch (const v1::Cancelled&) {
        ASSERT_EQ(names(), before);
        ASSERT_EQ(load("a.compressed.ply"), old);
      }
    }
    EXPECT_GE(cancellations, 2);
  }
  EXPECT_THAT(names(), ElementsAre("a.compressed.ply", "a.voxel.bin", "a.voxel.json", "new"));
}

TEST_F(LibraryCall, StopsInTheMiddleOfAStage) {
  std::string last_stage;
  double done = 0;
  const v1::Control control{.device = v1::Device::kCpu,
                            .progress =
                                [&](std::string_view stage, double share) {
                                  last_stage = stage;
                                  done = share;
                                },
                            .cancel = [&] { return last_stage == "rasterize" && done > 0; }};
  EXPECT_THROW((void)scene.voxelize({.size = 0.0007}, control), v1::Cancelled);
  EXPECT_LT(done, 1);
}

TEST_F(LibraryCall, AWarningCountsBrokenSplatsAndCanRefuseThem) {
  std::vector<std::string> warnings;
  EXPECT_EQ(scene.splats(warning_into(warnings)).count, 1985);
  EXPECT_THAT(warnings,
              ElementsAre("the arrays: dropped 15 of 2000 splats as broken (a NaN, an "
                          "infinity or a zero rotation; by cause: 4 position, 4 rotation, "
                          "3 scale, 1 opacity, 1 colour, 2 harmonics)"));
  const v1::Control strict{
      .warning = [](const std::string& text) { throw std::range_error(text); }};
  EXPECT_THROW(scene.write(path("a.compressed.ply"), {}, strict), std::range_error);
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(LibraryCall, NamesAWrongArgument) {
  const auto view_with = [&](const std::function<void(v1::SplatArrays&)>& change) {
    v1::SplatArrays changed = arrays.on_host();
    change(changed);
    v1::Scene::view(changed);
  };
  const v1::Voxels voxels = scene.voxelize();
  const std::vector<std::pair<std::string, std::function<void()>>> mistakes{
      {"count", [&] { view_with([](auto& a) { a.count = 0; }); }},
      {"quats", [&] { view_with([](auto& a) { a.quats = {}; }); }},
      {"shN", [&] { view_with([](auto& a) { a.shN = {}; }); }},
      {"sh_degree", [&] { view_with([](auto& a) { a.sh_degree = 4; }); }},
      {"sh_degree", [&] { view_with([](auto& a) { a.sh_degree = 0; }); }},
      {"stream", [&] { view_with([](auto& a) { a.stream = &a; }); }},
      {"means",
       [&] {
         v1::Splats splats = scene.splats();
         splats.means.pop_back();
         (void)splats.view();
       }},
      {"scenes", [&] { v1::Scene::merge({}); }},
      {"name", [&] { v1::Scene::decode("ply", ""); }},
      {"offset",
       [&] {
         (void)scene.translate({0, kNan, 0});
       }},
      {"factor", [&] { (void)scene.scale(-1); }},
      {"box",
       [&] {
         (void)scene.filter_box({{1, 0, 0}, {0, 1, 1}});
       }},
      {"column", [&] { (void)scene.filter_value("mass", v1::Comparison::kLess, 1); }},
      {"degree", [&] { (void)scene.filter_harmonics(-1); }},
      {"size", [&] { (void)scene.voxelize({.size = 0}); }},
      {"opacity", [&] { (void)scene.filter_floaters({.opacity = 2}); }},
      {"count", [&] { (void)scene.decimate({}); }},
      {"count",
       [&] {
         (void)scene.decimate({5, 50});
       }},
      {"percent", [&] { (void)scene.decimate({.percent = 101}); }},
      {"threads", [&] { (void)scene.compress({}, {.threads = -1}); }},
      {"path", [&] { scene.write(path("a.ksplat")); }},
      {"path", [&] { voxels.write(path("a.json")); }},
      {"direction",
       [&] {
         (void)voxels.raycast({{}, {}});
       }},
      {"radius", [&] {
         (void)voxels.contact({{}, 0});
       }}};
  for (const auto& [name, mistake] : mistakes)
    EXPECT_THAT(mistake, throws<v1::ArgumentError>(name + ": ", "; "));
}

TEST_F(LibraryCall, EachKindOfFailureHasItsType) {
  EXPECT_THAT([&] { v1::Scene::read(path("no.ply")); },
              throws<v1::InputError>(path("no.ply"), "cannot open"));
  const std::string ply = text_of(scene.to_ply());
  EXPECT_THAT([&] { v1::Scene::decode(ply.substr(0, 9000), "a.ply"); },
              throws<v1::InputError>("a.ply: ", "truncated"));
  EXPECT_THAT([&] { v1::Voxels::decode("{}", ""); },
              throws<v1::InputError>("decoded.voxel.json: "));
  EXPECT_THAT(
      [&] {
        (void)scene.filter_sphere({9, 9, 9}, 1).compress();
      },
      throws<v1::InputError>("the arrays: no splats are left"));
  EXPECT_THAT([&] { scene.write(save("file", "") + "/a.ply"); },
              throws<v1::OutputError>(path("file/a.ply")));
  EXPECT_THAT([&] { (void)scene.voxelize({.size = 1e-7}); },
              throws<v1::LimitError>("the arrays: cannot voxelize", "; use size 0."));
  EXPECT_THAT(([&] { (void)scene.compress({}, {.device = v1::Device::kCuda, .gpu = 99}); }),
              throws<v1::DeviceError>("cannot use GPU 99", "; device cpu"));
}

}  // namespace
}  // namespace splatkiln::test
