#include "support/loading.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

using testing::FloatEq;
using testing::FloatNear;

class SogReading : public Reading {
 protected:
  Scene read(const SogFiles& sog) {
    save_files(sog.files(), path(""));
    return scene_in(path("meta.json"));
  }

  std::string refusal(const SogFiles& sog) {
    save_files(sog.files(), path(""));
    return refusal_of("meta.json");
  }

  static void set_pixel(SogFiles& sog, const std::string& image,
                        const std::array<uint8_t, 4>& pixel, size_t index = 0) {
    sog.images[image + ".webp"].pixels.replace(4 * index, 4, bytes_of(pixel));
  }
};

TEST_F(SogReading, DecodesEachVersion) {
  for (const int version : {1, 2, 3}) {
    SCOPED_TRACE(version);
    SogFiles sog(version, 5, 1);
    set_pixel(sog, "means_l", {0, 255, 0, 255});
    set_pixel(sog, "means_u", {0, 255, 128, 255});
    set_pixel(sog, "quats", {128, 255, 128, 254});
    set_pixel(sog, "scales", {0, 0, 255, 255});
    set_pixel(sog, "sh0", {0, 0, 0, 255});
    set_pixel(sog, "labels", {65, 0, 0, 255});
    set_pixel(sog, "labels", {130, 0, 0, 255}, 1);
    set_pixel(sog, "palette", {255, 0, 255, 255}, 65 * 3 + 2);
    const Scene scene = read(sog);
    const Splat& splat = scene.splats[0];
    EXPECT_THAT(splat.position,
                ElementsAre(FloatEq(-1.7182818F), FloatEq(1.7182818F), FloatNear(0, 2e-5F)));
    EXPECT_NEAR(splat.rotation[2], version == 3 ? 1 : 0.7071, 1e-4);
    EXPECT_NEAR(splat.rotation[1], version == 3 ? 0 : 0.7071, 1e-4);
    EXPECT_THAT(splat.log_scale, ElementsAre(-5, -5, version == 1 ? -1 : -1.015625));
    EXPECT_EQ(splat.f_dc[0], -2);
    EXPECT_FLOAT_EQ(scene.opacities[0], version == 1 ? 0.880797F : version == 2 ? 1 : 1.5625F);
    EXPECT_EQ(scene.sh_floats[3 + 2], -1);
    EXPECT_EQ(bytes_of(scene.sh_floats.span().subspan(9, 9)), std::string(36, '\0'));
  }
}

TEST_F(SogReading, GivesTheSameFromAnyArchive) {
  const SogFiles sog(2, 40, 2);
  const std::string expected = all_bytes(read(sog));
  EXPECT_EQ(all_bytes(scene_of("a.sog", zipped(sog.files()))), expected);
  EXPECT_EQ(all_bytes(scene_of("B.SOG", zipped(sog.files("folder/"), true))), expected);
  EXPECT_EQ(all_bytes(scene_of("a.sog", zipped(sog.files("./")))), expected);
  EXPECT_THAT(refusal_of("a.sog", zipped({{"meta.json", std::string(3 << 20, '[')}}, true)),
              HasSubstr("the limit is 2 MiB"));
  EXPECT_THAT(refusal_of("a.sog", zipped({{"scene.ply", "ply"}})), HasSubstr("no meta.json"));

  std::string damaged = zipped(sog.files());
  damaged[damaged.find("-4.984375") + 4] = '0';
  EXPECT_THAT(refusal_of("a.sog", damaged), HasSubstr("damaged"));
}

TEST_F(SogReading, TakesNotesAndExtraColumns) {
  SogFiles sog(3, 5, 4);
  sog.meta.update(nlohmann::json::parse(
      R"({"model": "antialiased", "comments": ["mine"], "blind": [{"files": ["sh0.webp"],
      "fields": [{"name": "half", "type": "f16"}, {"name": "id", "type": "u8"}, {"name": "heat", "type": "unorm8", "range": [1, 3]}]}]})"));
  set_pixel(sog, "sh0", {0, 0xc0, 7, 255});
  const Scene scene = read(sog);
  EXPECT_EQ(scene.info.mode, RenderMode::kMip);
  EXPECT_EQ(scene.info.sh_degree, 3);
  EXPECT_THAT(scene.info.comments, ElementsAre("mine"));
  EXPECT_EQ(bytes_of(scene.extras).substr(0, 12),
            bytes_of(std::array{bits_as<uint32_t>(-2.0F), 7U, bits_as<uint32_t>(3.0F)}));
  for (const std::string name : {"x", "id", "a\nelement b 1", "f_rest_0"}) {
    sog.meta["blind"][0]["fields"][0]["name"] = name;
    EXPECT_EQ(read(sog).extras[0], name == "id" ? bits_as<uint32_t>(-2.0F) : 7U);
    EXPECT_THAT(messages_of(open_scene(path("meta.json"))->description().warnings),
                ElementsAre(HasSubstr("is left out")));
  }
}

TEST_F(SogReading, PassesOverOddNotes) {
  SogFiles sog(2, 5, 0);
  sog.meta.update({{"model", 1}, {"comments", {"kept", 2, std::string(1 << 20, 'x')}}});
  EXPECT_THAT(read(sog).info.comments, ElementsAre("kept"));
  EXPECT_THAT(messages_of(open_scene(path("meta.json"))->description().warnings),
              ElementsAre(HasSubstr("comments beyond"), HasSubstr("model")));
}

TEST_F(SogReading, CountsAnImageOnceHoweverOftenItIsNamed) {
  SogFiles sog(3, 8, 0);
  for (int i = 0; i < 50; ++i)
    sog.meta["blind"].push_back({{"files", {"./sh0.webp"}}, {"fields", nlohmann::json::array()}});
  const auto source = open_scene(save("a.sog", zipped(sog.files())));
  EXPECT_EQ(source->description().prepared_bytes, 5 * 8 * 4);
  EXPECT_EQ(source->description().file_bytes, load("a.sog").size());
}

TEST_F(SogReading, NamesWhatIsWrong) {
  for (const auto& [patch, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"count": 9})", "has 8 pixels, but meta.json declares 9"},
           {R"({"count": 4e9})", "too many"},
           {R"({"count": 0})", "no splats"},
           {R"({"count": "5"})", "'count' is not a number"},
           {R"({"version": 4})", "reads SOG 1 to 3"},
           {R"({"means": null})", "no splat scene"},
           {R"({"scales": {"codebook": null}})", "'scales.codebook' is missing"},
           {R"({"quats": {"files": ["absent.webp"]}})", "absent.webp: cannot open it"},
           {R"({"quats": {"files": ["meta.json"]}})", "not a WebP image"},
           {R"({"shN": {"bands": 2}})", "192 pixels wide"},
           {R"({"shN": {"count": 129}})", "'shN.count' is 129"}}) {
    SogFiles sog(2, 5, 1);
    sog.meta.merge_patch(nlohmann::json::parse(patch));
    EXPECT_THAT(refusal(sog), HasSubstr(cause));
  }
}

TEST_F(SogReading, RefusesAHugeImageBeforeDecodingIt) {
  Files files = SogFiles(2, 5, 0).files();
  // 14 bits each of width and height follow the lossless format's signature.
  files["sh0.webp"].replace(21, 4, "\xfe\xbf\xff\x1f");
  save_files(files, path(""));
  EXPECT_THAT(error_of([&] { open_scene(path("meta.json")); }), HasSubstr("1.07 GB unpacked"));
}

TEST_F(SogReading, ReachesNoFileOutsideItsFolder) {
  SogFiles sog(2, 5, 0);
  save_files(sog.files(), path(""));
  save_files(sog.files("scene/"), path(""));
  std::filesystem::create_symlink("../quats.webp", path("scene/link.webp"));
  std::filesystem::create_directory_symlink("..", path("scene/up"));
  for (const std::string& name :
       std::vector<std::string>{"../quats.webp", "a/../../quats.webp", path("quats.webp"),
                                "file:///quats.webp", "link.webp", "up/quats.webp"}) {
    sog.meta["quats"]["files"][0] = name;
    save("scene/meta.json", sog.meta.dump());
    EXPECT_THAT(refusal_of("scene/meta.json"), HasSubstr("outside the scene's folder")) << name;
    EXPECT_THAT(refusal_of("a.sog", zipped(sog.files())),
                testing::ContainsRegex("outside|missing from the archive"));
  }
  sog.meta["quats"]["files"][0] = "./a/../quats.webp";
  EXPECT_EQ(scene_of("scene/meta.json", sog.meta.dump()).splats.size(), 5);
}

TEST_F(SogReading, FollowsLinksIntoADownloadCache) {
  const Files files = SogFiles(2, 5, 0).files();
  std::filesystem::create_directory(path("snapshot"));
  for (const auto& [name, bytes] : files) {
    save_files({{"blobs/hash-of-" + name, bytes}}, path(""));
    std::filesystem::create_symlink("../blobs/hash-of-" + name, path("snapshot/" + name));
  }
  EXPECT_EQ(scene_in(path("snapshot/meta.json")).splats.size(), 5);
}

TEST_F(SogReading, JoinsTheFilesOfOneLevel) {
  save_files(streamed_sog(), path(""));
  const auto splats_in = [&](const std::string& name, int level = 0) {
    return bytes_of(scene_in(path(name), level).splats);
  };
  EXPECT_EQ(splats_in("lod-meta.json"), splats_in("b/meta.json") + splats_in("a/meta.json"));
  EXPECT_EQ(splats_in("lod-meta.json", 1), splats_in("c/meta.json"));
  EXPECT_EQ(splats_in("lod-meta.json", -1), splats_in("c/meta.json"));
  EXPECT_THAT(scene_in(path("lod-meta.json")).info.comments, ElementsAre("streamed"));
  for (const int level : {2, -3})
    EXPECT_THAT(refusal_of("lod-meta.json", level), HasSubstr("a level from 0 to 1"));
}

TEST_F(SogReading, RefusesALevelWhoseFilesDisagree) {
  for (const auto& [other, cause] : {std::pair{SogFiles(2, 31, 0), "holds 31 splats"},
                                     {SogFiles(2, 30, 1), "differ from the level's other files"}}) {
    save_files(streamed_sog(), path(""));
    save_files(other.files("a/"), path(""));
    EXPECT_THAT(refusal_of("lod-meta.json"), HasSubstr(cause));
  }
  nlohmann::json index = nlohmann::json::parse(load("lod-meta.json"));
  index["filenames"][0] = "../meta.json";
  EXPECT_THAT(refusal_of("lod-meta.json", index.dump()), HasSubstr("outside"));
  index["counts"][0] = 51;
  EXPECT_THAT(refusal_of("lod-meta.json", index.dump()), HasSubstr("disagrees with the 50 splats"));
}

TEST_F(SogReading, WalksATreeOfAnyDepth) {
  save_files(streamed_sog(), path(""));
  std::string index = R"({"lodLevels": 1, "filenames": ["c/meta.json"], "tree": )";
  for (int i = 0; i < 50'000; ++i) index += R"({"children": [)";
  index += R"({"lods": {"0": {"file": 0, "count": 7}}})";
  for (int i = 0; i < 50'000; ++i) index += "]}";
  EXPECT_EQ(scene_of("lod-meta.json", index + "}").splats.size(), 7);
}

}  // namespace
}  // namespace splatkiln::test
