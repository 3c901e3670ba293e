// SPZ, .splat, .ksplat and glTF, and what holds for every format.
#include "support/loading.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

using testing::FloatEq;
using testing::FloatNear;
using OtherReading = Reading;

TEST_F(OtherReading, DecodesEachVersionOfSpz) {
  for (const uint32_t version : {2, 3, 4}) {
    SCOPED_TRACE(version);
    SpzFile spz(version, 1, 1);
    spz.flags = 1;
    spz.arrays = {std::string("\x00\x10\x00\x00\xf8\xff\xff\xff\x7f", 9),
                  "\xff",
                  std::string("\xff\x00\xff", 3),
                  std::string("\x00\xa0\xb0", 3),
                  version == 2 ? "\x80\xff\x80" : bytes_of(std::array{1U << 30 | 1023}),
                  std::string("\x80\x00\x80\x80\x80\xc0\x80\x80\x80", 9)};
    const Scene scene = scene_of("a.spz", spz.bytes());
    EXPECT_THAT(scene.splats[0].position, ElementsAre(1, -0.5, FloatEq(2048)));
    EXPECT_THAT(scene.splats[0].log_scale, ElementsAre(-10, 0, 1));
    EXPECT_FLOAT_EQ(scene.splats[0].f_dc[1], -0.5F / 0.15F);
    EXPECT_EQ(scene.splats[0].opacity_logit, kInfinity);
    EXPECT_NEAR(scene.splats[0].rotation[0], version == 2 ? 0 : -0.70711, 1e-5);
    EXPECT_NEAR(scene.splats[0].rotation[2], version == 2 ? 1 : 0.70711, 1e-5);
    EXPECT_EQ(bytes_of(scene.sh_floats),
              bytes_of(std::array<float, 9>{0, 0, 0, -1, 0, 0, 0, 0.5, 0}));
    EXPECT_EQ(scene.info.mode, RenderMode::kMip);
    EXPECT_EQ(all_bytes(scene_of("a.spz", version == 4 ? gzipped(spz.bytes()) : spz.plain_bytes())),
              all_bytes(scene));
  }
}

TEST_F(OtherReading, RefusesAnSpzThatLies) {
  for (const uint32_t version : {3, 4}) {
    SpzFile spz(version, 9, 0);
    spz.count = 10;
    EXPECT_THAT(refusal_of("a.spz", spz.bytes()), testing::ContainsRegex("truncated|disagree"));
    spz.count = 8;
    EXPECT_THAT(refusal_of("a.spz", spz.bytes()),
                testing::ContainsRegex("more bytes follow|disagree"));
    spz.count = 2'000'000'000;
    EXPECT_THAT(refusal_of("a.spz", spz.bytes()), HasSubstr("40.00 GB unpacked"));
  }
  SpzFile extended(3, 9, 0);
  extended.flags = 0x40;
  EXPECT_EQ(scene_of("a.spz", gzipped(extended.plain_bytes() + std::string(99, 'x'))).splats.size(),
            9);
  EXPECT_THAT(refusal_of("a.spz", SpzFile(1, 9, 0).bytes()), HasSubstr("version 1"));
  EXPECT_THAT(refusal_of("a.spz", gzipped("ply\n")), HasSubstr("holds no SPZ"));
  std::string damaged = SpzFile(3, 9, 0).bytes();
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_THAT(refusal_of("a.spz", damaged), HasSubstr("damaged"));
}

TEST_F(OtherReading, DecodesDotSplat) {
  const std::string record = bytes_of(std::array<float, 6>{1, 2, 3, 1, 0, 2}) +
                             std::string("\xff\x00\xff\x33\xff\x00\xff\x00", 8);
  const Scene scene = scene_of("a.SPLAT", record);
  EXPECT_EQ(scene.splats[0].position, (Float3{1, 2, 3}));
  EXPECT_THAT(scene.splats[0].log_scale, ElementsAre(0, -kInfinity, FloatEq(0.6931472F)));
  EXPECT_THAT(scene.splats[0].rotation, ElementsAre(0.5, -0.5, 0.5, -0.5));
  EXPECT_FLOAT_EQ(scene.splats[0].f_dc[1], -1.7724539F);
  EXPECT_EQ(scene.opacities[0], 0.2F);
  EXPECT_THAT(refusal_of("a.splat", record + "\n"), HasSubstr("not a multiple of 32"));
}

TEST_F(OtherReading, KeepsKsplatChannelsAndBucketsInPlace) {
  KsplatFile file(2, {{6, 1}, {0, 3}, {1, 2}});
  // Splat 5 is in the last bucket. Its scale is 1, 0, 2; green's first coefficient is the greatest.
  file.sections[0].records.replace(
      5 * 33, 12, bytes_of(std::array<uint16_t, 6>{32767, 0, 65534, 0x3c00, 0, 0x4000}));
  file.sections[0].records[5 * 33 + 24 + 3] = '\xff';
  const Scene scene = scene_of("a.ksplat", file.bytes());
  ASSERT_EQ(scene.splats.size(), 7);
  ASSERT_EQ(scene.info.sh_degree, 2);
  EXPECT_EQ(scene.splats[5].position, (Float3{1, 7.5, -7.5}));
  EXPECT_THAT(scene.splats[5].log_scale, ElementsAre(0, -10, FloatEq(0.6931472F)));
  EXPECT_EQ(scene.sh_floats[5 * 24 + 8], 1.5);
  EXPECT_EQ(scene.sh_floats[5 * 24 + 3], 0);
}

TEST_F(OtherReading, RefusesAKsplatThatLies) {
  const std::string file = KsplatFile(1, {{6, 0}}).bytes();
  for (const auto& [offset, cause] : {std::pair{0, "version"},
                                      {7, "truncated"},
                                      {16, "its sections hold 6"},
                                      {4096, "more splats than room"},
                                      {4096 + 7, "truncated"},
                                      {4096 + 8, "too few buckets"},
                                      {4096 + 40, "degree"}}) {
    std::string changed = file;
    changed[offset] = offset == 4096 + 8 ? '\1' : '\x7f';
    EXPECT_THAT(refusal_of("a.ksplat", changed), HasSubstr(cause));
  }
}

TEST_F(OtherReading, DecodesGltf) {
  GlbFile glb(2, 1);
  glb.attribute("ROTATION") =
      glb.add_accessor(bytes_of(std::array<int8_t, 8>{0, 0, 0, 127, -128, 0, 0, 0}), 2, 4, 5120);
  glb.json["accessors"].back()["normalized"] = true;
  glb.attribute("SCALE") = glb.add_accessor(std::string("\1\1\1\0\2\0\1\0", 8), 2, 3, 5121);
  glb.json["bufferViews"].back()["byteStride"] = 4;
  glb.attribute("SH_DEGREE_1_COEF_2") =
      glb.add_accessor(bytes_of(std::array<float, 6>{0, 0, 0, 1, 2, 3}), 2, 3);
  glb.primitive()["indices"] = glb.add_accessor(std::string("\1\1\0", 3), 3, 1, 5121);
  const Scene scene = scene_of("a.glb", glb.bytes());
  ASSERT_EQ(scene.splats.size(), 3);
  EXPECT_THAT(scene.splats[0].rotation, ElementsAre(0, -1, 0, 0));
  EXPECT_THAT(scene.splats[2].rotation, ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(scene.splats[0].log_scale, ElementsAre(FloatNear(0.693F, 1e-3F), -kInfinity, 0));
  EXPECT_EQ(scene.sh_floats[3 + 2], 2);
  EXPECT_TRUE(open_scene(path("a.glb"))->description().is_in_world_frame);
}

TEST_F(OtherReading, SaysWhyAGltfIsNoScene) {
  using Change = std::function<void(GlbFile&)>;
  for (const auto& [change, cause] : std::vector<std::pair<Change, std::string>>{
           {[](GlbFile& glb) { glb.primitive().erase("extensions"); }, "a mesh"},
           {[](GlbFile& glb) { glb.json["nodes"][1]["children"] = {0}; }, "comes twice"},
           {[](GlbFile& glb) { glb.json["extensionsRequired"] = {"EXT_meshopt_compression"}; },
            "requires the extension EXT_meshopt_compression"},
           {[](GlbFile& glb) {
              glb.primitive()["extensions"].front()["colorSpace"] = "srgb_p3d65_display";
            },
            "colorSpace"},
           {[](GlbFile& glb) { glb.json["accessors"][0]["count"] = 6; },
            "more values than its buffer"},
           {[](GlbFile& glb) { glb.json["accessors"][1]["count"] = 4; }, "another count"},
           {[](GlbFile& glb) { glb.json["accessors"][1]["sparse"] = true; }, "sparse"},
           {[](GlbFile& glb) { glb.json["buffers"][0]["uri"] = "a.bin"; }, "another file"},
           {[](GlbFile& glb) { glb.attribute("SH_DEGREE_1_COEF_1") = nullptr; },
            "SH_DEGREE_1_COEF_1' is missing"},
           {[](GlbFile& glb) {
              glb.primitive()["indices"] = glb.add_accessor("\1", 1, 1, 5121);
              glb.json["accessors"].back()["normalized"] = true;
            },
            "is normalized"},
           {[](GlbFile& glb) {
              std::vector<float> scales(15, 0.1F);
              scales[4] = -1;
              glb.attribute("SCALE") = glb.add_accessor(bytes_of(scales), 5, 3);
            },
            "not a length"},
           {[](GlbFile& glb) { glb.primitive()["indices"] = glb.add_accessor("\5", 1, 1, 5121); },
            "index is 5"}}) {
    GlbFile glb(5, 1);
    change(glb);
    EXPECT_THAT(refusal_of("a.glb", glb.bytes()), HasSubstr(cause));
  }
}

TEST_F(OtherReading, SaysWhatAnotherFileIsUnderAnyName) {
  std::string pointer = "version https://git-lfs.github.com/spec/v1";
  pointer.resize(128, '0');
  for (const std::string name : {"a.ply", "a.sog", "meta.json", "lod-meta.json", "a.spz", "a.splat",
                                 "a.ksplat", "a.glb", "a.csv"}) {
    SCOPED_TRACE(name);
    EXPECT_THAT(refusal_of(name), HasSubstr("No such file"));
    EXPECT_THAT(refusal_of(name, ""), HasSubstr("empty"));
    EXPECT_THAT(refusal_of(name, pointer), HasSubstr("Git LFS pointer"));
    EXPECT_THAT(refusal_of(name, "\n<!DOCTYPE html><p>Not found</p>\n"), HasSubstr("HTML page"));
  }
  EXPECT_THAT(refusal_of("a.splat", R"({"error": "Entry was not found"})"),
              HasSubstr("this is text"));
  EXPECT_THAT(refusal_of("a.splat", PlyTable(random_splats(4, 1)).bytes()),
              HasSubstr("end its name with .ply"));
  for (const std::string kind : {"lcc", "lcc2", "mjs"})
    EXPECT_THAT(refusal_of("a." + kind), HasSubstr("doesn't read"));
  EXPECT_THAT(error_of([] { open_scene("HTTPS://example.com/a.ply"); }),
              HasSubstr("doesn't read URLs"));
}

TEST_F(OtherReading, RefusesEveryFileCutAtEveryLength) {
#ifdef SPLATKILN_SANITIZED
  // Every length would take five minutes. The plain build takes them all.
  constexpr size_t kStride = 7;
#else
  constexpr size_t kStride = 1;
#endif
  for (const Sample& sample : all_samples()) {
    save_files(sample.files, path(""));
    const std::string whole = all_bytes(scene_in(path(sample.scene)));
    for (const auto& [name, bytes] : sample.files) {
      // Level 1 is not read.
      for (size_t length = bytes.size(); !name.starts_with("c/") && length-- > 0;) {
        if (length % kStride != 0) continue;
        std::filesystem::resize_file(path(name), length);
        std::string found;
        const std::string message =
            error_of([&] { found = all_bytes(scene_in(path(sample.scene))); });
        // Padding may go, and a .splat doesn't state its count.
        const bool is_whole_so_far =
            found == whole || (sample.reader == "splat" && length % 32 == 0);
        ASSERT_TRUE(message == "no error" ? is_whole_so_far : message.starts_with(path("")))
            << name << " at " << length << ": " << message;
      }
      save(name, bytes);
    }
  }
}

}  // namespace
}  // namespace splatkiln::test
