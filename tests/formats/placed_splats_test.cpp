// Files that say where their splats go: glTF's scene graph, and SPZ's extensions.
#include "formats/placement.hpp"
#include "support/loading.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

using testing::FloatEq;
using testing::FloatNear;

// Of the splat's Gaussian after a map.
std::array<double, 9> covariance_of(const Splat& splat, const Affine& map = {}) {
  const auto [w, x, y, z] = splat.rotation;
  const auto [a, b, c] = splat.log_scale;
  const Matrix3 axes =
      map.after(Affine::of({}, {w, x, y, z}, {std::exp(a), std::exp(b), std::exp(c)})).linear;
  std::array<double, 9> covariance{};
  for (size_t i = 0; i < 27; ++i) covariance[i / 3] += axes[i / 9][i % 3] * axes[i / 3 % 3][i % 3];
  return covariance;
}

double red_towards(std::span<const float> harmonics, const Double3& direction) {
  double sum = 0;
  for (size_t k = 0; k < harmonics.size() / 3; ++k) sum += harmonics[k] * sh_basis(direction)[k];
  return sum;
}

void expect_moved(const Splat& moved, const Splat& original, const Affine& map) {
  const Double3 place = map({original.position[0], original.position[1], original.position[2]});
  for (size_t i = 0; i < 3; ++i)
    EXPECT_NEAR(moved.position[i], place[i], 1e-6 * (1 + std::abs(place[i])));
  const auto expected = covariance_of(original, map);
  EXPECT_THAT(covariance_of(moved),
              testing::Pointwise(
                  testing::DoubleNear(1e-5 * (expected[0] + expected[4] + expected[8])), expected));
}

TEST(Placing, GivesTheGaussianAndTheColoursOfAnyAffineMap) {
  Random random(1);
  const auto draw = [&](double least, double most) {
    return Double3{random.between(least, most), random.between(least, most),
                   random.between(least, most)};
  };
  for (int round = 0; round < 300; ++round) {
    const auto [x, y, z] = draw(-1, 1);
    const Affine turn =
        Affine::of({}, {random.between(-1, 1), x, y, z}, {round % 2 == 0 ? 1.0 : -1.0, 1, 1});
    const Double3 stretch = round % 3 == 0 ? Double3{2, 2, 2} : draw(0.1, 5);
    const Affine map = Affine::of(draw(-9, 9), {1, 0, 0, 0}, stretch).after(turn);
    Splat original = random.splat(3, 0.0001, 1);
    if (round % 5 == 0) original.log_scale[2] = -kInfinity;
    std::vector<float> harmonics(45);
    for (float& value : harmonics) value = random.between(-1, 1);
    const double red = red_towards(harmonics, {0.6, 0, 0.8});

    Splat moved = original;
    Placement(map).apply(moved, harmonics);
    expect_moved(moved, original, map);
    EXPECT_NEAR(red_towards(harmonics, turn({0.6, 0, 0.8})), red, 1e-5);
    EXPECT_EQ(moved.log_scale[2] == -kInfinity, round % 5 == 0);
  }
}

class PlacedReading : public Reading {};

TEST_F(PlacedReading, EachCoordinateSystemOfSpz) {
  const std::string names = "LDB RDB LUB RUB LDF RDF LUF RUF LFD RFD LFU RFU LBD RBD LBU RBU";
  for (uint32_t system = 1; system <= 16; ++system) {
    Affine map{Matrix3{}};
    for (size_t axis = 0; axis < 3; ++axis) {
      const size_t letter = std::string_view("RLDUFB").find(names[4 * (system - 1) + axis]);
      map.linear[letter / 2][axis] = letter % 2 == 0 ? 1 : -1;
    }
    SpzFile spz(2 + system % 3, 5, 2);
    const Scene plain = scene_of("a.spz", spz.bytes());
    spz.flags = 2;
    spz.extensions = spz_record(0xadbe0002, 0) + spz_record(0xadbe0003, system);
    const Scene tagged = scene_of("a.spz", spz.bytes());
    for (size_t i = 0; i < 5; ++i) expect_moved(tagged.splats[i], plain.splats[i], map);
    EXPECT_NEAR(red_towards(tagged.sh_floats.span().first(24), map({0.36, 0.48, 0.8})),
                red_towards(plain.sh_floats.span().first(24), {0.36, 0.48, 0.8}), 1e-5);
    EXPECT_THAT(open_scene(path("a.spz"))->description().warnings, IsEmpty());
  }
}

TEST_F(PlacedReading, AnUnknownExtensionOfSpzIsNamed) {
  SpzFile spz(4, 5, 0);
  spz.flags = 2;
  spz.extensions = spz_record(0x12340001, 0);
  EXPECT_THAT(messages_of(open_scene(save("a.spz", spz.bytes()))->description().warnings),
              ElementsAre(HasSubstr("0x12340001")));
  spz.extensions = spz_record(0xadbe0003, 17);
  EXPECT_THAT(refusal_of("a.spz", spz.bytes()), HasSubstr("unknown coordinate system"));
}

TEST_F(PlacedReading, SparksTreeGivesItsLeavesAtTwiceTheOpacity) {
  SpzFile spz(3, 3, 1);
  spz.arrays[1] = "\xff\x33\x80";
  const Scene plain = scene_of("a.spz", spz.bytes());
  spz.flags = 0x80;
  spz.extensions = bytes_of(std::array<uint16_t, 9>{2, 0, 0, 1});
  const Scene leaves = scene_of("a.spz", spz.bytes());
  EXPECT_THAT(leaves.opacities.span(), ElementsAre(0.4F, 1.0F));
  EXPECT_EQ(leaves.splats[1].position, plain.splats[2].position);
  EXPECT_EQ(bytes_of(leaves.sh_floats), bytes_of(plain.sh_floats.span().subspan(9)));
}

TEST_F(PlacedReading, GltfPrimitivesOfAnyKindUnderNestedNodesAndInstances) {
  GlbFile glb(700, 1);
  const Scene own = scene_of("a.glb", glb.bytes());
  const Scene packed = scene_of("a.spz", SpzFile(3, 500, 2).bytes());
  glb.json["meshes"][0]["primitives"].push_back(glb.primitive());
  glb.use_spz(SpzFile(3, 500, 2).bytes());
  glb.json["nodes"] = nlohmann::json::parse(R"([
      {"children": [1, 2], "scale": [1, -2, 3], "translation": [1, 0, 0]},
      {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 2, 3, 4, 1]},
      {"mesh": 0, "rotation": [0, 0, 1, 0]}, {"mesh": 0}])");
  glb.json["nodes"][2]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"] =
      glb.add_accessor(bytes_of(std::array<float, 6>{0, 0, 0, 5, 0, 0}), 2, 3);
  const std::array<Affine, 3> maps{{{{{{1, 0, 0}, {0, 0, -2}, {0, -3, 0}}}, {3, -6, 12}},
                                    {{{{-1, 0, 0}, {0, 2, 0}, {0, 0, 3}}}, {1, 0, 0}},
                                    {{{{-1, 0, 0}, {0, 2, 0}, {0, 0, 3}}}, {-4, 0, 0}}}};
  const Scene scene = scene_of("a.glb", glb.bytes());
  ASSERT_EQ(scene.splats.size(), 3600);
  ASSERT_EQ(scene.info.sh_degree, 2);
  for (size_t i = 0; i < 3600; i += 7) {
    const size_t row = i % 1200;
    const Scene& from = row < 500 ? packed : own;
    const size_t place = row < 500 ? row : row - 500;
    expect_moved(scene.splats[i], from.splats[place], maps[i / 1200]);
    EXPECT_EQ(scene.opacities[i], from.opacities[place]);
    // The last two maps keep z, and so the second coefficient of each channel.
    if (i < 1200) continue;
    const size_t width = sh_per_channel(from.info.sh_degree);
    EXPECT_NEAR(scene.sh_floats[24 * i + 17], from.sh_floats[3 * width * place + 2 * width + 1],
                1e-6);
  }
}

TEST_F(PlacedReading, NoGltfSplatsAreLeftOutSilently) {
  GlbFile glb(5, 0);
  glb.json["meshes"].push_back(glb.json["meshes"][0]);
  glb.json["nodes"][0]["mesh"] = 1;
  glb.json["nodes"][1]["scale"] = {1, 0, 1};
  EXPECT_THAT(refusal_of("a.glb", glb.bytes()), HasSubstr("flattens the splats of mesh 0"));
  glb.json["nodes"][1]["scale"] = {0, 0, 0};
  EXPECT_EQ(scene_of("a.glb", glb.bytes()).splats.size(), 5);
  EXPECT_THAT(messages_of(open_scene(path("a.glb"))->description().warnings),
              ElementsAre(HasSubstr("1 of its 2 meshes")));
  glb.json["nodes"][0]["extensions"]["KHR_node_visibility"]["visible"] = false;
  EXPECT_THAT(refusal_of("a.glb", glb.bytes()), HasSubstr("2 of its 2 meshes"));
}

TEST_F(PlacedReading, GltfOfEarlierDraftsAndInLinearColours) {
  GlbFile glb(1, 0);
  glb.attribute("SCALE") = glb.add_accessor(bytes_of(Float3{0, 0.5F, -0.5F}), 1, 3);
  glb.attribute("SH_DEGREE_0_COEF_0") = glb.add_accessor(bytes_of(Float3{}), 1, 3);
  glb.primitive()["extensions"].front()["colorSpace"] = "lin_rec709_display";
  const Scene scene = scene_of("a.glb", glb.bytes());
  EXPECT_THAT(scene.splats[0].log_scale, ElementsAre(0, 0.5, -0.5));
  EXPECT_NEAR(0.5 + kShC0 * scene.splats[0].f_dc[0], 0.735357, 1e-6);
  EXPECT_THAT(messages_of(open_scene(path("a.glb"))->description().warnings),
              testing::UnorderedElementsAre(HasSubstr("as logarithms"), HasSubstr("to sRGB")));

  GlbFile early(1, 0);
  early.primitive()["attributes"] = {
      {"POSITION", 0},
      {"_ROTATION", 1},
      {"_SCALE", 2},
      {"COLOR_0", early.add_accessor("\xff\x80\x80\x33", 1, 4, 5121)}};
  early.json["accessors"].back()["normalized"] = true;
  const Scene coloured = scene_of("a.glb", early.bytes());
  EXPECT_THAT(coloured.splats[0].f_dc[0], FloatNear(1.772454F, 1e-6F));
  EXPECT_THAT(coloured.opacities[0], FloatEq(0.2F));
}

}  // namespace
}  // namespace splatkiln::test
