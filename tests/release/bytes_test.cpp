// Command lines of the release, with hashes of what it wrote. Those of one row mean the same.
#include <fmt/format.h>

#include "release/promises.hpp"

namespace splatkiln::test {
namespace {

constexpr const char* kPair = "o.voxel.json o.voxel.bin";
constexpr const char* kPairAndMesh = "o.voxel.json o.voxel.bin o.collision.glb";
constexpr const char* kSite =
    "o/scene.compressed.ply o/scene.voxel.json o/scene.voxel.bin o/settings.json";

class ReleaseBytes : public Promises {
 protected:
  // A hash, and spellings of the options that give it.
  using Spellings = std::pair<std::string, std::vector<std::string>>;

  void SetUp() override {
    Promises::SetUp();
    make_scenes();
  }

  // `command` has {} where the options go.
  void expect_from(const std::string& command, const std::string& files,
                   const std::vector<Spellings>& table) {
    for (auto [hash, spellings] : table) {
      for (std::string& options : spellings) options = fmt::format(fmt::runtime(command), options);
      expect_written({{files, hash, spellings}});
    }
  }
};

TEST_F(ReleaseBytes, OfCompressedPly) {
  expect_from(
      "splatkiln {}", "o.compressed.ply",
      {{"63bbcb0c607665f8",
        {"a.ply o.compressed.ply", "a.ply -o o.compressed.ply", "-oo.compressed.ply a.ply",
         "--output o.compressed.ply a.ply", "a.ply --output=o.compressed.ply -o null",
         "-wq -- a.ply o.compressed.ply", "--order kd a.ply o.compressed.ply --order MORTON",
         "a.ply --no-filter-nan --no-morton-order o.compressed.ply",
         "a.ply O.Compressed.PLY; mv O.Compressed.PLY o.compressed.ply",
         "a.ply -w new/o.compressed.ply; mv new/* .",
         "b.ply o.compressed.ply; splatkiln a.ply o.compressed.ply --overwrite",
         "a.ply o.compressed.ply --device cpu --threads 3", "a.ply o.compressed.ply -g 0",
         "-v; SPLATKILN_SIMD=portable splatkiln a.ply o.compressed.ply"}},
       {"df8aaf82b13eb6b0",
        {"a.ply o.compressed.ply --order kd", "--order=KD a.ply o.compressed.ply"}},
       {"7e847347d5e81897",
        {"odd.ply o.compressed.ply", "odd.ply -N o.compressed.ply --strict",
         "odd.ply --filter-nan o.compressed.ply --strict",
         "--strict odd.ply o.compressed.ply --no-strict"}},
       {"05a49590aa4fb04b", {"room.compressed.ply o.compressed.ply"}},
       {"2c3d46457b43b1c0",
        {"a.ply -t 1,0,0 b.ply -r 0,90,0 o.compressed.ply -s 2",
         "a.ply -t 1,0,0 b.ply -r 0,90,0 -o o.compressed.ply -s 2"}}});
}

TEST_F(ReleaseBytes, OfPlainPly) {
  save("linear.ply", NoisePly{4, 50, 0, {"opacity_linear"}}.bytes());
  expect_from("splatkiln odd.ply o.ply {}", "o.ply",
              {{"c217d82783a11718", {"", "--ply-inria --no-ply-inria", "--ply-logit-opacity"}},
               {"7d90582bd8a0c9a2", {"--ply-inria", "--ply-inria --ply-logit-opacity"}}});
  expect_from("splatkiln linear.ply o.ply {}", "o.ply",
              {{"c9c69b68e3e1289f", {"", "--ply-logit-opacity --no-ply-logit-opacity"}},
               {"1d74864a65275bb8", {"--ply-logit-opacity"}}});
  expect_from("splatkiln {} o.ply", "o.ply",
              {{"400caef6c8e6a4d5", {"a.ply"}}, {"01d96877bb552d35", {"a.ply odd.ply"}}});
}

TEST_F(ReleaseBytes, AfterActions) {
  expect_from(
      "splatkiln a.ply {} o.ply", "o.ply",
      {{"255236cad1b6adef",
        {"-t 1,0,-3", "-t1,,-3", "--translate 1,0,-3", "--translate=1e0,0,-3", "-t '1, 0, -3'"}},
       {"bd3f35d2ae6b3422", {"-r -90,0,0", "--rotate -90,,"}},
       {"7cbc54e543472259", {"-r 10,20,30"}},
       {"fffc0ad01824652b", {"-s 0.5", "--scale 0.5"}},
       {"e5f6f42b68ed675b",
        {"-B -0.5,,0,0.5,,", "--filter-box -0.5,-,0,0.5,-,-", "-B -0.5,-9,0,0.5,9,9"}},
       {"3722e67e7237c343", {"-S 0.1,0.2,0.3,0.8", "--filter-sphere 0.1,0.2,0.3,0.8"}},
       {"f4f274c7910faba6",
        {"-V opacity,gt,0.5", "--filter-value opacity,gte,0.5", "-V opacity_raw,gt,0"}},
       {"1364538c03d0e92f", {"-V x,lt,0.25 -V scale_1,lte,0.1 -V f_dc_2,gt,0.3 -V rot_0,neq,0"}},
       {"080aac39fb59c9f1", {"-V scale_0_raw,gt,-3 -V f_dc_0_raw,lt,1 -V f_rest_7,gt,-0.5"}},
       {"5ddb9823a9fc8eb6", {"-s 0 -V z,eq,0 -H 0"}},
       {"70dc90979c41cf65", {"-H 0", "--filter-harmonics 0"}},
       {"61dd91d343918cfc", {"-H 1", "-H4 -H 1 -H 3"}},
       {"9f562eb94883f8b9", {"-H 2"}},
       {"db22f11cb2c67721", {"-m", "--morton-order", "-Nm"}},
       {"b658d6e16c44d333",
        {"-F 0.1,0.9,0.2", "-F0.1,0.9,0.2", "--filter-floaters=0.1,0.9,0.2",
         "--filter-floaters 0.1,0.9,0.2"}},
       {"567929992b610512",
        {"-C 0.05,0.8 --seed-pos 0.5,0.5,-0.5",
         "--seed-pos=0.5,0.5,-0.5 --filter-cluster=0.05,0.8"}},
       {"3eee9cc60855a7fd", {"-C 0.05,0.8 --seed-pos auto"}},
       {"65c0d53d5bf0d024", {"-t 1,0,0 -r 0,45,0 -S 0.7,0,-0.7,1 -s 2 -m -H 2 -t 0,1,0"}}});
  expect_from("splatkiln a.ply {} o.ply", "o.ply",
              {{"062f940b40756f5e", {"-F", "--filter-floaters", "-F 0.05,0.1"}}});
  expect_from(
      "splatkiln flat.ply -t 30,0,0 flat.ply o.ply {}", "o.ply",
      {{"f435399062305432", {"-C", "--filter-cluster", "-C 1,0.999,0.1 --seed-pos 0,0,0"}}});
}

TEST_F(ReleaseBytes, OfVoxels) {
  expect_from("splatkiln b.ply o.voxel.json {}", kPair,
              {{"a0bb93457a2b138f",
                {"", "--voxel-size 0.05 --voxel-opacity 0.1 --voxel-model standard --voxel-box all",
                 "--voxel-external-fill 0 --voxel-carve 0,0 --voxel-walk 0 --voxel-min-island 0",
                 "-g cpu --threads 1"}},
               {"75c1823f7c8dbf59", {"--voxel-size 0.1 --voxel-opacity 0.5"}},
               {"19450edb3cf6e17d", {"--voxel-model watertight"}},
               {"7cf677f74ff26d07", {"--voxel-box -0.5,-0.5,-1,0.5,0,1"}},
               {"2431421890847dfa", {"--voxel-min-island 0.01"}}});
  expect_written({{"o.compressed.ply o.ply o.voxel.json o.voxel.bin",
                   "dd99a0909235f945",
                   {"splatkiln b.ply -o o.compressed.ply -o o.ply -o o.voxel.json -t 0,1,0"}}});
}

TEST_F(ReleaseBytes, AfterFillsCarveAndWalk) {
  expect_from(
      "splatkiln flat.ply o.voxel.json --voxel-size 0.1 --voxel-box auto {}", kPair,
      {{"6fb5ef1458f7332a", {""}},
       {"80a62fdfa7bcb3e7",
        {"--voxel-external-fill --seed-pos -1,1,0", "--voxel-external-fill 1.6 --seed-pos -1,1,0"}},
       {"6d121aff5826fa19", {"--voxel-floor-fill", "--voxel-floor-fill=1.6"}},
       {"2596049d7852a9de", {"--voxel-floor-fill 0"}},
       {"f742cb7fa72e9732",
        {"--voxel-carve --seed-pos -1,1.2,0", "--voxel-carve 1.6,0.2 --seed-pos -1,1.2,0"}},
       {"87e5732e1d7df7fd", {"--voxel-external-fill=0.8 --voxel-carve=1,0.4 --seed-pos auto"}},
       {"be7d61fc02c4813d", {"--voxel-walk", "--voxel-walk 1.7,0.2,0.3 --seed-pos AUTO"}},
       {"db2154e153a1678e", {"--voxel-walk=1.2,0.1,0.4 --seed-pos 2.5,1,2"}}});
}

TEST_F(ReleaseBytes, OfMeshes) {
  expect_from(
      "splatkiln {} o.voxel.json", kPairAndMesh,
      {{"44ee5e7647da665f",
        {"room.voxel.json --collision-mesh", "room.voxel.json --collision-mesh smooth",
         "room.compressed.ply --voxel-size 0.25 --collision-mesh=smooth"}},
       {"b0254ad2080e8559",
        {"room.voxel.json --collision-mesh faces", "--collision-mesh FACES room.voxel.json"}},
       {"fc3be45a656cb505", {"room.voxel.json --voxel-carve --seed-pos -1,2,0 --collision-mesh"}}});
}

TEST_F(ReleaseBytes, OfDemo) {
  expect_from("splatkiln demo {}", "o.ply",
              {{"6902c0a884c69607", {"o.ply --splats 500", "--splats=5e2 --seed 1 -o o.ply"}},
               {"b1944447b90f6578", {"o.ply --splats 500 --seed 7"}},
               {"acb5f610b560c18b", {"-H 1 o.ply --splats 500 -t 0,1,0 --ply-inria"}}});
  expect_written({{"o.compressed.ply o.voxel.json o.voxel.bin",
                   "e31d3a5bd114be2c",
                   {"splatkiln demo o.compressed.ply o.voxel.json --splats 500 --order kd "
                    "--voxel-size 0.5"}}});
}

TEST_F(ReleaseBytes, OfPublish) {
  expect_from(
      "splatkiln publish {}; test -s o/preview.png", kSite,
      {{"349bcaf793e5366c", {"flat.ply o/; test -s o/report.json"}},
       {"3090d4b27ee8a389",
        {"flat.ply o --voxel-size 0.1 --report r.json; test -s r.json",
         "flat.ply -o o --voxel-size 0.1 --order kd --voxel-walk --seed-pos auto --voxel-box auto "
         "--voxel-min-island 0.008 --min-area 4"}},
       {"082bf43b97df7dfc",
        {"flat.ply -r 0,90,0 o --voxel-size 0.2 --order morton --voxel-model standard --voxel-walk "
         "0 --seed-pos 0,1,1 --voxel-box all --voxel-min-island 0"}},
       {"4a42daaff10b12bd", {"room.compressed.ply o --voxel-size 0.25 --voxel-model watertight"}}});
}

TEST_F(ReleaseBytes, OfBatch) {
  expect_from(
      "splatkiln batch {}",
      "o/a.compressed.ply o/a.voxel.json o/a.voxel.bin o/b.compressed.ply o/b.voxel.json "
      "o/b.voxel.bin",
      {{"7aabcc64278e551d",
        {"a.ply b.ply --out o", "'[ab].ply' -o o --jobs 1", "'{a,b}.ply' --output=o/ --shard 0/1",
         "'**/?.ply' --out=o --publish --no-publish --formats voxel.json,compressed.ply",
         "a.ply b.ply --out o --shard 0/2; splatkiln batch a.ply b.ply --out o --shard 1/2"}},
       {"b3a63a9b1279d0f5",
        {"-s 2 a.ply b.ply --out o -H 1 --order kd --voxel-size 0.2 --voxel-floor-fill 0.4"}}});
  expect_written(
      {{"o/b.ply",
        "8b8f47694de53383",
        {"splatkiln batch b.ply --out o --formats ply,report.json,preview.png --ply-inria; test -s "
         "o/b.report.json; test -s o/b.preview.png",
         R"(echo '{"input": "b.ply", "flags": ["--ply-inria"]}' >m.ndjson; splatkiln batch m.ndjson --out o --formats PLY)"}},
       {"o/flat/scene.compressed.ply o/flat/scene.voxel.json o/flat/scene.voxel.bin "
        "o/flat/settings.json",
        "3090d4b27ee8a389",
        {"splatkiln batch flat.ply --out o --publish --voxel-size 0.1; test -s o/flat/preview.png; "
         "test -s o/flat/report.json"}}});
}

}  // namespace
}  // namespace splatkiln::test
