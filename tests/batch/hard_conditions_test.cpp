// Closed streams, tight limits, links, odd mounts and users' own edits.
#include "batch/in_batch.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

class HardConditions : public InBatch {
 protected:
  // Each file's name and checksum, temporary ones included.
  std::string files_in(const std::string& folder) {
    return sh("cd " + folder +
              "; find . -name .splatkiln -prune -o -type f -exec cksum {} + | sort")
        .out;
  }

  Finished on_mount(const std::string& mount, const std::string& arguments) {
    return sh("LD_PRELOAD=" ODD_MOUNT_LIBRARY " ODD_MOUNT=" + mount + " splatkiln " + arguments);
  }
};

TEST_F(HardConditions, NoMessageLandsInAFileWhenStreamsAreClosed) {
  ASSERT_TRUE(succeeds("splatkiln in/a.ply a.voxel.json"));
  for (const std::string closed : {"2>&-", "0<&- 2>&-", "0<&- 1>&- 2>&-"}) {
    EXPECT_TRUE(succeeds(R"(work() {
        mkdir $1
        splatkiln a.voxel.json $1/b.voxel.json --voxel-walk
        splatkiln demo $1/d.ply --splats 99
        splatkiln batch in/a.ply --out $1/batch >/dev/null
      }
      rm -rf open closed; work open; work closed )" +
                         closed + R"(
      diff -r -x a.jsonl open closed
      jq -e -s length closed/batch/.splatkiln/scenes/a.jsonl)"));
  }
  EXPECT_EQ(sh("splatkiln in/a.ply --info null >&-").status, 1);
}

TEST_F(HardConditions, ASceneThatFailsAtItsPreviewKeepsItsOldFiles) {
  const std::string all = "in/a.ply --out out --formats compressed.ply,voxel.json,preview.png";
  ASSERT_EQ(batch(all), "0 a:done");
  const std::string before = files_in("out");
  EXPECT_EQ(batch(all + " -s 0.02 --voxel-size 0.002"), "2 a:failed");
  EXPECT_THAT(last.err, HasSubstr("error: out/a.voxel.json: cannot walk in it"));
  EXPECT_EQ(files_in("out"), before);
  EXPECT_EQ(batch(all), "0 a:done");
}

TEST_F(HardConditions, AnEditedOutputIsReplacedOnlyWithW) {
  batch("in/a.ply in/b.ply --out out");
  ASSERT_TRUE(succeeds("sed -i s/leafSize/leafsize/ out/a.voxel.json; touch out/b.voxel.json"));
  const std::string edited = files_in("out");
  EXPECT_EQ(batch("in/a.ply in/b.ply --out out"), "2 a:failed b:done");
  EXPECT_THAT(last.err,
              HasSubstr("out/a.voxel.json: this file has changed since a batch wrote it"));
  // The failure must not make the batch forget what it wrote.
  EXPECT_EQ(batch("in/a.ply --out out -s 2"), "2 a:failed");
  EXPECT_EQ(files_in("out"), edited);
  EXPECT_EQ(batch("in/a.ply --out out -w"), "0 a:done");
  EXPECT_THAT(load("out/a.voxel.json"), HasSubstr("leafSize"));
}

TEST_F(HardConditions, ACopyOfTheFolderIsNoEditButTheSameSizeIs) {
  batch("in/a.ply --out out --formats ply");
  ASSERT_TRUE(succeeds("cp -r out copy; echo -n X | dd of=out/a.ply conv=notrunc"));
  EXPECT_EQ(batch("in/a.ply --out copy --formats ply -s 2"), "0 a:done");
  EXPECT_EQ(batch("in/a.ply --out out --formats ply -s 2"), "2 a:failed");
}

TEST_F(HardConditions, AnEditWhileTheSceneRunsIsKeptToo) {
  batch("in/a.ply --out out");
  EXPECT_EQ(on_mount("edited", "batch in/a.ply --out out -s 2").status, 2);
  EXPECT_EQ(batch("in/a.ply --out out -s 3"), "2 a:failed");
  EXPECT_THAT(load("out/a.voxel.json"), testing::EndsWith("mine"));
}

TEST_F(HardConditions, APreviewNeedsNoTemporaryFolder) {
  EXPECT_TRUE(
      succeeds("TMPDIR=absent splatkiln batch in/a.ply --out out --formats ply,preview.png"));
  EXPECT_EQ(sh("ls -A out | LC_ALL=C sort").out, ".splatkiln\na.ply\na.preview.png\n");
}

TEST_F(HardConditions, ALinkNeverReplacesHalfOfAPair) {
  ASSERT_TRUE(succeeds("splatkiln -w in/a.ply real/a.voxel.json"));
  const std::string before = files_in("real");
  for (const std::string half : {"json", "bin"}) {
    const Finished run = sh("half=" + half + R"(; rm -f l.*; ln -s real/a.voxel.$half l.voxel.$half
        splatkiln -w in/b.ply l.voxel.json)");
    EXPECT_THAT(run.err, HasSubstr("error: l.voxel." + half + ": this is a link"));
    EXPECT_EQ(files_in("real"), before);
  }
  EXPECT_TRUE(succeeds(R"(ln -s real/a.voxel.json l.voxel.json; splatkiln -w in/b.ply l.voxel.json
      splatkiln in/b.ply b.voxel.json; cmp b.voxel.json real/a.voxel.json; cmp b.voxel.bin real/a.voxel.bin)"));
}

TEST_F(HardConditions, ManyThreadsUnderACapOnAddressSpace) {
  ASSERT_TRUE(
      succeeds("splatkiln demo d.ply --splats 200000; splatkiln -w d.ply free/a.voxel.json"));
  for (const std::string cap : {"-v 200000", "-d 200000", "-v 600000"}) {
    EXPECT_TRUE(
        succeeds("ulimit " + cap + "; splatkiln -w d.ply capped/a.voxel.json --threads 64"));
    EXPECT_EQ(files_in("capped"), files_in("free"));
    EXPECT_TRUE(
        succeeds("ulimit " + cap +
                 "; splatkiln batch in/* --out out -s 2 --jobs 64 --threads 64; rm -r out"));
  }
}

TEST_F(HardConditions, HugeJsonFailsOnlyItsOwnScene) {
  std::string objects = R"({"tree": [)";
  for (int i = 0; i < 4'000'000; ++i) objects += R"({"a":1},)";
  save_files(
      {{"wide/lod-meta.json", objects + "{}]}"},
       {"deep/lod-meta.json", std::string(20'000'000, '[')},  // NOLINT(bugprone-string-constructor)
       {"cameras.json", objects + "{}]}"}},
      path(""));
  const Finished run =
      sh("ulimit -v 400000; splatkiln batch --out out cameras.json */lod-meta.json in/a.ply");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err,
              AllOf(HasSubstr("wide/lod-meta.json: its JSON may need"),
                    HasSubstr("deep/lod-meta.json: its JSON is nested too deeply"),
                    HasSubstr("cameras.json: the JSON is too large"), HasSubstr("a: done")));
}

TEST_F(HardConditions, MoreInputsAndJobsThanOpenFiles) {
  const std::vector<std::pair<std::string, std::string>> kinds{
      {".ply", load("in/a.ply")},
      {".sog", zipped(SogFiles(2, 9, 1).files())},
      {".spz", SpzFile(3, 9, 0).bytes()},
      {".glb", GlbFile(5, 0).bytes()}};
  for (int i = 0; i < 70; ++i) {
    for (const auto& [suffix, bytes] : kinds) save("in/" + std::to_string(i) + suffix, bytes);
  }
  EXPECT_TRUE(succeeds(R"(splatkiln in/* free.ply; ulimit -n 64
      splatkiln in/* capped.ply; cmp free.ply capped.ply
      splatkiln batch 'in/*.ply' --out out --jobs 256 --formats ply,compressed.ply,report.json)"));
  EXPECT_THAT(sh("ulimit -n 12; splatkiln in/a.ply $(printf -- '-o %s.ply ' {1..12})").err,
              HasSubstr("ulimit -n"));
}

TEST_F(HardConditions, ANegativeRadiusAndANameWithALineBreakAreRefused) {
  EXPECT_THAT(sh("splatkiln in/a.ply -S 0,0,0,-2 null").err, HasSubstr("a radius of 0 or more"));
  save("m.jsonl", R"({"input": "in/a.ply", "name": "a\nb"})");
  EXPECT_EQ(batch("m.jsonl --out out"), "1");
  EXPECT_THAT(last.err, HasSubstr("m.jsonl:1: \"name\" holds a line break"));
}

TEST_F(HardConditions, AShardOutlastsAnothersReplacementOfTheListOfScenes) {
  batch("in/a.ply --out out");
  EXPECT_EQ(on_mount("nfs", "batch in/a.ply in/b.ply --out out").status, 0);
  EXPECT_EQ(on_mount("smb", "batch in/* --out out --shard 0/3").status, 0);
  EXPECT_THAT(on_mount("nfs", "batch --summary out").out, HasSubstr("3 scenes"));
}

TEST_F(HardConditions, AMountThatCannotServeIsToldWhatIsNeeded) {
  for (const char* mount : {"in-order", "no-renames"}) {
    const Finished run = on_mount(mount, "-w in/a.ply bucket/a.compressed.ply");
    EXPECT_THAT(run.err, AllOf(HasSubstr("can rename files"), Not(HasSubstr("space"))));
    EXPECT_THAT(names(), ElementsAre("in"));
  }
}

TEST_F(HardConditions, TheOldDecimationFlagIsNamed) {
  EXPECT_THAT(sh("splatkiln in/a.ply -F 50% null").err,
              AllOf(StartsWith("error:"), HasSubstr("decimate")));
  EXPECT_THAT(sh("splatkiln in/a.ply -F 300 null").err, HasSubstr("warning: -F 300 was"));
  EXPECT_THAT(sh("splatkiln in/a.ply -F 300,0.1 null").err, Not(HasSubstr("decimate")));
}

TEST_F(HardConditions, ARotationDropsACommentOnTheVerticalAxis) {
  PlyTable table(random_splats(9, 1));
  table.more_header = "comment Vertical Axis: z\ncomment kept\n";
  save("z.ply", table.bytes());
  ASSERT_TRUE(succeeds("splatkiln z.ply -s 2 moved.ply; splatkiln z.ply -m turned.ply -r 90,0,0"));
  EXPECT_THAT(load("moved.ply"), HasSubstr("Vertical Axis: z"));
  EXPECT_THAT(load("turned.ply"), AllOf(HasSubstr("comment kept"), Not(HasSubstr("Vertical"))));
}

}  // namespace
}  // namespace splatkiln::test
