// Every option that the release took, under every subcommand that took it, and its exit statuses.
#include <fmt/format.h>

#include <filesystem>

#include "release/promises.hpp"

namespace splatkiln::test {
namespace {

// Each group has every spelling of its options. The last value wins, so one run tries them all.
constexpr const char* kEverywhere = "-q --quiet --no-quiet -h --help --no-help ";
constexpr const char* kGeneral =
    "--device cuda --device cuda:1 --device cpu --device auto -g 0 -g -1 --gpu 1 --gpu cpu "
    "--gpu-memory 800M --gpu-memory 8GiB --gpu-memory '1.5 gb' --gpu-memory 64ki "
    "--gpu-memory 1T --gpu-memory 100000000 --threads 4096 --threads 2 --list-gpus --no-list-gpus "
    "-w --overwrite --no-overwrite --verbose --no-verbose --tty --no-tty "
    "-v --version --no-version -L 0 --select-lod 0 ";
constexpr const char* kActions =
    "-t 0,0,0 --translate 0,0,0 -r 0,0,0 --rotate 0,0,0 -s 1 --scale 1 -V opacity,gt,0.1 "
    "--filter-value x,lt,99 -B ,,,,, --filter-box -9,-9,-9,9,9,9 -S 0,0,0,99 "
    "--filter-sphere 0,0,0,99 -H 4 --filter-harmonics 0 -N --filter-nan --no-filter-nan "
    "-m --morton-order --no-morton-order -F --filter-floaters -F 0.5 --filter-floaters=0.5,0.1,0 "
    "-C --filter-cluster -C 1,0.5 --filter-cluster=1,0.5,0.1 --info --info text --info=json "
    "--stats --stats=text --stats json --seed-pos 0,1,0 --seed-pos auto ";
constexpr const char* kOutputs =
    "--strict --no-strict --ply-inria --no-ply-inria --ply-logit-opacity --no-ply-logit-opacity ";
constexpr const char* kReport = "--report r.json ";
constexpr const char* kVoxels =
    "--order kd --order morton --voxel-model watertight --voxel-model standard --voxel-size 0.25 "
    "--voxel-opacity 0 --voxel-opacity 1 --voxel-opacity 0.1 --voxel-box -1,-1,-1,1,1,1 "
    "--voxel-box auto --voxel-box all ";
constexpr const char* kWalker = "--voxel-walk 0 --voxel-walk 1.5,0.1,0.2 --voxel-walk ";
constexpr const char* kArea = "--min-area 0 --min-area 1.5 ";
constexpr const char* kCollision =
    "--voxel-min-island 0.01 --voxel-external-fill 0 --voxel-external-fill 0.5 "
    "--voxel-external-fill --voxel-floor-fill --voxel-floor-fill 0.5 --voxel-carve "
    "--voxel-carve 1,0.1 --voxel-carve 0,0 --collision-mesh --collision-mesh smooth "
    "--collision-mesh faces ";
constexpr const char* kJson = "--json --no-json ";
constexpr const char* kDemo = "--splats 1000 --seed 2 ";
// splat-transform's, with values that it takes.
constexpr const char* kIgnored =
    "-i 2 --sh-iterations 2 --sh-palette-size 64 --sh-color-error 2 --max-workers 1 "
    "--sog-version 2 --sog-blind heat:unorm8 --sog-extras extras.json --webp-effort 1 "
    "--viewer-settings viewer.json --lod-chunk-count 512 --lod-chunk-extent 16 --lod-chunk-min 8 "
    "--lod-file-count 512 --projection pinhole --ortho-height 2 --camera-pos 2,1,-2 "
    "--camera-target 0,0,0 --camera-up 0,1,0 --camera-fov 60 --resolution 640x480 "
    "--camera-near 0.2 --background 0,0,0,1 --aa-filter-size 0.3 --f-stop 2.8 --focus-distance 3 "
    "--sensor-size 0.024 --camera-pos-end 2,1,2 --camera-target-end 0,1,0 --camera-up-end 0,1,0 "
    "--shutter 0.5 --samples 4 --quality draft --max-samples 16 --camera-track track.json "
    "--frames 1-2 --spz-version 3 --scratch-dir . --gpu-backend vulkan -p a=1 --params b=2 "
    "--unbundled --no-unbundled --compensation --no-compensation --memory --no-memory ";

using ReleaseOptions = Promises;

TEST_F(ReleaseOptions, AreAllAccepted) {
  const std::string scene = std::string(kGeneral) + kActions;
  const std::string convert = scene + kOutputs + kVoxels + kWalker + kCollision + kIgnored;
  // How the command starts, its options, and the files that must appear.
  const std::vector<std::array<std::string, 3>> table{
      {"room.compressed.ply", convert + kReport + "-o o.compressed.ply --output o.voxel.json",
       "o.compressed.ply o.voxel.json o.voxel.bin o.collision.glb r.json"},
      {"demo", convert + kReport + kDemo + "-o o.ply --output o.voxel.json",
       "o.ply o.voxel.bin r.json"},
      {"publish room.compressed.ply", convert + kReport + kArea + "-o o",
       "o/scene.collision.glb o/preview.png r.json"},
      {"publish room.compressed.ply", "--voxel-size 0.25 --output o", "o/report.json"},
      {"batch room.compressed.ply",
       convert + kArea + kJson +
           "--out o --formats ply,voxel.json --publish --no-publish --jobs 256 --jobs 1 --shard "
           "auto --shard auto/2 --shard 0/1",
       "o/room.ply o/room.collision.glb"},
      {"batch room.compressed.ply", convert + kArea + "--publish --out o", "o/room/settings.json"},
      {"inspect room.compressed.ply", scene + kJson + "--voxel-size 0.1 --ceiling-height 2.6 >said",
       "said"},
      {"preview room.compressed.ply",
       scene + kOutputs + kReport + kWalker + kArea + "room.voxel.json -o o.png", "o.png r.json"},
      {"preview room.voxel.json", "--output o.png", "o.png"},
      {"preview room.compressed.ply", "O.PNG", "O.PNG"},
      {"compare room.compressed.ply", scene + kJson + "room.compressed.ply -H 0 >said", "said"},
      {"bench",
       std::string(kGeneral) + kVoxels + kDemo + kJson +
           "--voxel-size 1 --repeats 1 --sweep --no-sweep >said",
       "said"},
      {"bench done/town/hall.ply", "--voxel-size 1 --repeats 1 --threads 1 --sweep", "bench.svg"},
      {"bench", "--splats 100 --voxel-size 2 --repeats 1 --threads 1 --chart o.svg", "o.svg"},
      {"check room.voxel.json",
       std::string(kJson) + kWalker + kArea +
           "--no-walk --walk --seed-pos -1,1,0 --seed-pos auto >said",
       "said"},
      {"query room.voxel.json",
       "--point 0,1,0 --ray 0,1,0,0,-1,0 --ray 0,1,0,0,-1,0,5 --sphere 0,1,0,1 --capsule "
       "0,1,0,0.5,0.2 --outside solid --outside EMPTY >said",
       "said"}};
  for (const auto& [start, options, files] : table) {
    const Finished run =
        afresh(fmt::format("splatkiln {} {}{}; for file in {}; do test -s $file; done", start,
                           kEverywhere, options, files));
    EXPECT_EQ(run.status, 0) << start << '\n' << run.err;
  }
}

TEST_F(ReleaseOptions, OfSplatTransformChangeNoBytes) {
  const std::string files = "o.compressed.ply o.ply o.voxel.json o.voxel.bin";
  const std::string command =
      "splatkiln done/town/hall.ply --voxel-size 0.5 -o o.compressed.ply -o o.ply -o o.voxel.json ";
  expect_written({{files, "4cbaa792e735b5cb", {command, command + kIgnored}}});
}

TEST_F(ReleaseOptions, ThatOnlyPrintNeedNoFiles) {
  for (const std::string subcommand : {"", "demo", "bench", "inspect", "preview", "publish",
                                       "compare", "batch", "check", "query"}) {
    for (const std::string option : {"-h", "--help", "-v", "--version", "--list-gpus"}) {
      const bool is_help = option == "-h" || option == "--help";
      if (!is_help && (subcommand == "check" || subcommand == "query")) continue;
      SCOPED_TRACE(fmt::format("splatkiln {} {}", subcommand, option));
      const Finished run = sh(fmt::format("splatkiln {} {}", subcommand, option));
      EXPECT_EQ(run.status, 0) << run.err;
      if (option == "--list-gpus") continue;
      EXPECT_THAT(run.out, testing::ContainsRegex(is_help ? "splatkiln"
                                                          : "^splatkiln [0-9]+[.][0-9]+[.][0-9]+"));
    }
  }
}

TEST_F(ReleaseOptions, KeepMessagesOutOfStdout) {
  make_scenes();
  const Finished loud = sh("splatkiln odd.ply o.ply --verbose");
  EXPECT_EQ(loud.status, 0);
  EXPECT_EQ(loud.out, "");
  EXPECT_THAT(sh("splatkiln -wq odd.ply o.ply").err, StartsWith("warning:"));
  EXPECT_EQ(sh("splatkiln -wq --verbose a.ply o.ply").err, "");
  EXPECT_EQ(sh("splatkiln check -q room.voxel.json").out, "");
}

TEST_F(ReleaseOptions, ExitWith1AndWriteNothingOnAnError) {
  make_scenes();
  ASSERT_TRUE(
      succeeds("head -c 9000 room.compressed.ply >cut.compressed.ply; cp room.voxel.json "
               "cut.voxel.json; head -c 400 room.voxel.bin >cut.voxel.bin; echo '{' >bad.jsonl"));
  const std::vector<std::string> before = names();
  const std::string old = hash_of("b.ply");
  for (const std::string arguments : {"gone.ply o.ply",
                                      "cut.compressed.ply o.ply",
                                      "cut.voxel.json o.voxel.json",
                                      "a.ply b.ply",
                                      "a.ply b.ply -w --no-overwrite",
                                      "a.ply new/o.ply",
                                      "a.ply o.ply --report b.ply",
                                      "a.ply o.ply --no-such-option",
                                      "a.ply o.ply -t",
                                      "a.ply o.ply -t 1,two,3",
                                      "-t 1,2,3 a.ply o.ply",
                                      "a.ply o.ply -s -1",
                                      "a.ply o.ply -S 50,0,0,1",
                                      "a.ply o.ply -V nothing,gt,0",
                                      "a.ply o.ply -B 1,1,1,0,0,0",
                                      "a.ply o.ply --threads -1",
                                      "a.ply o.voxel.json --voxel-size 0",
                                      "a.ply o.voxel.json --voxel-opacity 2",
                                      "a.ply o.voxel.json --voxel-size 0.000001",
                                      "a.ply o.voxel.json --device cuda",
                                      "a.ply o.compressed.ply --order nonsense",
                                      "odd.ply o.ply --strict",
                                      "demo o.ply --splats -1",
                                      "inspect gone.ply",
                                      "preview gone.ply o.png",
                                      "publish gone.ply o",
                                      "compare a.ply gone.ply",
                                      "bench gone.ply",
                                      "check cut.compressed.ply",
                                      "check room.voxel.json cut.voxel.json",
                                      "check room.voxel.json --walk --min-area 1000",
                                      "check room.voxel.json --walk --seed-pos 50,0,0",
                                      "query cut.voxel.json --point 0,0,0",
                                      "query room.voxel.json --ray 0,0,0,0,0,0",
                                      "batch 'none*.ply' --out o",
                                      "batch bad.jsonl --out o",
                                      "batch a.ply --out o --shard 2/2",
                                      "batch --summary nowhere"}) {
    const Finished run = afresh("splatkiln " + arguments);
    EXPECT_EQ(run.status, 1) << arguments;
    EXPECT_THAT('\n' + run.err, HasSubstr("\nerror:")) << arguments;
    EXPECT_EQ(names(), before) << arguments;
  }
  EXPECT_EQ(hash_of("b.ply"), old);
}

TEST_F(ReleaseOptions, ExitWith1AndLeaveThePictureIfPublishCannotWalk) {
  EXPECT_EQ(sh("splatkiln publish room.compressed.ply o --voxel-size 0.25 --min-area 1000").status,
            1);
  EXPECT_TRUE(
      succeeds("test -s o/preview.png; test -s o/report.json; test ! -e o/scene.voxel.json"));
}

TEST_F(ReleaseOptions, ExitWith2IfSomeScenesOfABatchFail) {
  save("bad.ply", "not a scene");
  EXPECT_EQ(sh("splatkiln batch bad.ply room.compressed.ply --out o --formats ply").status, 2);
  EXPECT_TRUE(std::filesystem::exists(path("o/room.ply")));
  EXPECT_EQ(sh("splatkiln batch --summary o").status, 2);
  EXPECT_TRUE(succeeds(
      "splatkiln batch room.compressed.ply --out p --formats ply; splatkiln batch --summary p"));
}

TEST_F(ReleaseOptions, DealTheSameShards) {
  make_scenes();
  for (const auto& [environment, shard] : std::vector<std::array<std::string, 2>>{
           {"", "1/3"},
           {"JOB_COMPLETION_INDEX=1", "auto/3"},
           {"AWS_BATCH_JOB_ARRAY_INDEX=1 AWS_BATCH_JOB_ARRAY_SIZE=3", "auto"},
           {"SLURM_ARRAY_TASK_ID=6 SLURM_ARRAY_TASK_MIN=4 SLURM_ARRAY_TASK_MAX=8 "
            "SLURM_ARRAY_TASK_STEP=2 SLURM_ARRAY_TASK_COUNT=3",
            "auto"}}) {
    const Finished run = afresh(fmt::format(
        "{} splatkiln batch a.ply b.ply odd.ply flat.ply --out o --formats ply --shard {}",
        environment, shard));
    EXPECT_TRUE(has_shape(json_lines(run.out), R"([{"name": "a"}])")) << environment << run.err;
    EXPECT_EQ(json_lines(run.out).size(), 1) << environment;
  }
}

}  // namespace
}  // namespace splatkiln::test
