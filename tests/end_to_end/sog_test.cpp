// Our SOG, SPZ, glTF and CSV against the reference and the judges in ../shared.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "end_to_end/shared_files.hpp"

namespace splatkiln::test {
namespace {

using RealSog = WithSharedFiles;

TEST_F(RealSog, IsSmallerThanTheReferencesAndLooksAsGood) {
  const auto theirs =
      nlohmann::json::parse(load("shared/data/expected/reference-pictures.json"))["sog"];
  for (const auto& [scene, views] :
       {std::pair{"biker", "biker"}, {"flat", "flat"}, {"room-small", "room"}}) {
    const Finished judged =
        sh(fmt::format("splatkiln -wq --strict scenes/{0}.ply a.sog; shared/judge/image-diff {1} "
                       "scenes/{0}.ply a.sog",
                       scene, views));
    ASSERT_EQ(judged.status, 0) << judged.err;
    fmt::print("{}: {}", scene, judged.out);
    EXPECT_GE(std::stod(judged.out), std::min(theirs[scene]["psnr"].get<double>(), 50.0)) << scene;
    EXPECT_LE(load("a.sog").size(), 0.92 * theirs[scene]["bytes"].get<double>()) << scene;
  }
}

TEST_F(RealSog, MeetsTheColourError) {
  for (const std::string scene :
       {"butterfly.ply", "room.ply --sh-color-error 4", "playbot.ply --sog-version 2"}) {
    ASSERT_TRUE(succeeds("splatkiln -wq --strict --report r.json scenes/" + scene + " a.sog"));
    EXPECT_LE(nlohmann::json::parse(load("r.json"))["outputs"][0]["palette"]["error"],
              scene.starts_with("room") ? 4 : 5);
  }
}

TEST_F(RealSog, TheReferenceReadsEveryFileAsWeDo) {
  ASSERT_TRUE(succeeds("echo '{\"a\": 1}' >extras.json; splatkiln demo -q --splats 3000 a.ply"));
  for (const std::string output :
       {"--sog-extras extras.json a.sog", "--sog-version 2 a.sog", "--webp-effort 3 b/meta.json",
        "--sh-palette-size 77 a.sog", "-H 0 a.sog", "a.spz", "--spz-version 3 a.spz", "a.glb",
        "a.csv"}) {
    const std::string file = output.substr(output.rfind(' ') + 1);
    ASSERT_TRUE(
        succeeds(fmt::format("splatkiln -wq a.ply {0}; splatkiln -wq {1} ours.compressed.ply; "
                             "./reference -wq {1} theirs.compressed.ply",
                             output, file)));
    EXPECT_TRUE(same_bytes(payload("ours.compressed.ply"), payload("theirs.compressed.ply")))
        << output;
  }
}

using SogCommand = InShell;

TEST_F(SogCommand, RefusesAWrongOptionOnlyWhereItCounts) {
  ASSERT_TRUE(succeeds("splatkiln demo -q --splats 500 a.ply"));
  for (const auto& [option, output] : {std::pair{"--sog-version 4", "a.sog"},
                                       {"--sh-color-error 0", "b/meta.json"},
                                       {"--sh-palette-size 262145", "a.sog"},
                                       {"-i x", "a.sog"},
                                       {"--webp-effort 10", "a.webp"},
                                       {"--spz-version 2", "a.spz"}}) {
    const Finished refused = sh(fmt::format("splatkiln -w a.ply {} {}", option, output));
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr(std::string(option, strchr(option, ' ')) + " cannot be"));
    EXPECT_TRUE(succeeds(fmt::format("splatkiln -w --strict a.ply {} a.compressed.ply", option)));
  }
}

TEST_F(SogCommand, KeepsImagesThatAreThereUnlessToldToOverwrite) {
  ASSERT_TRUE(succeeds("splatkiln demo -q --splats 500 a.ply; mkdir b; echo mine >b/quats.webp"));
  EXPECT_THAT(sh("splatkiln a.ply b/meta.json").err,
              HasSubstr("b/quats.webp: the file already exists"));
  EXPECT_EQ(sh("ls -A b; cat b/*").out, "quats.webp\nmine\n");
  EXPECT_TRUE(succeeds("splatkiln -w a.ply b/meta.json; splatkiln check b/meta.json"));
}

TEST_F(SogCommand, ABatchNoticesNewExtras) {
  EXPECT_TRUE(
      succeeds("splatkiln demo -q --splats 500 a.ply; for n in 41 42; do echo $n >e.json; "
               "splatkiln batch a.ply --sog-extras e.json --out done --formats meta.json -w; "
               "grep \"extras.:$n\" done/a/meta.json; done"));
}

TEST_F(SogCommand, WorksInABatchAndIsComparedSplatBySplat) {
  ASSERT_TRUE(succeeds(
      "splatkiln demo -q --splats 5000 a.ply; splatkiln -q a.ply -i 1 a.sog; "
      "splatkiln batch a.ply -i 1 --out done --formats sog,meta.json,spz,glb,csv,preview.png; "
      "cmp a.sog done/a.sog; splatkiln check done/a/meta.json"));
  EXPECT_THAT(sh("splatkiln compare a.ply a.sog").out, HasSubstr("in both: 5000"));
}

}  // namespace
}  // namespace splatkiln::test
