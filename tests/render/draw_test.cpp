#include <cmath>

#include "core/parallel.hpp"
#include "render/angles.hpp"
#include "render/obvious_renderer.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

using render::Camera;
using render::Layer;
using render::Projection;

// A seeded scene and camera. Consecutive seeds go through all projections and render modes.
struct Shot {
  Shot(uint64_t seed, size_t count, int height)
      : splats(random_splats(count, seed, 1, 0.003, 0.2)),
        mode(static_cast<RenderMode>(seed / 3 % 3)) {
    Random random(seed + 1000);
    sh.resize(count * sh_per_splat(static_cast<int>(seed % 4)));
    for (float& value : sh) value = random.between(-0.3, 0.3);
    opacities.resize(seed % 2 * count);
    for (float& value : opacities) value = random.between(0, 1.8);
    for (Splat& splat : splats) {
      if (mode == RenderMode::k2dgs) splat.log_scale[2] = -kInfinity;
    }
    const auto point = [&](double reach) {
      return Double3{random.between(-reach, reach), random.between(-reach, reach),
                     random.between(-reach, reach)};
    };
    camera = {point(1.5), point(0.3), point(1)};
    camera.projection = static_cast<Projection>(seed % 3);
    camera.height = height + static_cast<int>(random.below(8));
    camera.width = camera.projection == Projection::kEquirect
                       ? 2 * camera.height
                       : 2 * height + static_cast<int>(random.below(8));
    camera.fov = random.between(30, 110);
    camera.ortho_height = random.between(0.3, 1.2);
    camera.near = random.between(camera.projection == Projection::kOrtho ? -1 : 0.1, 0.4);
    options = {random.between(0.05, 0.5), seed % 5 != 0};
  }

  [[nodiscard]] render::Drawable scene() const { return {splats, sh, opacities, mode}; }

  Splats splats;
  RenderMode mode;
  std::vector<float> sh;
  std::vector<float> opacities;
  Camera camera;
  render::DrawOptions options;
};

double covered_pixels(const Layer& layer) {
  double sum = 0;
  for (const render::Rgba& pixel : layer.pixels.span()) sum += pixel[3];
  return sum;
}

Camera from_the_front() { return {{0, 0, 2}, {0, 0, 0}, {0, 1, 0}, 160, 140}; }

TEST(Angles, AreThoseOfTheMathsLibrary) {
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const double degrees = i < 17 ? 45.0 * (i - 8) : random.between(-800, 800);
    const double radians = degrees / render::kDegreesPerRadian;
    EXPECT_NEAR(render::sine(degrees), std::sin(radians), 1e-14);
    EXPECT_NEAR(render::cosine(degrees), std::cos(radians), 1e-14);
    EXPECT_NEAR(
        std::remainder(render::angle_of(std::sin(radians), std::cos(radians)) - degrees, 360), 0,
        1e-7);
  }
}

TEST(Draw, MatchesTheObviousRenderer) {
  for (uint64_t seed = 0; seed < 36; ++seed) {
    // The larger pictures span several regions.
    const Shot shot(seed, 250, seed < 3 ? 130 : 33);
    const Layer found = draw(shot.scene(), shot.camera, shot.options);
    const Layer expected = obvious_picture(shot.scene(), shot.camera, shot.options);
    ASSERT_GT(covered_pixels(expected), 20) << seed;
    double worst = 0;
    for (size_t i = 0; i < found.pixels.size(); ++i) {
      for (size_t k = 0; k < 4; ++k)
        worst = std::max<double>(worst, std::abs(found.pixels[i][k] - expected.pixels[i][k]));
    }
    // Rounding can put an alpha on the other side of 1/255.
    EXPECT_LT(worst, 3.0 / 255) << seed;
    EXPECT_GT(render::psnr_of(mean_squared_error(found, expected, {1, 0, 1, 1})), 65) << seed;
  }
}

TEST(Draw, MatchesItWithManyWavesOfSplats) {
  Shot shot(0, 0, 20);
  shot.splats = random_splats(40000, 7, 0.4, 0.001, 0.01);
  for (Splat& splat : shot.splats) splat.opacity_logit -= 7;
  shot.camera = {{0, 0, 2}, {0, 0, 0}, {0, 1, 0}, 36, 36, Projection::kPinhole, 30};
  EXPECT_GT(
      render::psnr_of(mean_squared_error(draw(shot.scene(), shot.camera),
                                         obvious_picture(shot.scene(), shot.camera), {0, 0, 0, 1})),
      65);
}

TEST(Draw, GivesTheSameBitsOnAnyInstructionSetAndThreadCount) {
  for (uint64_t seed = 0; seed < 9; ++seed) {
    const Shot shot(seed, seed == 0 ? 40000 : 1500, 70);
    const auto bits_on = [&](const cpu::Kernels& kernels, int threads) {
      std::string bits;
      with_own_threads(threads, [&] {
        bits = bytes_of(draw(shot.scene(), shot.camera, shot.options, kernels).pixels);
      });
      return bits;
    };
    const std::string expected = bits_on(cpu::portable_kernels(), 1);
    for (const cpu::Kernels* kernels : cpu::supported_kernels())
      EXPECT_TRUE(same_bytes(bits_on(*kernels, 3), expected)) << kernels->name << ' ' << seed;
  }
}

TEST(Draw, PutsXToTheRightAndYUp) {
  const Layer layer = draw({Splats{ball({0.5, 0.5, 0}, 0.05)}}, from_the_front());
  // 70 pixels are tan(30°), so a slope of 0.25 is 30 pixels.
  EXPECT_GT(layer.pixels[39 * 160 + 110][3], 0.95);
}

TEST(Draw, MakesAnOpacityAboveOneCoverSoManyTimesAsMuch) {
  const Splats splats{ball({}, 0.3)};
  const auto covered = [&](float opacity, bool compensation) {
    return covered_pixels(render::draw({splats, {}, std::span(&opacity, 1)}, from_the_front(),
                                       {.compensation = compensation}));
  };
  EXPECT_NEAR(covered(1.4F, true) / covered(1, true), 1.4, 0.005);
  EXPECT_NEAR(covered(9, true) / covered(1, true), 1.5625, 0.005);
  EXPECT_EQ(covered(1.4F, false), covered(1, true));
}

TEST(Draw, LetsACutChooseTheSplatsAndTheirOrder) {
  Splats splats{ball({0, 0, 1}, 0.1), ball({0, 0, 0}, 0.1), ball({0, 0, -1}, 0.1)};
  for (size_t i = 0; i < 3; ++i) splats[i].f_dc[i] = 1.7F;
  const auto backwards = [](const Splat& splat) {
    return splat.position[2] < 0 ? std::nullopt : std::optional<double>(splat.position[2] - 0.5);
  };
  const Layer layer = render::draw({splats}, from_the_front(), {.depth_of = backwards});
  EXPECT_GT(layer.pixels[70 * 160 + 80][1], 0.9);
}

TEST(Draw, StaysFiniteForExtremeSplats) {
  Random random(3);
  const auto one_of = [&](std::initializer_list<float> values) {
    return values.begin()[random.below(values.size())];
  };
  for (uint64_t seed = 0; seed < 90; ++seed) {
    Shot shot(seed, 6, 9);
    shot.camera.position = {0, 0, 1};
    shot.camera.target = {};
    shot.camera.up = {0, 1, 0};
    if (seed % 2 == 0) shot.options.aa_filter_size = 0;
    for (Splat& splat : shot.splats) {
      for (float& value : splat.position) value = one_of({0, 0, 0, 1, 1e-30F, -3e38F, 1e10F});
      for (float& value : splat.log_scale) value = one_of({-kInfinity, -90, -3, 0, 30, 3e38F});
      for (float& value : splat.f_dc) value = one_of({0, 3e38F, -3e38F});
      splat.opacity_logit = one_of({-kInfinity, 0, kInfinity});
    }
    const Layer layer = draw(shot.scene(), shot.camera, shot.options);
    for (const render::Rgba& pixel : layer.pixels.span()) {
      ASSERT_TRUE(pixel[3] >= 0 && pixel[3] <= 1) << seed;
      ASSERT_TRUE(std::isfinite(pixel[0] + pixel[1] + pixel[2])) << seed;
    }
  }
}

TEST(Image, HasAlphaOnlyOverABackgroundThatIsNotOpaque) {
  Layer layer{2, 1, HostArray<render::Rgba>(2)};
  layer.pixels[0] = {0.4F, 0.2F, 0, 0.4F};
  layer.pixels[1] = {};
  EXPECT_THAT(over(layer, {0, 0, 1, 1}).bytes, ElementsAre(102, 51, 153, 0, 0, 255));
  EXPECT_THAT(over(layer, {0, 0, 1, 0}).bytes, ElementsAre(255, 128, 0, 102, 0, 0, 0, 0));
  EXPECT_NEAR(render::psnr_of(1e-4), 40, 1e-9);
  EXPECT_EQ(render::psnr_of(0), 100);
}

}  // namespace
}  // namespace splatkiln::test
