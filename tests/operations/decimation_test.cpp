// -d in whole jobs, and what filters say of their work.
#include <cmath>
#include <iterator>
#include <regex>
#include <sstream>

#include "cli/arguments.hpp"
#include "support/loading.hpp"

namespace splatkiln::test {
namespace {

class DecimatingJob : public InFolder, public JobListener {
 public:
  void note(const std::string& message) override {
    notes.push_back(std::regex_replace(message, std::regex(path("")), ""));
  }

 protected:
  DecimatingJob() {
    // So crowded that merged opacities exceed 1.
    save("a.ply", PlyTable(random_splats(1000, 1, 0.1, 0.02, 0.04), 9).bytes());
    save("b.ply", PlyTable(random_splats(200, 2)).bytes());
  }

  // File names begin with @.
  Report run(const std::string& line) {
    std::istringstream words(
        std::regex_replace("-w --device cpu " + line, std::regex("@"), path("")));
    notes.clear();
    return run_job(cli::parse_arguments({std::istream_iterator<std::string>(words), {}}).job,
                   *this);
  }

  uint64_t kept_by(const std::string& line) { return run(line).splats_kept; }

  std::vector<std::string> notes;
};

TEST_F(DecimatingJob, LeavesTheExactCountAnywhereInAChain) {
  EXPECT_EQ(kept_by("@a.ply -d 123 null"), 123U);
  EXPECT_EQ(kept_by("@a.ply --decimate-adaptive 12.35% null"), 124U);
  EXPECT_EQ(kept_by("@a.ply -d 1 null"), 1U);
  EXPECT_EQ(kept_by("@a.ply -d 50% @b.ply null"), 700U);
  EXPECT_EQ(kept_by("@a.ply @b.ply null -d 50% -r 10,0,0 -m -d 50% -H 0"), 300U);
  EXPECT_THAT(error_of([&] { run("@a.ply -d 0.01% null"); }),
              AllOf(HasSubstr("a.ply"), HasSubstr("less than one"), HasSubstr("larger")));
  EXPECT_THAT(error_of([&] { run("@a.ply -S 9,9,9,1 -d 5 null"); }), HasSubstr("no splats"));
}

TEST_F(DecimatingJob, ChangesNothingWithoutSplatsToSpare) {
  run("@a.ply @plain.ply");
  for (const std::string amount : {"100%", "1000", "1e30"}) {
    run("@a.ply @out.ply -d " + amount);
    EXPECT_TRUE(same_bytes(load("out.ply"), load("plain.ply"))) << amount;
  }
}

TEST_F(DecimatingJob, GivesEachOutputTheSameBytesAloneAndWithOthers) {
  const std::string start = "@a.ply -d 10% -s 2 @b.ply";
  const std::vector<std::string> suffixes{
      ".splat", ".compressed.ply", ".glb", ".spz", ".sog", ".csv", ".ply", ".voxel.json"};
  std::string all = start;
  for (const std::string& suffix : suffixes) all += " -o @all" + suffix;
  run(all);
  for (const std::string& suffix : suffixes) {
    run(std::string(start).append(" -o @one").append(suffix));
    EXPECT_TRUE(same_bytes(load("one" + suffix), load("all" + suffix))) << suffix;
  }
  EXPECT_TRUE(same_bytes(load("one.voxel.bin"), load("all.voxel.bin")));
}

TEST_F(DecimatingJob, WidensSplatsWhereAnOpacityAboveOneIsLost) {
  run("@a.ply -d 10% @high.ply");
  const Scene high = scene_in(path("high.ply"));
  ASSERT_GT(std::ranges::max(high.opacities.span()), 1.2F);
  for (const std::string loss : {"--ply-logit-opacity", "--ply-inria", "-F 0.05,0.01,0"}) {
    run("@a.ply -d 10% @wide.ply " + loss);
    const Scene wide = scene_in(path("wide.ply"));
    ASSERT_EQ(wide.splats.size(), 100U);
    for (size_t i = 0; i < 100; ++i) {
      EXPECT_NEAR(std::exp(2 * (wide.splats[i].log_scale[0] - high.splats[i].log_scale[0])),
                  std::max(high.opacities[i], 1.0F), 1e-5);
    }
  }
}

TEST_F(DecimatingJob, FiltersSayOnceHowManySplatsTheyRemoved) {
  Splats row;
  for (int i = 0; i < 3000; ++i) row.push_back(ball({0.01 * i, 0, 0}, 0.05));
  save("row.ply", PlyTable(row).bytes());
  run("@row.ply -V x,lt,19.995 --info @row.ply null -B 9.995,,,,, -S 0,0,0,99 -F -d 10");
  EXPECT_THAT(notes, ElementsAre("row.ply: -V removed 1000 of 3000 splats",
                                 testing::EndsWith(": -B removed 2000 of 5000 splats"),
                                 testing::EndsWith(": -S removed 0 of 3000 splats"),
                                 testing::EndsWith(": -F removed 0 of 3000 splats"),
                                 testing::EndsWith(": -d merged 3000 splats into 10")));
}

}  // namespace
}  // namespace splatkiln::test
