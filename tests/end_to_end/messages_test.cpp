// The codes of warnings and errors, and the folding of repeats.
#include <nlohmann/json.hpp>

#include "end_to_end/program.hpp"

namespace splatkiln::test {
namespace {

class Messages : public InShell {
 protected:
  Messages() {
    PlyTable table(random_splats(100, 1));
    table.column("x").values[7] = kNan;
    for (int i = 10; i < 43; ++i) save(std::to_string(i) + ".ply", table.bytes());
  }
};

TEST_F(Messages, RepeatsAreFoldedIntoOneWithACount) {
  const Finished run = sh("splatkiln -q ??.ply out.compressed.ply --report r.json");
  EXPECT_EQ(std::ranges::count(run.err, '\n'), 1);
  EXPECT_THAT(run.err, AllOf(StartsWith("warning: 10.ply: dropped 1 of 100"),
                             HasSubstr("and 32 more like it, the last about 42.ply")));
  const auto report = nlohmann::json::parse(load("r.json"));
  ASSERT_EQ(report["diagnostics"].size(), 1);
  EXPECT_EQ(report["diagnostics"][0]["code"], "broken_splats");
  EXPECT_EQ(report["diagnostics"][0]["count"], 33);
  EXPECT_EQ("warning: " + report["diagnostics"][0]["message"].get<std::string>() + "\n", run.err);
  EXPECT_EQ(report["warnings"].size(), 33);
  EXPECT_TRUE(report["error_code"].is_null());
  EXPECT_EQ(sh("splatkiln --verbose ??.ply null 2>&1 | grep -c ^warning").out, "33\n");
}

TEST_F(Messages, DifferentCausesWithOneCodeStayApart) {
  EXPECT_EQ(
      sh("splatkiln 10.ply -N a.ply --order kd --voxel-carve -L 2 2>&1 | grep -c ^warning").out,
      "3\n");
}

TEST_F(Messages, BatchResultsHaveCodesAndKeepThemWhenSkipped) {
  save("junk.ply", "no scene");
  save("m.jsonl", R"({"input": "10.ply"}
{"input": "11.ply", "flags": ["--strict"]}
{"input": "12.ply", "flags": ["-N", "-S", "9,9,9,1"]}
{"input": "13.ply", "flags": ["--zebra"]}
{"input": "14.ply", "flags": ["-N", "--voxel-size", "1e-7"]}
{"input": "gone.ply"}
{"input": "junk.ply"}
)");
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(sh("splatkiln batch m.jsonl --out out | "
                 R"(jq -r '[.name, .error_code // .diagnostics[].code] | join(" ")' | sort)")
                  .out,
              "10 broken_splats\n11 broken_splats\n12 empty_scene\n13 bad_usage\n14 too_large\n"
              "gone cannot_read\njunk bad_input\n");
  }
}

TEST_F(Messages, AFailedPublishHasItsCodeInTheReport) {
  EXPECT_EQ(sh("splatkiln publish 10.ply site; jq -r .error_code site/report.json").out,
            "not_walkable\n");
}

TEST_F(Messages, TheManualListsEveryCode) {
  EXPECT_TRUE(succeeds("cd '" PROJECT_FOLDER R"sh('
      diff <(grep -oP 'Code k\w+\{"\K\w+' host/core/codes.hpp | sort) \
           <(grep -oP '^\| `\K\w+' docs/messages.md | sort))sh"));
}

}  // namespace
}  // namespace splatkiln::test
