// What the SuperSplat viewer draws of our SOG.
#include <png.h>

#include "viewer/in_viewer.hpp"

namespace splatkiln::test {
namespace {

class SogInViewer : public InViewer<InShell> {
 protected:
  std::vector<uint8_t> screenshot(nlohmann::json plan) {
    plan["start"] = {-1, 1.4, -1.3};
    seen = visit(plan);
    return pixels_of("picture.png");
  }

  std::vector<uint8_t> pixels_of(const std::string& name) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    EXPECT_TRUE(png_image_begin_read_from_file(&image, path(name).c_str()));
    image.format = PNG_FORMAT_RGB;
    std::vector<uint8_t> pixels(PNG_IMAGE_SIZE(image));
    EXPECT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
    return pixels;
  }

  static double psnr_between(const std::vector<uint8_t>& a, const std::vector<uint8_t>& b) {
    double squares = 1;
    for (size_t i = 0; i < a.size(); ++i) squares += std::pow(a[i] - b.at(i), 2);
    return 10 * std::log10(255 * 255 * static_cast<double>(a.size()) / squares);
  }

  nlohmann::json seen;
};

TEST_F(SogInViewer, LooksLikeTheCompressedPly) {
  ASSERT_TRUE(succeeds(
      "splatkiln demo -q --splats 100000 a.ply; splatkiln -q a.ply -o a.compressed.ply -o 3.sog; "
      "splatkiln -q a.ply --sog-version 2 -o 2.sog; splatkiln -q a.ply -H 0 -o plain.sog"));
  const std::vector<uint8_t> right = screenshot({{"content", "a.compressed.ply"}});
  EXPECT_GT(seen["colours"], 30);
  // A viewer that ignored the palette would draw this.
  const double without_sh = psnr_between(right, screenshot({{"content", "plain.sog"}}));
  for (const char* file : {"2.sog", "3.sog"}) {
    const double psnr = psnr_between(right, screenshot({{"content", file}}));
    fmt::print("{}: {:.1f} dB, and {:.1f} without SH\n", file, psnr, without_sh);
    EXPECT_GT(psnr, std::max(38.0, without_sh + 1)) << file;
  }
}

TEST_F(SogInViewer, StreamsTheCoarsestLevelFirstAndRefinesItWithoutHoles) {
  ASSERT_TRUE(succeeds("splatkiln demo -q --splats 1300000 -H 0 -o site/lod-meta.json -o a.sog"));
  const auto index = nlohmann::json::parse(load("site/lod-meta.json"));
  ASSERT_EQ(index["lodLevels"], 4);
  // A hole would show it.
  nlohmann::json plan{{"content", "a.sog"}, {"background", {1, 0, 1}}};
  const std::vector<uint8_t> whole = screenshot(plan);
  // The least budget of a phone.
  plan.update({{"content", "site/lod-meta.json"}, {"budget", 1}, {"withholds", "site/[0-2]_"}});
  const std::vector<uint8_t> first = screenshot(plan);
  const std::vector<uint8_t> refined = pixels_of("refined.png");
  fmt::print("splats {}: {:.1f} dB, then {:.1f}\n", seen["splats"].dump(),
             psnr_between(whole, first), psnr_between(whole, refined));
  EXPECT_EQ(seen["splats"][0], index["counts"][3]);
  EXPECT_GT(seen["splats"][1], 900'000);
  EXPECT_LE(seen["splats"][1], 1'000'000);
  EXPECT_GT(psnr_between(whole, first), 25);
  EXPECT_GT(psnr_between(whole, refined), psnr_between(whole, first) + 5);
  size_t holes = 0;
  for (size_t i = 0; i < whole.size(); i += 3)
    holes += refined[i + 2] - refined[i + 1] > whole[i + 2] - whole[i + 1] + 128 ? 1 : 0;
  EXPECT_EQ(holes, 0);
}

}  // namespace
}  // namespace splatkiln::test
