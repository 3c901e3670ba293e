#include "analysis/upright.hpp"

#include <gtest/gtest.h>

#include <functional>

#include "analysis/dense_part.hpp"
#include "analysis/turned_scene.hpp"
#include "support/scenes.hpp"

namespace splatkiln::test {
namespace {

// Builds an upright scene out of noisy, flat splats.
class Scenery {
 public:
  explicit Scenery(uint64_t seed) : random(seed) {}

  void disc(const Double3& centre, const Double3& normal, double sigma, double brightness) {
    const Double3 facing = normalized(normal + 0.15 * any_direction());
    Splat splat = ball({0, 0, 0}, sigma * random.between(0.7, 1.4));
    splat.rotation = {1, 0, 0, 0};
    splat.log_scale[1] -= 2;
    splat.f_dc.fill(static_cast<float>((brightness + random.between(-0.1, 0.1) - 0.5) / kShC0));
    splat = WorldTurn{facing + Double3{0, 1, 0}, 180}(splat);
    splat.position = ball(centre + (sigma / 3) * any_direction(), 1).position;
    splats.push_back(splat);
  }

  void panel(const Double3& corner, const Double3& side, const Double3& other_side, double sigma,
             double brightness = 0.5) {
    const Double3 normal = cross(side, other_side);
    const auto count = static_cast<int>(std::sqrt(dot(normal, normal)) / (4 * sigma * sigma));
    for (int i = 0; i < count; ++i) {
      const Double3 on_side = corner + random.between(0, 1) * side;
      disc(on_side + random.between(0, 1) * other_side, normalized(normal), sigma, brightness);
    }
  }

  void walls(const Double3& corner, const Double3& size, double sigma) {
    const Double3 rise{0, size[1], 0};
    for (const double far : {0, 1}) {
      panel(corner + far * Double3{0, 0, size[2]}, {size[0], 0, 0}, rise, sigma);
      panel(corner + far * Double3{size[0], 0, 0}, {0, 0, size[2]}, rise, sigma);
    }
  }

  void block(const Double3& corner, const Double3& size, double sigma) {
    walls(corner, size, sigma);
    panel({corner[0], corner[1] + size[1], corner[2]}, {size[0], 0, 0}, {0, 0, size[2]}, sigma);
  }

  // The ceiling is captured better than the floor, as happens where the floor is glossy.
  void room(double floor, const Double3& size, int pieces_of_furniture) {
    panel({0, floor, 0}, {size[0], 0, 0}, {0, 0, size[2]}, 0.07, 0.4);
    panel({0, floor + size[1], 0}, {size[0], 0, 0}, {0, 0, size[2]}, 0.05, 0.8);
    walls({0, floor, 0}, size, 0.06);
    for (int i = 0; i < pieces_of_furniture; ++i) {
      block({random.between(0, size[0] - 1), floor, random.between(0, size[2] - 1)},
            {1, random.between(0.4, 1), 1}, 0.05);
    }
  }

  // Sharp on top, with a few large blurs beneath.
  void ground(double width, double length, const std::function<double(double, double)>& height) {
    for (int i = 0; i < 12000; ++i) {
      const double x = random.between(0, width);
      const double z = random.between(0, length);
      const double y = height(x, z);
      disc({x, y, z}, normalized({y - height(x + 1, z), 1, y - height(x, z + 1)}), 0.2, 0.4);
      if (i % 8 == 0) disc({x, y - random.between(0.3, 2), z}, any_direction(), 0.8, 0.3);
    }
  }

  void tree(const Double3& foot) {
    const double height = random.between(4, 9);
    walls(foot, {0.4, height, 0.4}, 0.15);
    for (int i = 0; i < 400; ++i) {
      disc(Double3{foot[0], foot[1] + height, foot[2]} + 2.5 * any_direction(), any_direction(),
           0.15, 0.3);
    }
  }

  Double3 any_direction() {
    for (;;) {
      const Double3 point{random.between(-1, 1), random.between(-1, 1), random.between(-1, 1)};
      if (dot(point, point) < 1) return normalized(point);
    }
  }

  Random random;
  Splats splats;
};

Upright upright_of(const Splats& splats) {
  return find_upright(splats, find_dense_part(splats).box);
}

// Each seed takes a share of the turns, which keeps the tests quick.
void for_turned_scenes(const std::function<void(Scenery&)>& build,
                       const std::function<void(const Upright&, double error)>& check) {
  constexpr size_t kSeeds = 5;
  for (size_t seed = 0; seed < kSeeds; ++seed) {
    Scenery scene(seed);
    build(scene);
    for (size_t i = seed; i < kTurns.size(); i += kSeeds) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", turn " << i);
      const Upright found = upright_of(kTurns[i](scene.splats));
      check(found, degrees_between(found.up, kTurns[i](Double3{0, 1, 0})));
    }
  }
}

void expect_surely_right(const Upright& found, double error) {
  EXPECT_LT(error, 6);
  EXPECT_EQ(found.doubt, "");
  EXPECT_TRUE(found.has_clear_axis);
}

void expect_right_or_unsure(const Upright& found, double error) {
  EXPECT_TRUE(error < 6 || !found.doubt.empty()) << error;
}

TEST(FindingUp, TellsTheFloorFromTheCeilingOfEachStorey) {
  for (const int storeys : {1, 2}) {
    for_turned_scenes(
        [&](Scenery& scene) {
          const Double3 size{scene.random.between(8, 12), 2.7, scene.random.between(9, 14)};
          for (int storey = 0; storey < storeys; ++storey) scene.room(3.0 * storey, size, 12);
        },
        [](const Upright& found, double error) {
          expect_surely_right(found, error);
          EXPECT_NEAR(found.floor.value_or(99), 0, 0.15);
          EXPECT_NEAR(found.ceiling.value_or(99), 2.7, 0.35);
        });
  }
}

TEST(FindingUp, StandsARollingParkUpright) {
  for_turned_scenes(
      [](Scenery& scene) {
        const auto height = [](double x, double z) { return std::sin(x / 6) * std::cos(z / 8); };
        scene.ground(60, 80, height);
        for (int i = 0; i < 25; ++i) {
          const double x = scene.random.between(0, 60);
          const double z = scene.random.between(0, 80);
          scene.tree({x, height(x, z), z});
        }
      },
      [](const Upright& found, double error) {
        expect_surely_right(found, error);
        EXPECT_FALSE(found.ceiling);
      });
}

TEST(FindingUp, IsNeverSureThatACanopyIsTheFloor) {
  for_turned_scenes(
      [](Scenery& scene) {
        scene.ground(40, 40, [](double, double) { return 0; });
        for (int i = 0; i < 100; ++i)
          scene.tree({scene.random.between(0, 40), 0, scene.random.between(0, 40)});
      },
      expect_right_or_unsure);
}

TEST(FindingUp, StandsATownUpright) {
  for_turned_scenes(
      [](Scenery& scene) {
        scene.ground(70, 70, [](double, double) { return 0; });
        for (int i = 0; i < 10; ++i) {
          scene.block({scene.random.between(0, 60), 0, scene.random.between(0, 60)},
                      {10, scene.random.between(5, 20), 10}, 0.3);
        }
      },
      expect_surely_right);
}

TEST(FindingUp, GoesByTheWallsOnAHillside) {
  for_turned_scenes(
      [](Scenery& scene) {
        scene.ground(70, 70, [](double x, double) { return 0.2 * x; });
        for (int i = 0; i < 12; ++i) {
          const double x = scene.random.between(0, 60);
          scene.block({x, 0.2 * x, scene.random.between(0, 60)}, {8, 8, 8}, 0.3);
        }
      },
      [](const Upright&, double error) { EXPECT_LT(error, 6); });
}

TEST(FindingUp, IsNeverSureThatAWallIsTheFloor) {
  const auto corridor = [](Scenery& scene) { scene.room(0, {1.6, 2.8, 20}, 3); };
  const auto facade = [](Scenery& scene) {
    scene.ground(5, 40, [](double, double) { return 0; });
    scene.panel({0, 0, 0}, {0, 15, 0}, {0, 0, 40}, 0.12);
    for (int i = 0; i < 20; ++i)
      scene.block({0, scene.random.between(3, 13), scene.random.between(0, 38)}, {1.5, 1, 2}, 0.12);
  };
  const auto narrow_street = [](Scenery& scene) {
    scene.ground(8, 60, [](double, double) { return 0; });
    for (const double x : {0, 8})
      scene.panel({x, 0, 0}, {0, scene.random.between(10, 25), 0}, {0, 0, 60}, 0.2);
  };
  for_turned_scenes(corridor, expect_right_or_unsure);
  for_turned_scenes(facade, expect_right_or_unsure);
  for_turned_scenes(narrow_street, expect_right_or_unsure);
}

TEST(FindingUp, LeavesAnUprightCorridorAsItStands) {
  Scenery scene(1);
  scene.room(0, {1.6, 2.8, 20}, 0);
  EXPECT_EQ(upright_of(scene.splats).up, (Double3{0, 1, 0}));
}

TEST(FindingUp, DoesNotDependOnTheUnit) {
  Scenery scene(3);
  scene.room(0, {8, 2.7, 9}, 10);
  for (const float scale : {1e-3F, 1e3F}) {
    Splats scaled = kTurns[1](scene.splats);
    for (Splat& splat : scaled) {
      for (float& coordinate : splat.position) coordinate *= scale;
      for (float& log_scale : splat.log_scale) log_scale += std::log(scale);
    }
    const Upright found = upright_of(scaled);
    expect_surely_right(found, degrees_between(found.up, {0, 0, 1}));
    EXPECT_NEAR(found.ceiling.value_or(0) / scale, 2.7, 0.1);
  }
}

TEST(FindingUp, HasNoAnswerWithoutSurfaces) {
  Splats points = random_splats(500, 4);
  for (Splat& splat : points) splat.log_scale = {-kInfinity, -kInfinity, -kInfinity};
  for (const Splats& splats : {random_splats(1, 1), random_splats(5, 2), random_splats(20000, 3),
                               Splats(100, random_splats(1, 5)[0]), points}) {
    const Upright found = upright_of(splats);
    EXPECT_NE(found.doubt, "");
    EXPECT_FALSE(found.has_clear_axis);
    EXPECT_FALSE(found.is_tipped());
  }
}

}  // namespace
}  // namespace splatkiln::test
