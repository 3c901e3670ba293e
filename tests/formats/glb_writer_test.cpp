#include <nlohmann/json.hpp>

#include "formats/byte_values.hpp"
#include "formats/writing.hpp"
#include "io/memory_outputs.hpp"

namespace splatkiln::test {
namespace {

// The two chunks of a GLB.
struct GlbChunks {
  explicit GlbChunks(const std::string& file) {
    const size_t json_bytes = load_value<uint32_t>(file.data(), 3);
    EXPECT_EQ(load_value<uint32_t>(file.data(), 2), file.size());
    EXPECT_EQ(json_bytes % 4, 0);
    description = nlohmann::json::parse(file.substr(20, json_bytes));
    binary = file.substr(28 + json_bytes);
  }

  template <class T = float>
  [[nodiscard]] std::vector<T> values(std::string name) const {
    if (name != "POSITION" && name != "COLOR_0") name.insert(0, "KHR_gaussian_splatting:");
    const size_t accessor = description["meshes"][0]["primitives"][0]["attributes"].at(name);
    const nlohmann::json& view =
        description["bufferViews"][description["accessors"][accessor]["bufferView"].get<size_t>()];
    std::vector<T> found(view["byteLength"].get<size_t>() / sizeof(T));
    memcpy(found.data(), &binary.at(view["byteOffset"]), found.size() * sizeof(T));
    return found;
  }

  nlohmann::json description;
  std::string binary;
};

using GlbWriting = Writing;

TEST_F(GlbWriting, TurnsASplatIntoTheWorldFrame) {
  PlyTable table({{{1, 2, 3}, {4, 5, 6, 7}, {0, -kInfinity, 100}, 0, {0, 9, -9}}}, 9);
  for (int i = 0; i < 9; ++i)
    table.column(fmt::format("f_rest_{}", i)).values = {static_cast<float>(i + 1)};
  const GlbChunks glb(write(table, "a.glb"));
  EXPECT_THAT(glb.values("POSITION"), ElementsAre(-1, -2, 3));
  EXPECT_THAT(glb.values<uint8_t>("COLOR_0"), ElementsAre(128, 255, 0, 128));
  EXPECT_THAT(glb.values("ROTATION"), ElementsAre(-6, 5, 4, -7));
  EXPECT_THAT(glb.values("SCALE"), ElementsAre(1, 0, std::numeric_limits<float>::max()));
  EXPECT_THAT(glb.values("OPACITY"), ElementsAre(0.5));
  EXPECT_THAT(glb.values("SH_DEGREE_0_COEF_0"), ElementsAre(0, 9, -9));
  EXPECT_THAT(glb.values("SH_DEGREE_1_COEF_0"), ElementsAre(-1, -4, -7));
  EXPECT_THAT(glb.values("SH_DEGREE_1_COEF_1"), ElementsAre(2, 5, 8));
  EXPECT_THAT(glb.values("SH_DEGREE_1_COEF_2"), ElementsAre(-3, -6, -9));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(GlbWriting, ReadsBackAsTheSameScene) {
  for (int degree = 0; degree <= 3; ++degree) {
    SCOPED_TRACE(degree);
    // The first has more splats than one thread writes at once.
    const size_t count = degree == 0 ? 40000 : 1 + Random(degree).below(900);
    const GlbChunks glb(
        write(PlyTable(random_splats(count, degree), sh_per_splat(degree)), "a.glb"));
    write("a.glb", {"back.ply"});
    const Scene given = scene_in(path("in.ply"));
    const Scene found = scene_in(path("back.ply"));
    ASSERT_EQ(found.splats.size(), count);
    EXPECT_TRUE(same_bytes(bytes_of(found.sh_floats), bytes_of(given.sh_floats)));
    Box<float> bounds;
    for (size_t i = 0; i < count; ++i) {
      const Splat& a = given.splats[i];
      const Splat& b = found.splats[i];
      ASSERT_EQ(std::tie(a.position, a.rotation, a.f_dc), std::tie(b.position, b.rotation, b.f_dc));
      for (size_t axis = 0; axis < 3; ++axis)
        ASSERT_NEAR(a.log_scale[axis], b.log_scale[axis], 1e-6);
      ASSERT_NEAR(opacity_of_logit(a.opacity_logit), opacity_of_logit(b.opacity_logit), 1e-6);
      const Float3 world{-a.position[0], -a.position[1], a.position[2]};
      bounds = Enclose()(bounds, {world, world});
    }
    EXPECT_EQ(glb.description["accessors"][0]["min"].get<Float3>(), bounds.min);
    EXPECT_EQ(glb.description["accessors"][0]["max"].get<Float3>(), bounds.max);
  }
}

TEST_F(GlbWriting, LeavesValuesInTheWorldFrameUntouched) {
  actions = {Transform::of_ply_frame()};
  const GlbChunks first(write(PlyTable({ball({-1, 0, 0}, 1)}), "a.glb"));
  EXPECT_THAT(first.values("POSITION"), ElementsAre(1, 0, 0));
  EXPECT_THAT(first.values("ROTATION"), ElementsAre(0, 0, 0, 1));
  actions.clear();
  const GlbChunks second(write("a.glb", {"b.glb"}));
  for (const char* name : {"POSITION", "ROTATION"})
    EXPECT_EQ(bytes_of(second.values(name)), bytes_of(first.values(name)));
}

TEST_F(GlbWriting, DoesNotDependOnThreadsOrOtherOutputs) {
  Splats splats = random_splats(3000, 1);
  splats[5].position[0] = kNan;
  save("in.ply", PlyTable(splats, 9).bytes());
  actions = {Transform::of_degrees({10, 20, 30}), SphereFilter{{}, 0.5}, MortonOrder()};
  const std::vector<std::string> all{"a.compressed.ply", "a.csv", "a.glb", "a.spz"};
  write("in.ply", all);
  threads = 1;
  for (const std::string& name : all) {
    EXPECT_TRUE(same_bytes(write("in.ply", {"alone-" + name}), load(name))) << name;
    EXPECT_THAT(warning_codes(), testing::Contains("broken_splats").Times(1));
  }
}

TEST_F(GlbWriting, WarnsOfWhatItLoses) {
  PlyTable table(random_splats(2, 1));
  table.more_header = "comment SplatRenderMode: mip\n";
  table.column("opacity") = {"opacity_linear", {0.5F, 1.5F}};
  EXPECT_THAT(GlbChunks(write(table, "a.glb")).values("OPACITY"),
              ElementsAre(0.5, testing::FloatEq(1)));
  EXPECT_THAT(warning_codes(), ElementsAre("render_mode_lost", "values_clipped"));
}

TEST_F(GlbWriting, AdvisesTheSameMoveToTheOriginAsOtherFormats) {
  save("in.ply", PlyTable({ball({1e6, -2e6, 3e6}, 0.01)}).bytes());
  for (const auto& outputs : {std::vector<std::string>{"a.glb"}, {"a.glb", "a.ply", "a.csv"}}) {
    write("in.ply", outputs);
    EXPECT_THAT(messages_of(warnings), ElementsAre(HasSubstr("-t -1000000,2000000,-3000000")));
  }
}

TEST_F(GlbWriting, LeavesTheMeshsNameToTheMesh) {
  EXPECT_THAT(error_of([&] { write(PlyTable(random_splats(2, 1)), "a.Collision.glb"); }),
              HasSubstr("a mesh is written beside its voxels"));
}

TEST_F(GlbWriting, RefusesMoreThanFourGibibytes) {
  // The memory is never touched.
  Scene scene;
  scene.splats = HostArray<Splat>(18'000'000);
  scene.info.sh_degree = 3;
  MemoryOutputs outputs;
  Sink& file = outputs.add("a.glb", OutputGroup::Role::kWhole);
  EXPECT_THAT(
      error_of([&] {
        format_of("a.glb")->write(
            {scene, true, options, false, file, outputs, *this, {}, {}, cpu::portable_kernels()});
      }),
      AllOf(StartsWith("a.glb: "), HasSubstr("4.32 GB"), HasSubstr("-H")));
}

}  // namespace
}  // namespace splatkiln::test
