#include <nlohmann/json.hpp>

#include "edit/scene_rows.hpp"
#include "formats/sog/sog_check.hpp"
#include "formats/writing.hpp"

namespace splatkiln::test {
namespace {

class LodWriting : public Writing {
 protected:
  LodWriting() { options.lod = {.levels = 4, .chunk_count = 1, .file_counts = {2, 1}}; }

  // Also checks what the engine relies on.
  void write_streamed(const PlyTable& table) {
    index = nlohmann::json::parse(write(table, "site/lod-meta.json"));
    check_sog(path("site/lod-meta.json"));
    std::vector<Scene> files;
    for (const std::string name : index["filenames"])
      files.push_back(scene_in(path("site/" + name)));
    leaves.clear();
    for (std::vector<nlohmann::json> nodes(1, index["tree"]); !nodes.empty();) {
      const nlohmann::json node = nodes.back();
      nodes.pop_back();
      for (const nlohmann::json& child : node.value("children", nlohmann::json::array())) {
        EXPECT_TRUE(contains(bound_of(node), bound_of(child)));
        nodes.push_back(child);
      }
      if (node.contains("children")) continue;
      leaves.push_back(node);
      ASSERT_EQ(node["lods"].size(), index["lodLevels"]);
      for (const nlohmann::json& range : node["lods"]) {
        ASSERT_GT(range["count"], 0);
        for (const Splat& splat :
             files[range["file"]].splats.span().subspan(range["offset"], range["count"])) {
          const Double3 centre{splat.position[0], splat.position[1], splat.position[2]};
          ASSERT_TRUE(contains(bound_of(node), {centre, centre}));
        }
      }
    }
  }

  static Box<double> bound_of(const nlohmann::json& node) {
    return {node["bound"]["min"], node["bound"]["max"]};
  }

  nlohmann::json index;
  std::vector<nlohmann::json> leaves;
};

TEST_F(LodWriting, HalvesEachLevelAndGivesEveryLeafAll) {
  options.sog.sh_palette_size = 20;
  write_streamed(PlyTable(random_splats(6001, 1, 3), 9));
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_EQ(index["counts"], nlohmann::json({6001, 3001, 1501, 751}));
  EXPECT_GE(leaves.size(), 11);
  EXPECT_GE(index["filenames"].size(), 7);
  EXPECT_EQ(scene_in(path("site/lod-meta.json"), -1).splats.size(), 751);
  const std::string first = load("site/lod-meta.json") + load("site/1_0/sh0.webp");
  threads = 5;
  write("in.ply", {"site/lod-meta.json"});
  EXPECT_TRUE(same_bytes(load("site/lod-meta.json") + load("site/1_0/sh0.webp"), first));
}

TEST_F(LodWriting, GradesTheSplatsOfLargeLeavesWithinTheirRanges) {
  options.lod = {.levels = 2, .chunk_count = 5};
  write_streamed(PlyTable(random_splats(12'000, 2, 3)));
  EXPECT_EQ(leaves.size(), 4);
}

TEST_F(LodWriting, KeepsGiantsAndFloatersOutOfOtherLeaves) {
  Splats splats = random_splats(6000, 1, 3);
  for (size_t i = 0; i < 8; ++i) {
    splats[700 * i].log_scale = {3, 3, 1};
    splats[700 * i + 1].position[i % 3] = i < 4 ? 90 : -90;
  }
  write_streamed(PlyTable(splats));
  EXPECT_EQ(index["counts"][0], 6000);
  // A giant reaches 20 units.
  const auto is_wide = [](const nlohmann::json& leaf) {
    return !contains({{-10, -10, -10}, {10, 10, 10}}, bound_of(leaf));
  };
  ASSERT_EQ(std::ranges::count_if(leaves, is_wide), 1);
  EXPECT_EQ((*std::ranges::find_if(leaves, is_wide))["lods"]["3"]["count"], 16);
  // The scene is whole again for the next output.
  const std::string alone = write("in.ply", {"a.ply"});
  EXPECT_TRUE(same_bytes(write("in.ply", {"a.ply", "site/lod-meta.json"}), alone));
}

TEST_F(LodWriting, TakesTinyAndCoincidentScenes) {
  for (const size_t count : {1, 3, 3000}) {
    write_streamed(PlyTable(Splats(count, ball({1, 2, 3}, 0.1))));
    EXPECT_EQ(index["lodLevels"], 4);
    EXPECT_EQ(leaves.size(), 1);
  }
  options.lod = {};
  write_streamed(PlyTable(random_splats(500, 1)));
  EXPECT_EQ(index["lodLevels"], 1);
}

TEST_F(LodWriting, LeavesNoStaleFileAndNothingOfTheUsersRemoved) {
  options.sog.sh_palette_size = 20;
  write_streamed(PlyTable(random_splats(6000, 1, 3), 9));
  save("site/2_0/notes.txt", "mine");
  save("site/index.html", "mine");
  write("in.ply", {"site/2024_05/meta.json"});
  std::filesystem::create_directory(path("site/7_7"));
  save("site/7_7/.sh0.webp.splatkiln-0123456789abcdef", "of a killed run");
  options.lod = {.levels = 1};
  write_streamed(PlyTable(random_splats(300, 1)));
  check_sog(path("site/2024_05/meta.json"));
  std::filesystem::remove_all(path("site/2024_05"));
  std::set<std::string> left;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path("site")))
    left.insert(entry.path().lexically_relative(path("site")));
  EXPECT_THAT(left, ElementsAre("0_0", "0_0/means_l.webp", "0_0/means_u.webp", "0_0/meta.json",
                                "0_0/quats.webp", "0_0/scales.webp", "0_0/sh0.webp", "2_0",
                                "2_0/notes.txt", "index.html", "lod-meta.json"));
}

TEST_F(LodWriting, LeavesTheOldFolderWholeIfItFails) {
  write_streamed(PlyTable(random_splats(3000, 1, 3)));
  const std::string old = all_bytes(scene_in(path("site/lod-meta.json")));
  // It is in the way only of the last level.
  save("site/4_0", "");
  options.lod.levels = 5;
  EXPECT_THAT(error_of([&] { write(PlyTable(random_splats(6000, 2, 3)), "site/lod-meta.json"); }),
              HasSubstr("4_0"));
  EXPECT_TRUE(same_bytes(all_bytes(scene_in(path("site/lod-meta.json"))), old));
  EXPECT_FALSE(std::filesystem::exists(path("site/0_2")));
}

TEST_F(LodWriting, CheckFindsRangesThatOverlap) {
  options.lod = {.levels = 1, .chunk_count = 1};
  write_streamed(PlyTable(random_splats(1500, 1, 3)));
  index["tree"]["children"][1]["lods"]["0"]["offset"] = 5;
  EXPECT_THAT(error_of([&] { check_sog(save("site/lod-meta.json", index.dump())); }),
              HasSubstr("doesn't begin where"));
}

TEST_F(LodWriting, RowsThatAreTakenOutGoBackWhereTheyWere) {
  Random random(1);
  Scene scene =
      load_recipe(Recipe(open_scene(save("a.ply", PlyTable(random_splats(200, 1), 9).bytes()))),
                  {.all_columns = true})
          .scene;
  const std::string whole = all_bytes(scene);
  for (const size_t one_in : {2, 3, 20}) {
    std::array<std::vector<uint32_t>, 2> rows;
    for (uint32_t row = 0; row < 200; ++row) rows[random.below(one_in) == 0 ? 0 : 1].push_back(row);
    const std::string others = all_bytes(copy_of_rows(scene, rows[1]));
    const Scene taken = take_out_rows(scene, rows[0]);
    EXPECT_TRUE(same_bytes(all_bytes(scene), others));
    put_back_rows(scene, rows[0], taken);
    EXPECT_TRUE(same_bytes(all_bytes(scene), whole));
  }
}

}  // namespace
}  // namespace splatkiln::test
