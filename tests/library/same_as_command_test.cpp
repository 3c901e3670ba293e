// The library against the program, byte for byte.
#include <fmt/format.h>

#include <cfenv>
#include <future>
#include <nlohmann/json.hpp>

#include "end_to_end/program.hpp"
#include "library/arrays.hpp"

namespace splatkiln::test {
namespace {

class Library : public InShell {
 protected:
  // `command` lacks only its outputs.
  void expect_same(const v1::Scene& scene, const std::string& command,
                   const v1::CompressOptions& compress = {}, const v1::VoxelOptions& voxels = {}) {
    SCOPED_TRACE(command);
    ASSERT_TRUE(
        succeeds("splatkiln -wq " + command + " -o c.ply -o c.compressed.ply -o c.voxel.json"));
    EXPECT_TRUE(same_bytes(text_of(scene.compress(compress)), load("c.compressed.ply")));
    const v1::Voxels found = scene.voxelize(voxels);
    EXPECT_EQ(text_of(found.json()), load("c.voxel.json"));
    EXPECT_TRUE(same_bytes(text_of(found.bin()), load("c.voxel.bin")));
  }

  v1::Scene saved(const std::string& name, const PlyTable& table) {
    return v1::Scene::read(save(name, table.bytes()));
  }
};

TEST_F(Library, ArraysWithAnyStridesGiveTheCommandsFiles) {
  uint64_t seed = 0;
  for (const size_t harmonics : {0, 9, 24, 45}) {
    for (const size_t count : {1, 256, 2500}) {
      const PlyTable table = table_with_faults(count, harmonics, ++seed);
      save("a.ply", table.bytes());
      const ScatteredArrays arrays(table, seed);
      expect_same(v1::Scene::view(arrays.on_host()), "a.ply");
      EXPECT_TRUE(same_bytes(text_of(v1::Scene::copy(arrays.on_host()).to_ply()), load("c.ply")));
    }
  }
}

TEST_F(Library, OptionsAreTheCommands) {
  const v1::Scene scene = saved("a.ply", table_with_faults(3000, 9, 1));
  expect_same(scene, "a.ply --order kd --voxel-model watertight", {v1::Order::kKd},
              {.model = v1::VoxelModel::kWatertight});
  expect_same(scene, "a.ply --voxel-size 0.02 --voxel-opacity 0.6 --voxel-box -1,0,-1,0.2,1,1", {},
              {.size = 0.02, .opacity = 0.6, .box = v1::Box{{-1, 0, -1}, {0.2, 1, 1}}});
}

TEST_F(Library, EditsRoundAndDropAsActionsDo) {
  const v1::Scene a = saved("a.ply", table_with_faults(3000, 45, 1));
  const v1::Scene b = saved("b.ply", table_with_faults(700, 9, 2));
  constexpr double kFar = std::numeric_limits<double>::infinity();
  const std::vector<std::pair<v1::Scene, std::string>> edits{
      {a.rotate({10, 20, 30}).scale(1.3).translate({1, 2, 3}).rotate({-90, 0, 0}),
       "a.ply -r 10,20,30 -s 1.3 -t 1,2,3 -r -90,0,0"},
      {a.filter_harmonics(0), "a.ply -H 0"},
      {a.translate({0.2, 0, 0}).filter_box({{0, -kFar, -0.3}, {kFar, 0.1, 0.3}}),
       "a.ply -t 0.2,0,0 -B 0,,-0.3,,0.1,0.3"},
      {a.filter_sphere({0.1, 0.2, 0}, 0.4).filter_value("opacity", v1::Comparison::kGreater, 0.5),
       "a.ply -S 0.1,0.2,0,0.4 -V opacity,gt,0.5"},
      {a.rotate({0, 45, 0}).filter_floaters({.opacity = 0.9}).scale(2),
       "a.ply -r 0,45,0 -F 0.05,0.9 -s 2"},
      {a.filter_cluster({{0.3, 0.1, 0}, 0.03, 0.95}), "a.ply -C 0.03,0.95 --seed-pos 0.3,0.1,0"},
      {v1::Scene::merge({a.scale(0.5), b.rotate({0, 0, 33})}), "a.ply -s 0.5 b.ply -r 0,0,33"},
      {a.decimate({.percent = 10}).rotate({0, 20, 0}), "a.ply -d 10% -r 0,20,0"},
      {b.scale(2).decimate({.count = 99}), "b.ply -s 2 -d 99"},
      {a, "a.ply"}};
  for (const auto& [scene, command] : edits) {
    expect_same(scene, command);
    EXPECT_TRUE(same_bytes(text_of(scene.to_ply()), load("c.ply"))) << command;
  }
}

TEST_F(Library, ReadsAndWritesByFileAndInMemory) {
  PlyTable table = table_with_faults(1000, 9, 1);
  table.more_header = "comment SplatRenderMode: mip\ncomment kept\n";
  table.column("x").type = "double";
  table.columns.push_back({"label", std::vector<float>(1000, 7), "int"});
  const v1::Scene scene = saved("a.ply", table);
  std::filesystem::rename(path("a.ply"), path("moved.ply"));
  expect_same(scene, "moved.ply");
  expect_same(v1::Scene::decode(load("moved.ply"), "any.ply"), "moved.ply");

  save("l.ply", "an old file");
  scene.write(path("l.ply"));
  scene.write(path("new/l.Compressed.ply"));
  scene.voxelize().write(path("l.voxel.json"));
  EXPECT_TRUE(
      succeeds("cmp l.ply c.ply; cmp new/l.Compressed.ply c.compressed.ply; "
               "cmp l.voxel.json c.voxel.json; cmp l.voxel.bin c.voxel.bin"));
  for (const v1::Voxels& stored : {v1::Voxels::read(path("c.voxel.json")),
                                   v1::Voxels::decode(load("c.voxel.json"), load("c.voxel.bin"))})
    EXPECT_TRUE(same_bytes(text_of(stored.bin()), load("c.voxel.bin")));
  EXPECT_EQ(scene.splats().render_mode, v1::RenderMode::kMip);
}

TEST_F(Library, SplatsAreTheSoundOnesAndGiveTheSameFilesAgain) {
  PlyTable table = table_with_faults(2000, 24, 1);
  const v1::Splats splats = saved("a.ply", table).splats();
  EXPECT_LT(splats.count, 2000);
  EXPECT_EQ(splats.means[3], table.column("x").values[1]);
  EXPECT_EQ(splats.shN[24 + 3 * 2 + 1], table.column("f_rest_10").values[1]);
  expect_same(v1::Scene::view(splats.view()), "a.ply");
}

TEST_F(Library, QueriesAnswerAsTheCommandDoes) {
  const v1::Voxels voxels = saved("a.ply", PlyTable(random_splats(300, 1))).voxelize();
  voxels.write(path("a.voxel.json"));
  Random random(1);
  std::string command = "splatkiln query a.voxel.json";
  std::vector<nlohmann::json> found;
  for (int i = 0; i < 100; ++i) {
    const auto draw = [&] {
      return v1::Vector{random.between(-0.6, 0.6), random.between(-0.6, 0.6),
                        random.between(-0.6, 0.6)};
    };
    const auto list = [](const v1::Vector& v) { return fmt::format("{},{},{}", v[0], v[1], v[2]); };
    const v1::Vector point = draw();
    const v1::Vector way = draw();
    command += fmt::format(" --point={0} --ray={0},{1},0.3 --capsule={0},0.02,0.04", list(point),
                           list(way));
    found.push_back({{"solid", voxels.is_solid(point)}});
    const auto hit = voxels.raycast({point, way, 0.3});
    found.push_back({{"hit", hit.has_value()}});
    if (hit)
      found.back().update(
          {{"distance", hit->distance}, {"point", hit->point}, {"normal", hit->normal}});
    const auto contact = voxels.contact({point, 0.04, 0.02});
    found.push_back({{"hit", contact.has_value()}});
    if (!contact) continue;
    found.back().update(
        {{"depth", contact->depth}, {"point", contact->point}, {"normal", contact->normal}});
    found.back()["push"] = contact->push ? nlohmann::json(*contact->push) : nlohmann::json();
  }
  std::istringstream answers(sh(command).out);
  for (const nlohmann::json& mine : found) {
    nlohmann::json expected;
    answers >> expected;
    ASSERT_EQ(mine, expected);
  }
  EXPECT_TRUE(voxels.is_solid({9, 9, 9}, v1::Outside::kSolid));
  EXPECT_FALSE(voxels.is_solid({9, 9, 9}));
}

TEST_F(Library, TheCallersRoundingModeChangesNoByte) {
  const v1::Scene scene = saved("a.ply", table_with_faults(3000, 9, 1));
  const auto work = [&] { return text_of(scene.rotate({1, 2, 3}).scale(1.1).compress()); };
  const std::string expected = work();
  std::fesetround(FE_UPWARD);
  const std::string found = work();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(same_bytes(found, expected));
}

TEST_F(Library, SeveralThreadsShareAScene) {
  const v1::Scene scene = saved("a.ply", table_with_faults(5000, 45, 1)).rotate({5, 0, 0});
  const auto work = [&](int threads) {
    const v1::Control control{.device = v1::Device::kCpu, .threads = threads};
    return text_of(scene.compress({}, control)) + text_of(scene.voxelize({}, control).bin());
  };
  std::vector<std::future<std::string>> results;
  for (const int threads : {0, 1, 2, 500})
    results.push_back(std::async(std::launch::async, work, threads));
  const std::string expected = work(1);
  for (auto& result : results) EXPECT_TRUE(same_bytes(result.get(), expected));
}

}  // namespace
}  // namespace splatkiln::test
