#include <csignal>
#include <nlohmann/json.hpp>

#include "end_to_end/program.hpp"

namespace splatkiln::test {
namespace {

using testing::ContainsRegex;
using CommandLine = InShell;

constexpr const char* kNoGpu = "export CUDA_VISIBLE_DEVICES= SPLATKILN_GPU_START_SECONDS=0; ";

TEST_F(CommandLine, RunsTheMainJobAndSaysWhatItDid) {
  ASSERT_TRUE(succeeds("splatkiln demo a.ply --splats 5000"));
  const Finished run =
      sh(kNoGpu + std::string("splatkiln a.ply -o a.compressed.ply -o a.voxel.json"));
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(
      run.err,
      ContainsRegex("^device: CPU .*; no usable GPU: .*wrote a.voxel.bin .*done: 5000 splats"));
  EXPECT_THAT(names(), ElementsAre("a.compressed.ply", "a.ply", "a.voxel.bin", "a.voxel.json"));
  EXPECT_EQ(sh("splatkiln -q a.compressed.ply b.ply").err, "");
}

TEST_F(CommandLine, PrintsHelpAndTheVersion) {
  EXPECT_THAT(sh("splatkiln -h").out, HasSubstr("Usage:"));
  EXPECT_EQ(sh("splatkiln -v").out, "splatkiln " SPLATKILN_VERSION "\n");
  EXPECT_THAT(sh(kNoGpu + std::string("splatkiln --list-gpus && echo fine >&2")).err,
              ContainsRegex("^no GPU: .*fine"));
}

TEST_F(CommandLine, ExitsWithOneAndOneLineOnAnyError) {
  save("a.ply", PlyTable(random_splats(9, 1)).bytes());
  for (const std::string line :
       {"splatkiln", "splatkiln absent.ply b.ply", "splatkiln a.ply a.ply",
        "splatkiln a.ply b.ply --device cuda", "SPLATKILN_SIMD=mmx splatkiln a.ply b.ply",
        "splatkiln -h >/dev/full", "TMPDIR=absent splatkiln bench"}) {
    const Finished run = sh(kNoGpu + line);
    EXPECT_EQ(run.status, 1) << line;
    EXPECT_THAT(run.err, testing::MatchesRegex("error: [^\n]+\n")) << line;
  }
  EXPECT_THAT(names(), ElementsAre("a.ply"));
}

TEST_F(CommandLine, FollowsItsAffinity) {
  EXPECT_THAT(sh("taskset -c $(taskset -cp $$ | grep -oE '[0-9]+$') splatkiln demo a.ply --splats "
                 "9 --device cpu")
                  .err,
              HasSubstr("(1 thread,"));
}

TEST_F(CommandLine, RefusesWhatItsMemoryLimitCannotHold) {
  const Finished run =
      sh("ulimit -v 1000000; splatkiln demo a.compressed.ply --splats 5e7 -q --device cpu "
         "--threads 1");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("50000000 splats need 6.05 GB of memory"));
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(CommandLine, BenchesTheDemoAndCleansUp) {
  const Finished run =
      sh("TMPDIR=$PWD splatkiln bench --splats 4000 --voxel-size 0.2 --repeats 1 --json --sweep");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(nlohmann::json::parse(run.out)["results"][0]["splats"], 4000);
  EXPECT_THAT(names(), ElementsAre("bench.svg"));
}

class OverOldOutputs : public InShell {
 protected:
  OverOldOutputs() {
    for (const char* name : kOutputs) save(name, "old");
  }

  // The job takes seconds, and the signal comes once its files are open.
  Finished interrupt_with(int signal) {
    return sh(
        "set -m; splatkiln demo -wq --device cpu --threads 1 --splats 3e6 --voxel-size 0.02 -o "
        "a.compressed.ply -o a.voxel.json & "
        "until compgen -G '.a.voxel.bin.*' || ! kill -0 $!; do sleep 0.01; done; kill -" +
        std::to_string(signal) + " $!; wait $!");
  }

  void expect_only_the_old_outputs() const {
    EXPECT_THAT(names(), testing::ElementsAreArray(kOutputs));
    for (const char* name : kOutputs) EXPECT_EQ(load(name), "old");
  }

  static constexpr std::array kOutputs{"a.compressed.ply", "a.voxel.bin", "a.voxel.json"};
};

TEST_F(OverOldOutputs, ASignalLeavesThemWhole) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    EXPECT_EQ(interrupt_with(signal).status, 128 + signal);
    expect_only_the_old_outputs();
  }
}

TEST_F(OverOldOutputs, AFullDiskLeavesThemWhole) {
  const Finished run =
      sh("ulimit -f 100; splatkiln demo -wq --splats 5000 -o a.voxel.json -o a.compressed.ply");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, StartsWith("error: a.compressed.ply: cannot write it"));
  expect_only_the_old_outputs();
}

TEST_F(OverOldOutputs, ARerunClearsWhatAKillLeft) {
  ASSERT_EQ(interrupt_with(SIGKILL).status, 128 + SIGKILL);
  ASSERT_GT(names().size(), 3);
  EXPECT_TRUE(succeeds("splatkiln demo -w --splats 900 -o a.compressed.ply -o a.voxel.json"));
  EXPECT_THAT(names(), testing::ElementsAreArray(kOutputs));
}

TEST_F(OverOldOutputs, AKillAtAnyRenameLeavesNoMismatchedPair) {
  const std::string job =
      "splatkiln demo -wq --device cpu --splats 900 -o a.voxel.json -o a.compressed.ply";
  int kills = 0;
  for (; sh("KILL_AT_RENAME=" + std::to_string(kills) + " LD_PRELOAD=" KILL_AT_RENAME_LIBRARY " " +
            job)
             .status != 0;
       ++kills) {
    ASSERT_LT(kills, 10);
    const std::string header = load("a.voxel.json");
    if (!header.empty()) {
      EXPECT_EQ(header == "old", load("a.voxel.bin") == "old") << kills;
    }
    for (const char* name : kOutputs) save(name, "old");
  }
  EXPECT_GE(kills, 4);
  EXPECT_THAT(names(), testing::ElementsAreArray(kOutputs));
}

}  // namespace
}  // namespace splatkiln::test
