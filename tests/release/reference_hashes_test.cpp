// Holds us to the bytes of splat-transform 3.13.1 where it is not installed: each hash is that of
// its files. To record a new row, or to check all of them, run it in our place; each row that
// differs shows its hash:
//   export SPLATKILN_REFERENCE=$(../shared/scripts/install-peer)
//   build/release_test --gtest_filter='Reference*'
// The rows stay clear of the differences in docs/from-splat-transform.md.
#include <fmt/format.h>

#include <cstdlib>

#include "release/promises.hpp"

namespace splatkiln::test {
namespace {

class ReferenceHashes : public Promises {
 protected:
  struct Recorded {
    std::string hash;
    std::string arguments;
  };

  void SetUp() override {
    Promises::SetUp();
    for (int degree = 0; degree <= 3; ++degree)
      save(fmt::format("sh{}.ply", degree), NoisePly{10U + degree, 700, degree}.bytes());
    save("one.ply", NoisePly{14, 1, 0}.bytes());
    save("many.ply", NoisePly{15, 20000, 0}.bytes());
    save("mip.ply", NoisePly{16, 256, 0, {"heat"}, "comment SplatRenderMode: mip\n"}.bytes());
    save("broken.ply", NoisePly{17, 260, 1, {}, "", 3}.bytes());
  }

  void expect_recorded(const std::string& files, const std::vector<Recorded>& table) {
    const char* program =
        std::getenv("SPLATKILN_REFERENCE") == nullptr ? "splatkiln" : R"("$SPLATKILN_REFERENCE")";
    for (const auto& [hash, arguments] : table)
      expect_written({{files, hash, {fmt::format("{} -q {}", program, arguments)}}});
  }
};

TEST_F(ReferenceHashes, OfCompressedPly) {
  expect_recorded("o.compressed.ply",
                  {{"bf73b75f394c880b", "sh0.ply o.compressed.ply"},
                   {"3270068cff086224", "sh1.ply o.compressed.ply"},
                   {"70ed6cf6fb6058f8", "sh2.ply o.compressed.ply"},
                   {"38b9237f5aa436ce", "sh3.ply o.compressed.ply"},
                   {"6e2cef3a4014c5cf", "one.ply o.compressed.ply"},
                   {"3009031c12e16794", "many.ply o.compressed.ply"},
                   {"fa93593e812174a0", "mip.ply o.compressed.ply"},
                   {"c29468b7e496471a", "broken.ply -N o.compressed.ply"},
                   {"05a49590aa4fb04b", "room.compressed.ply o.compressed.ply"}});
}

TEST_F(ReferenceHashes, OfPlainPly) {
  // From PLY to PLY the reference changes the last bits of an opacity, though not of a logit of 0.
  save("even0.ply", NoisePly{18, 300, 0, {}, "", 0, false}.bytes());
  save("even3.ply",
       NoisePly{19, 300, 3, {"heat"}, "comment SplatRenderMode: mip\n", 0, false}.bytes());
  expect_recorded("o.ply",
                  {{"43b11598ad06f16f", "even0.ply o.ply"},
                   {"3b25947b1b91b034", "even3.ply o.ply"},
                   {"c1f0dab3e3213703", "even3.ply -t 1,0,0 even0.ply o.ply"},
                   {"a0e62876facf0a41", "room.compressed.ply o.ply"},
                   {"e607f7d7f14e48b7", "room.compressed.ply o.ply --ply-inria"},
                   {"f6c8aafad7675961", "room.compressed.ply -t 1,2,3 -s 0.5 -H 0 -m o.ply"}});
}

TEST_F(ReferenceHashes, OfMerges) {
  expect_recorded(
      "o.compressed.ply",
      {{"2c8e040342b52bef", "sh3.ply sh0.ply o.compressed.ply"},
       {"1f7d454cd692a55b",
        "sh1.ply -t 2,0,0 room.compressed.ply -s 0.5 one.ply o.compressed.ply -t 0,1,0"}});
}

TEST_F(ReferenceHashes, AfterActions) {
  expect_recorded(
      "o.compressed.ply",
      {{"d92705ba25837b78", "sh3.ply -t 0.5,-1,2 -s 1.7 -H 2 o.compressed.ply"},
       {"dd388c684e72da84", "sh0.ply -r 10,20,30 -t 1,0,0 -r -90,0,0 o.compressed.ply"},
       {"0a348c0fb237091d", "sh3.ply -r 0,90,0 o.compressed.ply"},
       {"ac2e0b149721cae8",
        "sh2.ply -B -0.6,,-0.7,0.8,0.5, -s 2 -S 0.1,0.2,0.3,1.5 o.compressed.ply -H 1"},
       {"d1cbb5996b977623",
        "sh1.ply -V opacity,gt,0.3 -V scale_0,lt,0.1 -V f_dc_1_raw,gte,-1 -m o.compressed.ply"},
       {"02685e1ecc003142",
        "sh0.ply -r 0,45,0 -V x,lte,0.2 -V rot_1,gt,-0.5 o.compressed.ply -s 0.3"},
       {"e2bf4ce27f09b549", "sh1.ply -F 0.1,0.9,0.2 o.compressed.ply"},
       {"a7601f0faf318705", "sh0.ply -C 0.1,0.8 --seed-pos 0.5,0.5,-0.5 o.compressed.ply"}});
}

TEST_F(ReferenceHashes, OfVoxels) {
  expect_recorded(
      "o.voxel.bin",
      {{"4c7c0de9dab1c5e6", "sh0.ply o.voxel.json"},
       {"1256bd91f7ff4e24", "sh1.ply -r 0,30,0 o.voxel.json --voxel-size 0.1 --voxel-opacity 0.5"},
       {"1fc2f301c481512e", "room.compressed.ply o.voxel.json --voxel-size 0.25"},
       {"397b88452293f1b7",
        "room.compressed.ply o.voxel.json --voxel-size 0.25 --voxel-floor-fill"},
       {"03d45bb8d7d545b5",
        "room.compressed.ply o.voxel.json --voxel-size 0.25 --voxel-external-fill --voxel-carve "
        "--seed-pos -1,2,0"}});
}

TEST_F(ReferenceHashes, OfSplat) {
  expect_recorded("o.splat",
                  {{"c22ad08d2ee7d143", "sh0.ply o.splat"},
                   {"9ba18cbdf488efad", "sh3.ply o.splat"},
                   {"a4497da82fda368b", "one.ply o.splat"},
                   {"639197bafc8e8b80", "many.ply o.splat"},
                   {"8e04c2c6290ee111", "mip.ply o.splat"},
                   {"ba75e42e73e86e10", "broken.ply -N o.splat"},
                   {"65b62a37a52f62e3", "room.compressed.ply o.splat"},
                   {"4f2335da5ea9dbc3", "sh1.ply -r 10,20,30 -s 1.7 -V opacity,gt,0.3 -m o.splat"},
                   {"fcd38522054f7c47", "sh3.ply -t 2,0,0 sh0.ply o.splat"}});
}

TEST_F(ReferenceHashes, OfCsv) {
  expect_recorded("o.csv",
                  {{"bf54d47232803083", "sh0.ply o.csv"},
                   {"1a2c51c6f732e028", "sh3.ply o.csv"},
                   {"1dab936615407c50", "one.ply o.csv"},
                   {"188bab2b828ddad2", "mip.ply o.csv"},
                   {"14745876b506071c", "broken.ply -N o.csv"},
                   {"2a890ace689bc9e8", "room.compressed.ply o.csv"},
                   {"7a7122ae82af2e33", "sh0.ply -r 10,20,30 -s 1.7 -V opacity,gt,0.3 -m o.csv"},
                   {"46edd4c2b2c6a009", "sh3.ply -t 2,0,0 sh0.ply o.csv"}});
}

TEST_F(ReferenceHashes, OfGlb) {
  expect_recorded("o.glb",
                  {{"dde0f38088f7b5af", "sh0.ply o.glb"},
                   {"d2528c2a90457f6b", "sh3.ply -s 0.5 o.glb"},
                   {"d95e53a74e305fa6", "one.ply o.glb"},
                   {"49f7c7fb5e6ceac9", "mip.ply o.glb"},
                   {"821ebc8f49c8bc70", "broken.ply -N o.glb"},
                   {"4a75f2385cac8946", "room.compressed.ply o.glb"},
                   {"c45e728dde81fcac", "sh0.ply -r 10,20,30 -s 1.7 -V opacity,gt,0.3 -m o.glb"},
                   {"2d806112adaf0cd5", "sh3.ply -t 2,0.25,0 sh0.ply o.glb"},
                   {"5ae4642a0948e8a6", "sh2.ply -r 0,0,180 o.glb"}});
}

// The compressed bytes differ, so these are the hashes of the values that we read from the file.
TEST_F(ReferenceHashes, OfSpz) {
  const std::string read_back = " && splatkiln -q o.spz o.ply";
  expect_recorded("o.ply", {{"e3e8a3fcdd5751f7", "sh0.ply o.spz" + read_back},
                            {"edda395092f7b900", "sh3.ply o.spz" + read_back},
                            {"be625c94df0e319c", "one.ply o.spz" + read_back},
                            {"02dc9abec960cf5f", "mip.ply o.spz" + read_back},
                            {"6fa19665df107238", "broken.ply -N o.spz" + read_back},
                            {"57270c72d2cb153a", "room.compressed.ply o.spz" + read_back},
                            {"f0f07db020d0de7a",
                             "sh0.ply -r 10,20,30 -s 1.7 -V opacity,gt,0.3 -m o.spz" + read_back},
                            {"5c698049890f31ba", "sh3.ply -t 2,0,0 sh0.ply o.spz" + read_back},
                            {"4a08263e2926cea1", "sh2.ply o.spz --spz-version 3" + read_back}});
}

}  // namespace
}  // namespace splatkiln::test
