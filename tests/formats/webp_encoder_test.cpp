// Our encoder's files, as libwebp decodes them.
#include "formats/sog/webp_encoder.hpp"

#include <webp/decode.h>

#include "core/parallel.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

std::string decoded_pixels(const std::string& file, size_t width) {
  std::array<int, 2> sides{};
  uint8_t* const pixels = WebPDecodeRGBA(reinterpret_cast<const uint8_t*>(file.data()), file.size(),
                                         sides.data(), &sides[1]);
  if (pixels == nullptr) return "not a WebP";
  EXPECT_EQ(sides[0], width);
  std::string bytes(pixels, pixels + sizeof(Pixel) * sides[0] * sides[1]);
  WebPFree(pixels);
  return bytes;
}

// Stretches of noise, runs, walks, a few colours, and values so uneven that Huffman's code for them
// would be too long.
PixelGrid mixed_image(size_t width, size_t height, Random& random) {
  PixelGrid image{width, HostArray<Pixel>(width * height)};
  Pixel pixel{};
  for (size_t at = 0; at < image.pixels.size();) {
    const uint32_t kind = random.below(5);
    const size_t end = std::min(image.pixels.size(), at + 1 + random.below(1U << random.below(17)));
    for (; at < end; image.pixels[at++] = pixel) {
      if (kind == 0) pixel = bits_as<Pixel>(static_cast<uint32_t>(random.bits()));
      if (kind == 1) pixel[random.below(3)] += random.below(3) - 1;
      if (kind == 2) pixel = bits_as<Pixel>(random.below(5) * 0x3f10203U);
      if (kind == 3) pixel = {0, static_cast<uint8_t>(std::countr_zero(random.bits())), 0, 255};
    }
  }
  return image;
}

TEST(WebpEncoder, IsLosslessForAnyImageAndHints) {
  Random random(1);
  for (int round = 0; round < 150; ++round) {
    const size_t width = 1 + random.below(round % 10 == 0 ? 700 : 40);
    const PixelGrid image = mixed_image(width, 1 + random.below(round % 5 == 0 ? 300 : 12), random);
    const WebpHints hints{
        random.below(2) == 0 ? WebpHints::Neighbour::kLeft : WebpHints::Neighbour::kAbove,
        random.below(2) == 0, random.below(2) == 0};
    ASSERT_TRUE(
        same_bytes(decoded_pixels(encode_webp(image, hints, {}), width), bytes_of(image.pixels)))
        << round;
  }
}

TEST(WebpEncoder, TakesTheLongestSidesAndShrinksFlatImagesToAlmostNothing) {
  for (const size_t width : {size_t{1}, kMostWebpSide}) {
    PixelGrid image{width, HostArray<Pixel>(kMostWebpSide)};
    std::ranges::fill(image.pixels.span(), Pixel{9, 8, 7, 0});
    const std::string file = encode_webp(image, {}, {});
    EXPECT_TRUE(same_bytes(decoded_pixels(file, width), bytes_of(image.pixels)));
    EXPECT_LT(file.size(), width == 1 ? 9000 : 200);
  }
}

TEST(WebpEncoder, GivesTheSameBytesOnAnyThreads) {
  Random random(2);
  const PixelGrid image = mixed_image(200, 200, random);
  std::string alone;
  with_threads(1, [&] { alone = encode_webp(image, {}, {}); });
  with_threads(5, [&] { EXPECT_TRUE(same_bytes(encode_webp(image, {}, {}), alone)); });
}

TEST(WebpEncoder, LibwebpKeepsTheColourOfTransparentPixels) {
  Random random(3);
  const PixelGrid image = mixed_image(64, 64, random);
  EXPECT_TRUE(
      same_bytes(decoded_pixels(encode_with_libwebp(image, 2, {}), 64), bytes_of(image.pixels)));
}

}  // namespace
}  // namespace splatkiln::test
