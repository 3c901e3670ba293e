#include "render/views.hpp"

#include "analysis/demo_scene.hpp"
#include "core/footprint.hpp"
#include "core/vectors.hpp"
#include "render/obvious_renderer.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

// NOLINTBEGIN(misc-unused-using-decls): it doesn't see uses of operators
// NOLINTEND(misc-unused-using-decls)

// Opaque splats on a sphere.
void add_shell(Splats& splats, const Double3& centre, double radius, int count, Random& random) {
  for (int i = 0; i < count; ++i) {
    const Double3 way =
        normalized({random.between(-1, 1), random.between(-1, 1), random.between(-1, 1)});
    splats.push_back(ball(centre + radius * way, 3 * radius / std::sqrt(count)));
  }
}

Splats demo_splats(uint64_t seed) {
  DemoOptions options;
  options.splats = 100000;
  options.seed = seed;
  const auto source = make_demo_scene(options);
  Splats splats(source->description().count);
  for (size_t first = 0; first < splats.size(); first += 1024) {
    Batch batch;
    batch.first = first;
    batch.splats = std::span(splats).subspan(first, std::min<size_t>(1024, splats.size() - first));
    source->read(batch);
  }
  return splats;
}

double covered_share(const Splats& splats, const render::Camera& camera) {
  const render::Layer layer = render::draw({splats}, camera);
  double sum = 0;
  for (const render::Rgba& pixel : layer.pixels.span()) sum += pixel[3];
  return sum / static_cast<double>(layer.pixels.size());
}

TEST(Views, FitAHollowObjectOfAnySizeIntoThePicture) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const double radius = std::pow(10, random.between(-3, 3));
    const Double3 centre = radius * Double3{random.between(-50, 50), random.between(-50, 50), 0};
    Splats splats;
    add_shell(splats, centre, radius, 4000, random);
    const Splats object = splats;
    // Far floaters must not count.
    for (int i = 0; i < 5; ++i)
      splats.push_back(ball(centre + Double3{radius * (40 + i), 0, 0}, radius / 99));

    render::Camera wanted{.up = seed % 4 < 2 ? Double3{0, 1, 0} : Double3{0, 0, 1},
                          .width = seed % 3 == 0 ? 50 : 160,
                          .height = 90};
    if (seed % 2 == 1) wanted.projection = render::Projection::kOrtho;
    for (const render::Camera& camera : choose_views(splats, wanted, 3)) {
      Box<double> shown;
      for (const Splat& splat : object) {
        const auto [x, y] = obvious_pixel(camera, world_position(splat));
        const Double3 at{x / camera.width - 0.5, y / camera.height - 0.5, 0};
        shown = Enclose()(shown, {at, at});
      }
      EXPECT_THAT(std::max(shown.max[0], shown.max[1]), testing::DoubleNear(0.42, 0.07)) << seed;
      for (int axis = 0; axis < 2; ++axis)
        EXPECT_NEAR(shown.min[axis], -shown.max[axis], 0.02) << seed;
      EXPECT_LT(camera.near, length(centre - camera.position) - radius) << seed;
      EXPECT_GT(dot(camera.position - centre, camera.up), 0) << seed;
    }
  }
}

TEST(Views, StandInSeveralRoomsOfAnInterior) {
  for (uint64_t seed = 0; seed < 2; ++seed) {
    const Splats splats = demo_splats(seed);
    const render::Camera wanted{.width = 64, .height = 36};
    const std::vector<render::Camera> cameras = choose_views(splats, wanted, 8);
    Box<double> eyes;
    for (const render::Camera& camera : cameras) {
      eyes = Enclose()(eyes, {camera.position, camera.position});
      EXPECT_GT(covered_share(splats, camera), 0.95) << seed;
    }
    EXPECT_TRUE(contains(Box<double>{{-5, 0.5, -4}, {5, 5, 4}}, eyes)) << seed;
    // A wall at x = 1 parts the rooms.
    EXPECT_TRUE(eyes.min[0] < 1 && eyes.max[0] > 1) << seed;
    EXPECT_EQ(choose_views(splats, wanted, 1)[0].target, cameras[0].target);
  }
}

TEST(Views, ShowScenesWithoutAVolume) {
  Splats line;
  for (int i = 0; i < 100; ++i) line.push_back(ball({0.01 * i, 0, 0}, 0.01));
  for (const Splats& splats :
       {Splats{ball({3, 4, 5}, 0.1)}, Splats(50, ball({1e6, 0, 0}, 2)), line}) {
    for (const render::Camera& camera :
         render::choose_views(splats, {.width = 64, .height = 36}, 4))
      EXPECT_THAT(covered_share(splats, camera), AllOf(testing::Gt(0.005), testing::Lt(0.6)));
  }
}

TEST(Views, AreFiniteForExtremeScenes) {
  Random random(5);
  for (int round = 0; round < 40; ++round) {
    Splats splats =
        random_splats(1 + random.below(5), round, std::pow(10, random.between(-40, 38)));
    for (Splat& splat : splats)
      splat.log_scale.fill(round % 4 == 0 ? -kInfinity : random.between(-300, 300));
    for (const render::Camera& camera :
         render::choose_views(splats, {.width = 8, .height = 8}, 2)) {
      const double distance = length(camera.target - camera.position);
      EXPECT_TRUE(distance > 0 && std::isfinite(distance)) << round;
      EXPECT_LE(covered_share(splats, camera), 1) << round;
    }
  }
}

}  // namespace
}  // namespace splatkiln::test
