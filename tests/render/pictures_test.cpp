// Pictures and their comparison, through the command, batches and the library.
#include <png.h>
#include <webp/decode.h>

#include <nlohmann/json.hpp>

#include "end_to_end/program.hpp"
#include "library/arrays.hpp"

namespace splatkiln::test {
namespace {

v1::Picture decoded_png(const std::string& file) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_memory(&png, file.data(), file.size()) == 0) return {};
  v1::Picture picture{static_cast<int>(png.width), static_cast<int>(png.height),
                      static_cast<int>(PNG_IMAGE_PIXEL_CHANNELS(png.format)),
                      std::vector<uint8_t>(PNG_IMAGE_SIZE(png))};
  png_image_finish_read(&png, nullptr, picture.pixels.data(), 0, nullptr);
  return picture;
}

class Pictures : public InShell {
 protected:
  void SetUp() override { save("a.ply", PlyTable(random_splats(2000, 1), 9).bytes()); }

  nlohmann::json compared(const std::string& arguments) {
    const Finished run = sh("splatkiln compare -q --json --resolution 96x54 " + arguments);
    EXPECT_EQ(run.err, "");
    return nlohmann::json::parse(run.out)["pictures"];
  }
};

TEST_F(Pictures, HoldTheLibrarysPixelsInBothFormats) {
  v1::PictureOptions placed{v1::Vector{1, 2, 1}, v1::Vector{0, 0.1, 0}, {1, 1, 0}, 40, 2.2};
  placed.background = {0, 0.5, 1, 0.25};
  for (auto [flags, options] : std::vector<std::pair<std::string, v1::PictureOptions>>{
           {"", {}},
           {"--camera-pos 1,2,1 --camera-target 0,.1,0 --camera-up 1,1,0 --camera-fov 40 "
            "--camera-near 2.2 --background 0,.5,1,.25",
            placed},
           {"--projection equirect", {.projection = v1::Projection::kEquirect}},
           {"--projection ORTHO --ortho-height .3 --camera-near -1 --background 1,1,1",
            {.camera_near = -1,
            .projection = v1::Projection::kOrtho,
            .ortho_height = 0.3,
            .background = {1, 1, 1, 1}}}}) {
    SCOPED_TRACE(flags);
    ASSERT_TRUE(
        succeeds("splatkiln -w a.ply -o v.png -o v.webp -o v.ply --resolution 90x45 " + flags));
    options.resolution = {90, 45};
    const v1::Picture expected = v1::Scene::read(path("a.ply")).render(options);
    EXPECT_EQ(expected.channels, options.background[3] == 1 ? 3 : 4);
    EXPECT_TRUE(same_bytes(bytes_of(decoded_png(load("v.png")).pixels), bytes_of(expected.pixels)));
    const std::string webp = load("v.webp");
    std::vector<uint8_t> pixels(expected.pixels.size());
    (expected.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
        reinterpret_cast<const uint8_t*>(webp.data()), webp.size(), pixels.data(), pixels.size(),
        90 * expected.channels);
    EXPECT_TRUE(same_bytes(bytes_of(pixels), bytes_of(expected.pixels)));
  }
}

TEST_F(Pictures, HaveTheReferencesDefaults) {
  EXPECT_TRUE(succeeds(R"(
      splatkiln a.ply a.png --camera-target 0,0,0
      SPLATKILN_SIMD=portable splatkiln a.ply b.png --threads 1 --camera-pos 2,1,-2 --camera-up 0,1,0 \
        --camera-fov 60 --camera-near 0.2 --resolution 1280x720 --background 0,0,0
      cmp a.png b.png
      splatkiln a.ply all.png --projection equirect)"));
  EXPECT_EQ(decoded_png(load("all.png")).width, 2048);
}

TEST_F(Pictures, MayLookStraightDown) {
  EXPECT_TRUE(succeeds(R"(
      splatkiln a.ply a.png --resolution 64x36 --camera-pos 0,2,0
      splatkiln a.ply b.png --resolution 64x36 --camera-pos 0,2,0 --camera-up 0,0,-1
      cmp a.png b.png)"));
}

TEST_F(Pictures, RefuseOptionsByNameWhichOtherOutputsIgnore) {
  for (const std::string flags : {"--f-stop 2.8",
                                  "--camera-pos-end 1,1,1",
                                  "--shutter 1",
                                  "--camera-track t.json",
                                  "--frames 1-2",
                                  "--camera-pos 1,2",
                                  "--camera-pos 1e31,0,0",
                                  "--camera-up 0,0,0",
                                  "--camera-target 2,1,-2",
                                  "--camera-fov 180",
                                  "--camera-fov wide",
                                  "--camera-near 0",
                                  "--camera-fov 60 --projection equirect",
                                  "--resolution 64x36 --projection equirect",
                                  "--resolution 640",
                                  "--resolution 0x5",
                                  "--resolution 16384x1",
                                  "--resolution 5x5x5",
                                  "--background 2,0,0",
                                  "--background 1,1",
                                  "--projection fisheye",
                                  "--ortho-height 2",
                                  "--ortho-height 0 --projection ortho",
                                  "--aa-filter-size -1"}) {
    const Finished run = sh("splatkiln a.ply -o b.ply -o v.png " + flags);
    EXPECT_EQ(run.status, 1) << flags;
    EXPECT_THAT(run.err,
                AllOf(StartsWith("error: " + flags.substr(0, flags.find(' '))), HasSubstr("; ")));
    EXPECT_THAT(names(), ElementsAre("a.ply"));
    EXPECT_TRUE(succeeds("splatkiln --strict a.ply b.splat -H 0 " + flags + "; rm b.splat"));
  }
}

TEST_F(Pictures, AreNoScenes) {
  ASSERT_TRUE(succeeds("splatkiln a.ply -o a.png -o a.webp --resolution 8x8"));
  EXPECT_THAT(sh("splatkiln a.ply a.png b.ply").err, HasSubstr("a.png: this is a PNG picture"));
  EXPECT_THAT(sh("splatkiln a.webp b.ply").err, HasSubstr("a.webp: this is a WebP picture"));
  EXPECT_THAT(sh("splatkiln a.ply a.png").err, HasSubstr("already exists"));
  EXPECT_THAT(sh("splatkiln batch a.png --out out").err, HasSubstr("gives no scene"));
}

TEST_F(Pictures, ComeFromBatches) {
  save("own.jsonl", R"({"input": "a.ply", "name": "own", "flags": ["--resolution", "20x10"]})");
  ASSERT_TRUE(succeeds(R"(
      splatkiln a.ply a.png --resolution 64x36
      splatkiln batch 'a.*' own.jsonl --out out --formats png,webp --resolution 64x36
      cmp a.png out/a.png
      splatkiln batch a.ply --out other --formats ply --f-stop 2 --resolution no)"));
  EXPECT_EQ(sh("ls out").out, "a.png\na.webp\nown.png\nown.webp\n");
  EXPECT_EQ(decoded_png(load("out/own.png")).width, 20);
  EXPECT_THAT(sh("splatkiln batch a.ply --out no --formats png --f-stop 2").err,
              HasSubstr("--f-stop"));
  EXPECT_THAT(sh("splatkiln batch a.ply --out no --formats png,preview.png").err,
              HasSubstr("from which the preview is drawn"));
}

TEST_F(Pictures, GiveThePsnrOfViewsThatCanBeDrawnAgain) {
  ASSERT_TRUE(succeeds("splatkiln a.ply -V opacity,gt,0.5 b.ply"));
  const nlohmann::json found = compared("a.ply b.ply --pictures");
  ASSERT_EQ(found["views"].size(), 8);
  double squares = 0;
  for (const nlohmann::json& view : found["views"]) {
    const v1::PictureOptions options{.camera_pos = view["camera_pos"].get<v1::Vector>(),
                                     .camera_target = view["camera_target"].get<v1::Vector>(),
                                     .camera_near = view["camera_near"].get<double>(),
                                     .resolution = std::array{96, 54}};
    const v1::Picture a = v1::Scene::read(path("a.ply")).render(options);
    const v1::Picture b = v1::Scene::read(path("b.ply")).render(options);
    for (size_t i = 0; i < a.pixels.size(); ++i)
      squares += std::pow((a.pixels[i] - b.pixels[i]) / 255.0, 2);
  }
  EXPECT_NEAR(found["psnr"].get<double>(), -10 * std::log10(squares / (8 * 96 * 54 * 3)), 0.1);
  EXPECT_EQ(compared("a.ply a.ply --pictures")["psnr"], 100);
  EXPECT_LT(compared("a.ply a.ply -s 1.1 -B 0,,,,, --pictures")["psnr"], found["psnr"]);
  EXPECT_EQ(compared("a.ply b.ply --pictures --camera-pos 0,0,2")["views"].size(), 1);
  EXPECT_TRUE(compared("a.ply b.ply").is_null());
}

TEST_F(Pictures, OfAComparisonAreNeverTakenForAScene) {
  ASSERT_TRUE(succeeds("splatkiln a.ply -H 0 b.ply"));
  const nlohmann::json expected = compared("a.ply b.ply --pictures");
  for (const char* arguments : {"--pictures a.ply b.ply", "a.ply --pictures b.ply"})
    EXPECT_EQ(compared(arguments), expected);
  for (const auto& [arguments, reason] :
       {std::pair{"a.ply b.ply --pictures=b.ply", "ends in .png"},
        {"a.ply b.ply --pictures d.webp", "ends in .png"},
        {"a.ply b.ply --pictures d.jpg", "right after --pictures"},
        {"a.ply b.ply d.png", "right after --pictures"},
        {"a.ply --pictures d.png", "two scenes"},
        {"a.ply gone.ply --pictures d.png", "gone.ply"},
        {"a.voxel.json b.voxel.json --pictures", "leave --pictures out"}}) {
    const Finished run = sh(std::string("splatkiln compare -w ") + arguments);
    EXPECT_EQ(run.status, 1) << arguments;
    EXPECT_THAT(run.err, HasSubstr(reason));
  }
  EXPECT_THAT(names(), ElementsAre("a.ply", "b.ply"));
  EXPECT_EQ(compared("--pictures d.png a.ply b.ply"), expected);
  EXPECT_THAT(sh("splatkiln compare a.ply b.ply --pictures d.png").err,
              HasSubstr("already exists"));

  const v1::PictureDifferences found =
      v1::Scene::read(path("a.ply"))
          .compare_pictures(v1::Scene::read(path("b.ply")), {.resolution = std::array{96, 54}});
  EXPECT_EQ(found.psnr, expected["psnr"]);
  EXPECT_TRUE(same_bytes(std::string(found.png.view()), load("d.png")));
  EXPECT_GT(decoded_png(load("d.png")).height, 8 * 54);
}

TEST_F(Pictures, NameTheLibrarysWrongArgument) {
  const v1::Scene scene = v1::Scene::read(path("a.ply"));
  EXPECT_THAT([&] { (void)scene.render({.camera_fov = kNan}); },
              throws<v1::ArgumentError>("camera_fov: ", "degrees"));
  EXPECT_THAT([&] { scene.write(path("v.png"), {.picture = {.ortho_height = 1}}); },
              throws<v1::ArgumentError>("ortho_height: ", "set projection to ortho"));
}

}  // namespace
}  // namespace splatkiln::test
