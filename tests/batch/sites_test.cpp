// Batches of published scenes: merged inputs, second tries, and the page for triage.
#include "batch/in_batch.hpp"
#include "batch/summary.hpp"
#include "formats/html/viewer.hpp"

namespace splatkiln::test {
namespace {

class Sites : public InBatch {
 protected:
  void SetUp() override { ASSERT_TRUE(succeeds("splatkiln demo flat.ply --splats 20000 -H 0")); }

  std::string publish(const std::string& arguments) {
    return batch(arguments + " --publish --voxel-size 0.2 --voxel-model standard --out out");
  }
};

TEST_F(Sites, MergeALinesInputsAndWatchThemAll) {
  save("in/list.jsonl", R"({"input": ["a.ply", "b.ply"], "flags": ["-s", 2]})");
  const std::string command = "in/list.jsonl --formats ply --out out";
  EXPECT_EQ(batch(command), "0 a:done");
  EXPECT_TRUE(succeeds("splatkiln in/a.ply in/b.ply both.ply -s 2; cmp both.ply out/a.ply"));
  EXPECT_EQ(batch(command), "0 a:skipped");
  EXPECT_EQ(sh("splatkiln batch --summary out --json | jq -c '[.input, .inputs]'").out,
            R"(["in/a.ply",["in/a.ply","in/b.ply"]])"
            "\n");
  save_scene("in/b.ply");
  EXPECT_EQ(batch(command), "0 a:done");

  for (const auto& [line, cause] :
       {std::pair{R"({"input": []})", "an empty list"},
        {R"({"input": ["a.ply", 3]})", "an input is not a string"},
        {R"({"input": ["a.ply", "../out/a.ply"]})", "would be replaced"}}) {
    save("in/list.jsonl", line);
    EXPECT_EQ(batch(command + " -w"), "1");
    EXPECT_THAT(last.err, HasSubstr(cause));
  }
}

TEST_F(Sites, FollowAFailedTryWithoutOverwrite) {
  EXPECT_EQ(sh("splatkiln publish flat.ply out/flat --voxel-size 0.2 --min-area 999").status, 1);
  EXPECT_EQ(publish("flat.ply --min-area 999"), "2 flat:failed");
  EXPECT_THAT(last.err, HasSubstr("not walkable"));
  ASSERT_TRUE(succeeds("cp flat.ply in/"));
  EXPECT_EQ(publish("in/flat.ply"), "0 flat:done");
  // Now there is a scene to lose.
  EXPECT_EQ(publish("flat.ply"), "2 flat:failed");
  EXPECT_THAT(last.err, HasSubstr("made from another input"));
}

TEST_F(Sites, ReplaceACopyOfTheViewersPageButNotTheUsersOwn) {
  if (!embedded_viewer()) GTEST_SKIP() << "the build could not fetch the viewer";
  std::filesystem::create_directories(path("out/flat"));
  save("out/flat/index.html", embedded_viewer().value().page);
  EXPECT_EQ(publish("flat.ply"), "0 flat:done");
  EXPECT_THAT(load("out/flat/index.html"), HasSubstr("scene.voxel.json"));
  save("out/flat/index.html", "mine");
  EXPECT_EQ(publish("flat.ply"), "0 flat:done");
  EXPECT_EQ(publish("flat.ply"), "0 flat:skipped");
  EXPECT_EQ(load("out/flat/index.html"), "mine");
}

TEST_F(Sites, AreShownWithTheFailedAndDoubtfulFirst) {
  save("list.jsonl", R"({"input": "flat.ply", "name": "a"}
                        {"input": "flat.ply", "name": "b"}
                        {"input": "flat.ply", "name": "c"}
                        {"input": "gone.ply", "name": "d"})");
  EXPECT_EQ(publish("list.jsonl"), "2 a:done b:done c:done d:failed");
  // The page has only the journals to go by. An older release's have no verdict.
  ASSERT_TRUE(succeeds(R"(cd out/.splatkiln/scenes
      edit() { tail -n 1 $1 | jq -c --arg why '<odd>' ".report |= $2" >new; mv new $1; }
      edit a.jsonl '. + {verdict: "good", verdict_reasons: []}'
      edit b.jsonl 'del(.verdict, .verdict_reasons)'
      edit c.jsonl '. + {verdict: "doubtful", verdict_reasons: [$why]}')"));
  const batch::Summary summary(batch::OutFolder(path("out")));
  EXPECT_EQ(summary.headline(), "4 scenes: 1 failed, 3 done (1 of them doubtful)");
  EXPECT_THAT(to_table(summary), HasSubstr("doubtful: <odd>"));
  EXPECT_THAT(
      to_page(summary),
      testing::ContainsRegex(
          R"(<b>d</b><span>failed.*<b>c</b>.*doubtful.*src="c/preview.png".* m² · .*B download)"
          R"(.*&#60;odd&#62;.*<b>a</b>.*>good<.*<b>b</b>.*>done<)"));
  if (!embedded_viewer()) return;
  EXPECT_THAT(to_page(summary), HasSubstr(R"(<a href="a/index.html">Open</a>)"));
}

}  // namespace
}  // namespace splatkiln::test
