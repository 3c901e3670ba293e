// Reruns, kills, and workers that meet.
#include "in_batch.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

class Rerun : public InBatch {
 protected:
  // Also fails on a temporary file.
  testing::AssertionResult equals_a_fresh_run(const std::string& arguments) {
    return succeeds("rm -rf fresh; splatkiln batch --out fresh " + arguments +
                    "; diff -r -x .splatkiln fresh out");
  }
};

TEST_F(Rerun, SkipsOnlyWhatIsWholeAndFromTheSameInput) {
  EXPECT_EQ(batch("in/* --out out"), "0 a:done b:done c:done");
  EXPECT_EQ(batch("in/* --out out"), "0 a:skipped b:skipped c:skipped");
  ASSERT_TRUE(succeeds("rm out/a.voxel.bin; echo -n x | dd of=out/b.voxel.bin conv=notrunc"));
  EXPECT_EQ(batch("in/* --out out -w"), "0 a:done b:done c:skipped");
  save_scene("other");
  ASSERT_TRUE(succeeds("touch -r in/c.ply other; cp -p other in/c.ply"));
  EXPECT_EQ(batch("in/* --out out"), "0 a:skipped b:skipped c:done");
  EXPECT_TRUE(equals_a_fresh_run("in/*"));
}

TEST_F(Rerun, FollowsTheOptionsThatBearOnTheFiles) {
  batch("in/a.ply --out out -s 2 -t 1,0,0 --voxel-size 0.1 --voxel-opacity 0.2");
  EXPECT_EQ(batch("./in/a.ply --voxel-opacity=0.2 --scale 2 -t1,0,0 --voxel-size 0.1 -o out/ -wq "
                  "--threads 1 --device cpu --jobs 1"),
            "0 a:skipped");
  for (const std::string flags : {"-t 1,0,0 -s 2 --voxel-size 0.1 --voxel-opacity 0.2",
                                  "-t 1,0,0 -s 2 --voxel-size 0.1", "", "--collision-mesh"}) {
    EXPECT_EQ(batch("in/a.ply --out out " + flags), "0 a:done") << flags;
    EXPECT_TRUE(equals_a_fresh_run("in/a.ply " + flags));
  }
}

TEST_F(Rerun, WarnsOfFilesThatItNoLongerMakes) {
  batch("in/a.ply --out out");
  EXPECT_THAT(sh("splatkiln batch in/a.ply --out out --formats voxel.json -s 2").out,
              AllOf(HasSubstr("a.compressed.ply: this file is from an earlier batch"),
                    Not(HasSubstr("a.voxel.bin: this"))));
}

TEST_F(Rerun, SeesAChangeInAnyFileOfASog) {
  save_files(streamed_sog(), path("in/park"));
  save_files(SogFiles(2, 30, 1).files(), path("in/yard"));
  const std::string both = "in/*/*meta.json --formats compressed.ply --out out";
  EXPECT_EQ(batch(both), "0 park:done yard:done");
  EXPECT_EQ(batch(both), "0 park:skipped yard:skipped");
  ASSERT_TRUE(succeeds("touch in/park/a/quats.webp"));
  EXPECT_EQ(batch(both), "0 park:done yard:skipped");
  ASSERT_TRUE(succeeds("rm in/yard/quats.webp"));
  EXPECT_EQ(batch(both), "2 park:skipped yard:failed");
}

TEST_F(Rerun, KeepsOldFilesWhileAnInputIsBroken) {
  batch("in/a.ply --out out");
  const std::string old = load("out/a.compressed.ply");
  save("in/a.ply", "broken");
  EXPECT_EQ(batch("in/a.ply --out out"), "2 a:failed");
  EXPECT_EQ(batch("--summary out --json"), "2 a:failed");
  EXPECT_TRUE(same_bytes(load("out/a.compressed.ply"), old));
  save_scene("in/a.ply");
  EXPECT_EQ(batch("in/a.ply --out out"), "0 a:done");
}

TEST_F(Rerun, ReplacesNeitherOthersFilesNorAnotherInputsWithoutW) {
  save("in/a.ply", "broken");
  batch("in/a.ply --out out");
  save_scene("in/a.ply");
  save("out/a.voxel.bin", "mine");
  for (int run = 0; run < 2; ++run) EXPECT_EQ(batch("in/a.ply --out out"), "2 a:failed");
  EXPECT_THAT(last.err, HasSubstr("out/a.voxel.bin: the file already exists"));
  EXPECT_EQ(load("out/a.voxel.bin"), "mine");
  EXPECT_EQ(batch("in/a.ply --out out -w"), "0 a:done");

  save_scene("a.ply");
  EXPECT_EQ(batch("a.ply --out out"), "2 a:failed");
  EXPECT_THAT(last.err, HasSubstr("made from another input, in/a.ply"));
  EXPECT_EQ(batch("in/a.ply --out out"), "0 a:skipped");
  EXPECT_EQ(batch("a.ply --out out -w"), "0 a:done");
  EXPECT_TRUE(equals_a_fresh_run("a.ply"));
}

// Each killed run replaces the files of other flags, and the next run goes back to those.
TEST_F(Rerun, MendsAKillAtAnyRename) {
  batch("in/a.ply in/b.ply --out out");
  int kills = 0;
  while (sh("LD_PRELOAD=" KILL_AT_RENAME_LIBRARY " KILL_AT_RENAME=" + std::to_string(kills) +
            " splatkiln batch in/a.ply in/b.ply -s 2 --out out")
             .status != 0) {
    ASSERT_LT(++kills, 20);
    EXPECT_THAT(batch("in/a.ply in/b.ply --out out"), StartsWith("0 a:"));
    ASSERT_TRUE(equals_a_fresh_run("in/a.ply in/b.ply")) << kills;
  }
  EXPECT_GE(kills, 8);
}

TEST_F(Rerun, SurvivesAJournalThatIsCutAnywhere) {
  Random random(1);
  batch("in/a.ply --out out");
  const std::string journal = load("out/.splatkiln/scenes/a.jsonl");
  const size_t last_line = journal.rfind('\n', journal.size() - 2);
  for (int round = 0; round < 5; ++round) {
    save("out/.splatkiln/scenes/a.jsonl",
         journal.substr(0, last_line + random.below(journal.size() - last_line - 1)));
    EXPECT_EQ(batch("in/a.ply --out out"), "0 a:done");
    EXPECT_EQ(batch("in/a.ply --out out"), "0 a:skipped");
  }
}

TEST_F(Rerun, FindsNothingLeftBySigterm) {
  const Finished stopped = sh(R"(
    splatkiln demo -q in/big.ply --splats 5000
    splatkiln batch in/big.ply --out out --voxel-size 0.01 &
    until (($(ls -A out 2>/dev/null | wc -l) == 4)) || ! kill -0 $!; do sleep 0.01; done
    kill $!; wait $!; echo $?; ls -A out)");
  EXPECT_EQ(stopped.out, "143\n.splatkiln\n");
  EXPECT_EQ(batch("--summary out --json"), "2 big:unfinished");
  EXPECT_EQ(batch("in/big.ply --out out --voxel-size 0.5"), "0 big:done");
}

TEST_F(Rerun, WritesNothingFromAnInputThatChangesWhileItIsRead) {
  // On a busy machine, a try may fall between two changes.
  const Finished tries = sh(R"(
    splatkiln demo -q in/big.ply --splats 100000
    while printf p 1<>in/big.ply; do :; done &
    for try in {1..50}; do
      rm -rf out; splatkiln batch in/big.ply --formats compressed.ply --out out >lines || break
    done
    kill $!; ls out)");
  EXPECT_THAT(tries.err, HasSubstr("in/big.ply: it changed while it was read"));
  EXPECT_EQ(tries.out, "");
}

TEST_F(Rerun, DoesEachSceneOnceAmongWorkersThatGetTheSame) {
  for (int i = 0; i < 9; ++i) save_scene("in/" + std::to_string(i) + ".ply");
  EXPECT_EQ(sh("for w in 1 2 3; do splatkiln batch in/* --out out >$w.lines & done; wait; "
               R"(jq -j -s 'group_by(.status)[] | "\(length) \(.[0].status) "' ?.lines)")
                .out,
            "12 done 24 skipped ");
  EXPECT_TRUE(equals_a_fresh_run("in/*"));
}

TEST_F(Rerun, TakesOverFromAWorkerThatDiesAndDoesTheRestMeanwhile) {
  EXPECT_EQ(sh(R"(
    mkdir -p out/.splatkiln/scenes; exec 7>out/.splatkiln/scenes/a.jsonl; flock 7
    splatkiln batch in/* --out out --jobs 1 >lines 2>log 7>&- &
    until grep -q 'waiting for the worker that has a' log || ! kill -0 $!; do sleep 0.01; done
    jq -j .name lines; exec 7>&-; wait $!; echo -n " $? "; jq -j .name lines)")
                .out,
            "bc 0 bca");
}

}  // namespace
}  // namespace splatkiln::test
