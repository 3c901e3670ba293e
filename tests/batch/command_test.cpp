// What a batch takes, writes and prints.
#include "in_batch.hpp"

namespace splatkiln::test {
namespace {

using Batch = InBatch;

TEST_F(Batch, WritesWhatSingleRunsWriteAndGoesOnAfterBadScenes) {
  save("in/bad.ply", "ply\nformat");
  EXPECT_EQ(batch("'in/*.ply' gone.spz -r 0,30,0 --out out --voxel-size 0.1 --collision-mesh -H0"),
            "2 a:done b:done bad:failed c:done gone:failed");
  EXPECT_THAT(last.err, AllOf(HasSubstr("error: in/bad.ply: "), HasSubstr("error: gone.spz: "),
                              HasSubstr("5 scenes: 2 failed, 3 done")));
  EXPECT_TRUE(succeeds(R"(
    for s in a b c; do
      splatkiln -w in/$s.ply -r 0,30,0 -H0 --voxel-size 0.1 --collision-mesh \
        -o one/$s.compressed.ply -o one/$s.voxel.json
    done
    diff -r -x .splatkiln one out
    diff <(jq -r '.outputs[] | [.path, .bytes] | @tsv' lines | sort) \
      <(cd out; stat --printf '%n\t%s\n' * | sort))"));
}

TEST_F(Batch, AddsAScenesFlagsToTheCommandLines) {
  save("in/list.jsonl",
       "\xef\xbb\xbf{\"version\": 1}\r\n\r\n"
       R"({"input": "a.ply", "name": "town/hall", "flags": ["-t", "1,0,0", "--voxel-size", 0.2]})"
       "\r\n"
       R"({"input": "a.ply", "flags": ["--formats=ply,report.json", "--info"]})"
       "\n"
       R"({"input": "b.ply", "flags": ["--voxel-size", "big"]})"
       "\n"
       R"({"input": "b.ply", "name": "d", "flags": ["--threads", 1]})"
       "\n"
       R"({"input": "c.ply", "flags": ["-s", 2, "b.ply"]})");
  EXPECT_EQ(batch("in/list.jsonl -s 2 --voxel-size 0.1 -o out"),
            "2 a:done b:failed c:failed d:failed town/hall:done");
  EXPECT_THAT(last.err, AllOf(HasSubstr("in/list.jsonl:5: --voxel-size cannot be 'big'"),
                              HasSubstr(":6: --threads is not for one scene"),
                              HasSubstr(":7: 'b.ply' is no flag")));
  EXPECT_TRUE(succeeds(R"(
    splatkiln -w in/a.ply -s 2 -t 1,0,0 --voxel-size 0.2 \
      -o one/town/hall.compressed.ply -o one/town/hall.voxel.json
    splatkiln in/a.ply -s 2 --info one/a.ply >info
    diff -r -x .splatkiln -x a.report.json one out
    jq -e '.splats.kept == 200' out/a.report.json
    jq -j '.printed // empty' lines | cmp - info)"));
}

TEST_F(Batch, NamesTheLineOfABadManifestAndRunsNothing) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"in/b.ply", "not a JSON object"},
           {R"({"input": "in/b.ply")", "not a JSON object"},
           {R"({"input": "in\scans\b.ply"})",
            "(invalid string: forbidden character after backslash, at byte 15)"},
           {"{\"input\": \"caf\xe9.ply\"}", "ill-formed UTF-8"},
           {R"({"input": "in/b.ply",})", "unexpected '}'"},
           {R"({"input": "in/b.ply", "flags": ["-s", 1e999]})", "a number is too large"},
           {R"({"version": 2, "input": "in/b.ply"})", "\"version\" is not the number 1"},
           {R"({"name": "b"})", "\"input\" is missing"},
           {R"({"input": 3})", "\"input\" is not a string"},
           {R"({"input": "in/b.ply", "flag": []})", "no key \"flag\""},
           {R"({"input": "in/b.ply", "flags": "-N"})", "not a list"},
           {R"({"input": "in/b.ply", "name": "../b"})", "cannot be named"},
           {R"({"input": "in/b.ply", "name": "/b"})", "cannot be named"},
           {R"({"input": "in/b.ply", "name": "a"})", "would both write out/a.compressed.ply"}}) {
    save("list.jsonl", "{\"input\": \"in/a.ply\"}\n" + line);
    EXPECT_EQ(batch("list.jsonl --out out"), "1") << line;
    EXPECT_THAT(last.err, AllOf(HasSubstr("list.jsonl:2"), HasSubstr(cause)));
  }
  EXPECT_THAT(names(), ElementsAre("in", "lines", "list.jsonl"));
}

TEST_F(Batch, RefusesUpFrontWhatCannotRun) {
  save("in/a.spz", "");
  save("empty.jsonl", "\n");
  save("site.jsonl", R"({"input": "in/a.ply", "flags": ["--publish"]})"
                     "\n"
                     R"({"input": "in/b.ply", "name": "a/scene"})");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"in/* --out out --shard 1/9", "in/a.ply and in/a.spz would both write"},
           {"site.jsonl --out out", "would both write out/a/scene.compressed.ply"},
           {"in/*.ply --out in -w --formats ply", "in/a.ply: this input would be replaced"},
           {"'in/*.sog' --out out", "in/*.sog: no file matches"},
           {"'in [1]/*.ply' --out out", "before a name's ["},
           {"gone.jsonl --out out", "gone.jsonl: cannot read it"},
           {"empty.jsonl --out out", "gives no scene"},
           {"in/a.ply", "one --out folder"},
           {"in/a.ply --out empty.jsonl", "cannot write there"},
           {"in/a.ply --out out --shard 4/4", "--shard cannot be '4/4'"},
           {"in/a.ply --out out --formats ksplat", "--formats cannot be"},
           {"in/a.ply --out out --report r.json", "each result line"},
           {"in/a.ply --out out --device cuda:99", "--device cpu"},
           {"publish in/a.ply --out out", "--publish"},
           {"--summary in", "no batch has run here"}}) {
    EXPECT_EQ(batch(arguments), "1") << arguments;
    EXPECT_THAT(last.err, HasSubstr(cause));
  }
  EXPECT_THAT(names(), ElementsAre("empty.jsonl", "in", "lines", "site.jsonl"));
}

TEST_F(Batch, TellsHowToNameManyScenesAndHowToDropAMistake) {
  save("x.json", R"({"input": "in/a.ply"})");
  save("y.txt", "in/a.ply\n");
  save("z.jsonl", R"({"input": "in/a.ply", "name": "z", "flags": ["--order kd"]})");
  EXPECT_EQ(batch("in/ x.json y.txt z.jsonl --out out"), "2 in:failed x:failed y:failed z:failed");
  for (const char* told : {"in/: [^\n]*such as in/\\*.ply", "x.json: [^\n]*ends in .jsonl",
                           "y.txt: [^\n]*ends in .jsonl", "'--order kd' is no flag"})
    EXPECT_THAT(last.err, testing::ContainsRegex(told));
  EXPECT_THAT(sh("splatkiln batch --summary out").out, testing::Not(HasSubstr("to drop it")));
  EXPECT_EQ(batch("in/a.ply --out out"), "0 a:done");
  ASSERT_TRUE(
      succeeds("rm $(splatkiln batch --summary out | grep -oP 'to drop it, delete \\K[^)]*')"));
  EXPECT_EQ(batch("--summary out --json"), "0 a:done");
}

TEST_F(Batch, FindsScenesAtAnyDepthAndOnlyOnce) {
  ASSERT_TRUE(succeeds("mkdir -p 'in/[x]/y'; mv in/c.ply 'in/[x]/y'; ln -s .. in/loop"));
  EXPECT_EQ(batch("'in/**/*.ply' ./in/a.ply 'in/{a,b}.ply' --out out"), "0 a:done b:done c:done");
}

TEST_F(Batch, TakesNoneOfItsOwnFilesForScenes) {
  EXPECT_EQ(batch("in/* --out in"), "0 a:done b:done c:done");
  ASSERT_TRUE(succeeds("splatkiln batch --summary in"));
  EXPECT_EQ(batch("in/* --out in/"), "0 a:skipped b:skipped c:skipped");
  EXPECT_EQ(batch("'in/*.compressed.ply' --out in/again"), "0 a:done b:done c:done");
}

TEST_F(Batch, ShardsCoverAllAndTheSummaryMissesWhatNoneBegan) {
  EXPECT_EQ(batch("in/* --out out --shard 0/2"), "0 a:done c:done");
  EXPECT_EQ(batch("--summary out --json"), "2 a:done b:unfinished c:done");
  EXPECT_EQ(
      sh("JOB_COMPLETION_INDEX=1 splatkiln batch in/* -o out --shard auto/2 | jq -j .name").out,
      "b");
  EXPECT_EQ(batch("in/* --out out --shard 7/8"), "0");
  EXPECT_EQ(batch("--summary out --json"), "0 a:done b:done c:done");
  ASSERT_TRUE(succeeds("truncate -s 5 out/c.voxel.bin"));
  EXPECT_THAT(sh("splatkiln batch --summary out").out,
              AllOf(HasSubstr("c.voxel.bin is missing or has changed"),
                    HasSubstr("3 scenes: 1 unfinished, 2 done")));
  EXPECT_EQ(batch("in/* --out out --shard 0/2 -H0"), "0 a:done c:done");
  EXPECT_EQ(batch("--summary out --json"), "2 a:done b:unfinished c:done");
}

TEST_F(Batch, PublishesAndShowsPreviewsWithFailuresFirst) {
  ASSERT_TRUE(succeeds("rm in/*; splatkiln demo in/flat.ply --splats 20000"));
  save_scene("in/tiny.ply");
  EXPECT_EQ(batch("in/* --publish --voxel-size 0.1 --out out"), "2 flat:done tiny:failed");
  EXPECT_EQ(batch("in/* --publish --voxel-size 0.1 --out out"), "2 flat:skipped tiny:failed");
  EXPECT_TRUE(succeeds(R"(
    splatkiln publish in/flat.ply one --voxel-size 0.1
    diff -r -x report.json one out/flat
    diff <(jq -r '.outputs[].path' lines | sort) <(cd out; ls */* | sort))"));
  const Finished summary = sh("splatkiln batch --summary out");
  EXPECT_EQ(summary.status, 2);
  EXPECT_THAT(summary.out, testing::ContainsRegex("\nfailed +tiny .*not walkable.*\ndone +flat "));
  EXPECT_THAT(load("out/summary.html"),
              testing::ContainsRegex(R"(src="tiny/preview.png".*src="flat/preview.png")"));
}

TEST_F(Batch, KeepsOddNamesAsText) {
  save_scene("in/<b>\"#?&\n\xff.ply");
  EXPECT_EQ(batch("'in/<*' --formats compressed.ply,preview.png --out out"),
            "0 <b>\"#?&\n\uFFFD:done");
  EXPECT_THAT(batch("'in/<*' --formats compressed.ply,preview.png --out out"),
              HasSubstr(":skipped"));
  EXPECT_EQ(sh("splatkiln batch --summary out | wc -l").out, "3\n");
  EXPECT_THAT(load("out/summary.html"),
              AllOf(HasSubstr("<b>&#60;b&#62;&#34;#?&#38; "),
                    HasSubstr(R"(src="%3Cb%3E%22%23%3F%26%0A%FF.preview.png")")));
}

TEST_F(Batch, LinesUpTheSummaryWhateverTheScript) {
  for (const char* name : {"in/cafe.ply", "in/café.ply", "in/東京.ply"}) save_scene(name);
  batch("'in/*.ply' --formats compressed.ply --out out");
  const std::string table = sh("splatkiln batch --summary out").out;
  // Each of these names is four columns wide.
  const size_t start = table.find("cafe") + 4;
  const std::string gap = table.substr(start, table.find_first_not_of(' ', start) - start + 1);
  EXPECT_THAT(table, AllOf(HasSubstr("café" + gap), HasSubstr("東京" + gap)));
}

TEST_F(Batch, ReplacesOnlyItsOwnPage) {
  batch("in/a.ply --out out");
  save("out/summary.html", "mine");
  EXPECT_EQ(batch("--summary out --json"), "1");
  EXPECT_EQ(load("out/summary.html"), "mine");
  EXPECT_TRUE(succeeds("splatkiln batch --summary out -w; splatkiln batch --summary out"));
}

// Never change these samples: later releases must take the manifest and keep the result's keys.
TEST_F(Batch, KeepsThePromisesOfVersionOne) {
  ASSERT_TRUE(succeeds("cp " STORED_SAMPLES "/* ."));
  EXPECT_EQ(batch("manifest.jsonl --out out"), "2 a:done gone:failed town/hall:done");
  EXPECT_TRUE(succeeds(R"(
    promised='sort_by(.name)[] | {version, name, status, input, flags,
      files: [.outputs[].path], report: .report.version, splats: .report.splats.kept,
      types: [.error, .warnings, .seconds, .host, .generator, .outputs[].bytes | type]}'
    diff <(jq -s "$promised" results.jsonl) <(jq -s "$promised" lines))"));
}

}  // namespace
}  // namespace splatkiln::test
