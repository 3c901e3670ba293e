// Against the real scenes, expected results and judges in ../shared.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "cpu/kernels.hpp"
#include "end_to_end/shared_files.hpp"

namespace splatkiln::test {
namespace {

class RealScenes : public WithSharedFiles {
 protected:
  std::string payload_hash(const std::string& file) {
    save("payload", payload(file));
    return sh("sha256sum payload").out.substr(0, 64);
  }

  void expect_the_same_bytes_from(const std::vector<std::string>& programs) {
    for (const std::string scene :
         {"biker.ply", "room-small.ply", "room-small.ply --order kd --voxel-model watertight"}) {
      const std::string arguments =
          " -w scenes/" + scene + " -o $x.compressed.ply -o $x.voxel.json";
      ASSERT_TRUE(succeeds("x=a; splatkiln --device cpu" + arguments));
      for (const std::string& program : programs) {
        EXPECT_TRUE(succeeds(fmt::format(
            "x=b; {}{}; for file in a.*; do cmp $file b${{file#a}}; done", program, arguments)));
      }
    }
  }
};

TEST_F(RealScenes, CompressToTheReferencesPayload) {
  std::istringstream expected(load("shared/data/expected/compressed-payloads.txt"));
  int scenes = 0;
  for (std::string hash, scene; expected >> hash >> scene; ++scenes) {
    ASSERT_TRUE(succeeds("splatkiln -w scenes/" + scene + " a.compressed.ply"));
    EXPECT_EQ(payload_hash("a.compressed.ply"), hash) << scene;
  }
  EXPECT_EQ(scenes, 8);
}

TEST_F(RealScenes, VoxelizeAsBruteForceDoes) {
  for (const std::string scene : {"room-small", "room", "flat", "biker"}) {
    EXPECT_TRUE(
        succeeds(fmt::format("splatkiln -w scenes/{0}.ply a.voxel.json; shared/judge/voxel-diff "
                             "a.voxel.json shared/data/expected/{0}.standard.npz",
                             scene)));
  }
  EXPECT_TRUE(same_bytes(load("a.voxel.bin"), load("shared/data/expected/biker.voxel.bin")));
}

TEST_F(RealScenes, VoxelizeWatertightlyAsBruteForceDoes) {
  for (const std::string scene : {"room-small", "room", "biker"}) {
    EXPECT_TRUE(
        succeeds(fmt::format("splatkiln -w scenes/{0}.ply --voxel-model watertight a.voxel.json; "
                             "shared/judge/voxel-diff "
                             "a.voxel.json shared/data/expected/{0}.watertight.npz 0.0001",
                             scene)));
  }
}

TEST_F(RealScenes, VoxelizeFloatersKilometresOutAsBruteForceDoes) {
  EXPECT_TRUE(succeeds(R"(splatkiln scenes/field.ply --voxel-size 0.4 a.voxel.json
      PYTHONPATH=shared/judge /usr/bin/python3 -Bc 'import splatlib as s; s.save("b.npz", s.oracle("scenes/field.ply", 0.4))'
      shared/judge/voxel-diff a.voxel.json b.npz)"));
}

TEST_F(RealScenes, DecodeAsTheReferenceDoes) {
  EXPECT_TRUE(
      succeeds("splatkiln shared/data/scenes/biker.compressed.ply a.compressed.ply; splatkiln "
               "scenes/biker.ply b.compressed.ply"));
  EXPECT_EQ(payload_hash("a.compressed.ply"), payload_hash("b.compressed.ply"));
}

TEST_F(RealScenes, AllConvertAndOnlyFloatersKilometresOutWarn) {
  const Finished run = sh(
      R"(set -e; cd shared/data; for scene in $(find scenes from-other-tools -name '*.ply' -o -name '*.s[op][gz]' -o -name '*meta.json'); do
      splatkiln -wq "$scene" "$1/a.compressed.ply" 2>"$1/said"; test ! -s "$1/said" || echo "$scene"; done)");
  EXPECT_EQ(run.status, 0) << load("said");
  EXPECT_THAT(run.out, testing::MatchesRegex("(scenes/field/[^\n]+\n)+"));
}

TEST_F(RealScenes, GiveTheSameBytesOnEveryCpuPath) {
  std::vector<std::string> programs;
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
    for (const int threads : {1, 7})
      programs.push_back(fmt::format("SPLATKILN_SIMD={} splatkiln --device cpu --threads {}",
                                     kernels->name, threads));
  }
  expect_the_same_bytes_from(programs);
}

TEST_F(RealScenes, GiveTheSameBytesFromTheCudaSource) {
  if (!succeeds("command -v splatkiln_on_host_cuda")) GTEST_SKIP() << "needs OpenMP";
  expect_the_same_bytes_from({"splatkiln_on_host_cuda --device cuda",
                              "splatkiln_on_host_cuda --device cuda --gpu-memory 3M"});
}

TEST_F(RealScenes, ThatAreSmallNeverLoadTheDriver) {
  const auto loads_driver = [&](const std::string& arguments) {
    const Finished run = sh("LD_LIBRARY_PATH='" NOISY_DRIVER_FOLDER "' splatkiln " + arguments);
    EXPECT_EQ(run.status, 0) << run.err;
    return run.err.find("the driver was loaded") != std::string::npos;
  };
  if (!loads_driver("--list-gpus")) GTEST_SKIP() << "needs a build with CUDA";
  for (const char* job : {"--info null", "a.compressed.ply", "a.voxel.json --voxel-size 0.2"})
    EXPECT_FALSE(loads_driver(std::string("--threads 1 scenes/biker.ply ") + job)) << job;
  EXPECT_TRUE(loads_driver("--threads 1 scenes/flat.ply b.voxel.json"));
}

TEST_F(RealScenes, TooLargeForTheFormatGetFlagsThatWork) {
  const Finished refused = sh("splatkiln scenes/sky.ply a.voxel.json");
  std::smatch flags;
  ASSERT_TRUE(std::regex_search(refused.err, flags,
                                std::regex("(--voxel-size \\S+) for.*(--voxel-box \\S+) for")))
      << refused.err;
  EXPECT_EQ(refused.status, 1);
  for (const int way : {1, 2})
    EXPECT_TRUE(succeeds("splatkiln -w --strict scenes/sky.ply a.voxel.json " + flags.str(way)));
}

TEST_F(RealScenes, ThatAreAwkwardConvertOrAreRefused) {
  std::string clean;
  for (const auto& one : nlohmann::json::parse(load("shared/data/odd/cases.json"))) {
    const std::string file = one["file"];
    const Finished run = sh("rm -f a.*; splatkiln 'shared/data/odd/" + file + "' a.compressed.ply");
    SCOPED_TRACE(run.err + file);
    ASSERT_EQ(run.status, one["expect"] == "refused" ? 1 : 0);
    EXPECT_EQ(load("a.compressed.ply").empty(), run.status == 1);
    if (one.contains("message")) {
      EXPECT_TRUE(std::regex_search(
          run.err, std::regex(one["message"].get<std::string>(), std::regex::icase)));
    } else if (one.contains("dropped")) {
      EXPECT_THAT(run.err, HasSubstr("dropped " + one["dropped"].dump() + " of"));
    } else if (one["expect"] == "same-as-clean") {
      if (clean.empty()) clean = payload_hash("a.compressed.ply");
      EXPECT_EQ(payload_hash("a.compressed.ply"), clean);
    } else if (one["why"].get<std::string>().find("warning") != std::string::npos) {
      EXPECT_THAT(run.err, HasSubstr("warning: "));
    }
  }
}

}  // namespace
}  // namespace splatkiln::test
