#include "operations/load_scene.hpp"

#include <numeric>

#include "support/loading.hpp"

namespace splatkiln::test {
namespace {

class SceneLoading : public InFolder {
 protected:
  LoadedScene load_all(const std::vector<PlyTable>& tables, const ScenePlan& plan = {true, true}) {
    std::vector<Recipe> recipes;
    recipes.reserve(tables.size());
    for (const PlyTable& table : tables)
      recipes.emplace_back(
          open_scene(save(std::to_string(recipes.size()) + ".ply", table.bytes())));
    return load_recipe(Recipe::merged(recipes), plan);
  }
};

TEST_F(SceneLoading, JudgesEachValueOfEachColumn) {
  const PlyTable clean(random_splats(5, 1), 9);
  const std::array<size_t, 15> cause_of_column{0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 4, 4, 4, 5};
  for (size_t column = 0; column < clean.columns.size(); ++column) {
    const size_t cause = cause_of_column[std::min<size_t>(column, 14)];
    for (const float value : {kNan, kInfinity, -kInfinity}) {
      for (const size_t row : {0, 1, 4}) {
        PlyTable table = clean;
        table.columns[column].values[row] = value;
        FaultCounts expected{};
        const bool is_allowed = (cause == 2 && value < 0) || (cause == 3 && !std::isnan(value));
        expected[cause] = is_allowed ? 0 : 1;
        ASSERT_EQ(load_all({table}, {}).dropped[0], expected)
            << table.columns[column].name << value;
      }
    }
  }
}

TEST_F(SceneLoading, ClosesTheGapsOfBrokenSplats) {
  PlyTable table(random_splats(3000, 2), 24);
  table.columns.push_back({"label", std::vector<float>(3000), "short"});
  std::iota(table.columns.back().values.begin(), table.columns.back().values.end(), -7.0F);
  PlyTable without = table;
  for (const int row : {2999, 2048, 1024, 1023, 5, 0}) {
    for (PlyTable::Column& column : without.columns)
      column.values.erase(column.values.begin() + row);
    if (row % 2 == 0) table.column("f_rest_23").values[row] = kNan;
    for (int i = 0; i < 4 && row % 2 == 1; ++i)
      table.columns[3 + i].values[row] = i == 2 ? -0.0F : 0;
  }
  const LoadedScene loaded = load_all({table, table});
  EXPECT_EQ(loaded.dropped[1], (FaultCounts{0, 3, 0, 0, 0, 3}));
  EXPECT_TRUE(same_bytes(all_bytes(loaded.scene), all_bytes(load_all({without, without}).scene)));
}

TEST_F(SceneLoading, MergesDegreesChannelByChannel) {
  PlyTable low(random_splats(1, 1), 9);
  const Scene scene = load_all({low, PlyTable(random_splats(1, 2), 45)}).scene;
  ASSERT_EQ(scene.info.sh_degree, 3);
  EXPECT_EQ(scene.sh_floats[15], low.column("f_rest_3").values[0]);
  EXPECT_EQ(scene.sh_floats[3], 0);
  EXPECT_EQ(scene.sh_bytes[3], 128);
}

TEST_F(SceneLoading, RefusesASceneThatTheMemoryCannotHold) {
  EXPECT_THAT(
      error_of([&] {
        load_all({PlyTable(random_splats(1000, 1))}, {false, false, 50'000});
      }),
      HasSubstr("0.ply: the scene's 1000 splats need 56.0 kB of memory, and 50.0 kB are left"));
}

}  // namespace
}  // namespace splatkiln::test
