// Streamed SOG from the command line.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "end_to_end/shared_files.hpp"

namespace splatkiln::test {
namespace {

class StreamedCommand : public InShell {
 protected:
  void SetUp() override {
    ASSERT_TRUE(
        succeeds("splatkiln demo -q --splats 4000 -H 1 a.ply; splatkiln -q a.ply -d 900 b.sog; "
                 "splatkiln -q a.ply -d 200 c.spz; splatkiln -q a.ply -H 0 -d 50 -s 9 sky.ply"));
  }

  // The counts of the levels, and last that of the environment.
  std::vector<int> counts_after(const std::string& arguments) {
    EXPECT_TRUE(succeeds("splatkiln -w " + arguments +
                         " out/lod-meta.json; splatkiln check out/lod-meta.json"));
    const auto index = nlohmann::json::parse(load("out/lod-meta.json"));
    std::vector<int> counts = index["counts"];
    counts.push_back(index.contains("environment")
                         ? nlohmann::json::parse(load("out/env/meta.json"))["count"].get<int>()
                         : 0);
    EXPECT_EQ(std::filesystem::exists(path("out/env")), index.contains("environment"));
    return counts;
  }
};

TEST_F(StreamedCommand, PacksTaggedLevelsOfAnyFormatByRank) {
  EXPECT_THAT(counts_after("c.spz -l 7 a.ply b.sog -l 2 sky.ply -l -1"),
              ElementsAre(4000, 900, 200, 50));
  EXPECT_THAT(counts_after("a.ply -l 0 b.sog -l 0"), ElementsAre(4900, 0));
  EXPECT_THAT(counts_after("a.ply -l 0 b.sog -l 1 --lod-levels 3"), ElementsAre(4000, 900, 450, 0));
  EXPECT_THAT(counts_after("a.ply sky.ply -l -1 --lod-levels 2"), ElementsAre(4000, 2000, 50));
}

TEST_F(StreamedCommand, KeepsTheLevelsAndTheEnvironmentOfAStreamedInput) {
  ASSERT_TRUE(succeeds("splatkiln a.ply b.sog -l 1 c.spz -l 2 sky.ply -l -1 in/lod-meta.json"));
  EXPECT_THAT(counts_after("in/lod-meta.json -t 100,0,0"), ElementsAre(4000, 900, 200, 50));
  EXPECT_TRUE(succeeds("splatkiln out/env/meta.json -B 40,,,160,, null"));
  EXPECT_THAT(counts_after("in/lod-meta.json c.spz -l -1"), ElementsAre(4000, 900, 200, 200));
  EXPECT_THAT(counts_after("in/lod-meta.json -L 2 -l 1 a.ply"), ElementsAre(4000, 200, 50));
  EXPECT_THAT(counts_after("in/lod-meta.json -L 1,-1"), ElementsAre(900, 200, 50));
  EXPECT_THAT(counts_after("in/lod-meta.json -d 50%"), ElementsAre(2000, 450, 100, 50));
  EXPECT_THAT(counts_after("out/lod-meta.json --lod-levels 2"), ElementsAre(2000, 450, 50));
}

TEST_F(StreamedCommand, WorksInABatchAndBesideOtherOutputs) {
  EXPECT_TRUE(succeeds(
      "splatkiln a.ply --lod-levels 3 -o one/lod-meta.json -o one/a.compressed.ply -w; "
      "splatkiln a.ply a.compressed.ply; cmp a.compressed.ply one/a.compressed.ply; "
      "splatkiln batch a.ply --lod-levels 3 --out done --formats lod-meta.json,preview.png; "
      "diff -r -x a.compressed.ply one done/a"));
}

TEST_F(StreamedCommand, SaysWhatIsWrong) {
  ASSERT_TRUE(
      succeeds("splatkiln a.ply v1/lod-meta.json; mkdir link; ln -s ../v1/lod-meta.json link/"));
  for (const auto& [arguments, cause] :
       {std::pair{"a.ply -l 1 o.sog", "name FOLDER/lod-meta.json"},
        {"-l 1 a.ply o/lod-meta.json", "put it after an input"},
        {"a.ply o/lod-meta.json -l 1", "follows the output"},
        {"sky.ply -l -1 o/lod-meta.json", "an environment alone"},
        {"a.ply sky.ply -l 1 o/lod-meta.json", "degree 1 and 0, and viewers need one degree; cut"},
        {"a.ply o/a.lod-meta.json", "only by the name lod-meta.json"},
        {"-w a.ply link/lod-meta.json", "this is a link to"},
        {"--strict c.spz a.ply -l 1 o/lod-meta.json", "level 1 has more splats"},
        {"--strict a.ply -s 1e-3 a.ply -t 90,0,0 a.ply -t 0,90,0 c.spz -t 999,0,0 -l 1 "
         "--lod-chunk-count 1 o/lod-meta.json",
         "cannot be split"},
        {"a.ply --lod-levels 0 o/lod-meta.json", "give auto, or"},
        {"a.ply --lod-file-count 4,x o/lod-meta.json", "--lod-file-count cannot be 'x'"}}) {
    const Finished refused = sh(fmt::format("splatkiln {}", arguments));
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(path("o")));
  }
}

using RealStreamed = WithSharedFiles;

TEST_F(RealStreamed, TheReferenceReadsEachLevelAsWeDo) {
  ASSERT_TRUE(
      succeeds("splatkiln -q scenes/room-small.ply scenes/sky.ply -l -1 --lod-levels 3 "
               "--lod-chunk-count 8 --lod-file-count 16 site/lod-meta.json"));
  for (const int level : {0, 1, 2}) {
    ASSERT_TRUE(
        succeeds(fmt::format("splatkiln -wq site/lod-meta.json -L {0} ours.compressed.ply; "
                             "./reference -wq site/lod-meta.json -L {0} theirs.compressed.ply",
                             level)));
    EXPECT_TRUE(same_bytes(payload("ours.compressed.ply"), payload("theirs.compressed.ply")))
        << level;
  }
}

TEST_F(RealStreamed, AQuarterOfTheSplatsLooksBetterThanTheReferences) {
  const auto theirs =
      nlohmann::json::parse(load("shared/data/expected/reference-pictures.json"))["quarter"];
  for (const std::string scene : {"biker", "room"}) {
    const Finished judged =
        sh(fmt::format("splatkiln -wq scenes/{0}.ply -d 25% a.ply; shared/judge/image-diff {0} "
                       "scenes/{0}.ply a.ply",
                       scene));
    ASSERT_EQ(judged.status, 0) << judged.err;
    EXPECT_GE(std::stod(judged.out), theirs[scene]["psnr"].get<double>() + 1) << scene;
  }
}

}  // namespace
}  // namespace splatkiln::test
