// A C++17 program that uses every name of the release's header, in each way that a user may have.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <splatkiln/splatkiln.hpp>
#include <sstream>
#include <tuple>
#include <type_traits>

namespace {

namespace fs = std::filesystem;
using namespace splatkiln;

constexpr double kEndless = std::numeric_limits<double>::infinity();

static_assert(std::is_same_v<Scene, splatkiln::v1::Scene>);
static_assert(std::is_same_v<Vector, std::array<double, 3>>);

std::string contents(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

// The header has the version.
std::string payload(std::string_view ply) {
  return std::string(ply.substr(ply.find("end_header\n")));
}

// FNV-1a, of the payload.
uint64_t hash_of(std::string_view ply) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : payload(ply)) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

size_t count_of(const Scene& scene) { return scene.splats().count; }

// Three balls along x, at 1, 2 and 3 in the world frame.
Splats three_balls() {
  return {3,
          {-1, 0, 0, -2, 0, 0, -3, 0, 0},
          std::vector<float>(9, -2),
          {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0},
          {1, 2, 3},
          std::vector<float>(9, 0.5F),
          std::vector<float>(27, 0.25F),
          1,
          RenderMode::kMip};
}

class ReleaseLibrary : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "splatkiln-release-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
  }
  void TearDown() override { fs::remove_all(folder); }

  fs::path folder;
  const fs::path stored = STORED_FOLDER;
  const Scene room = Scene::read(stored / "room.compressed.ply");
  const Voxels voxels = Voxels::read(stored / "room.voxel.json");
  const Scene balls = Scene::copy(three_balls().view());
};

TEST_F(ReleaseLibrary, HasAVersion) {
  const char* text = splatkiln::version();
  EXPECT_NE(room.compress().view().find(std::string("splatkiln ") + text), std::string::npos);
}

TEST_F(ReleaseLibrary, KeepsItsDefaults) {
  const Control control;
  EXPECT_EQ(control.device, Device::kAuto);
  EXPECT_EQ(control.gpu_memory, 0U);
  EXPECT_EQ(control.threads, 0);
  EXPECT_FALSE(control.gpu || control.progress || control.cancel || control.warning);

  const Array array;
  EXPECT_FALSE(array.data || array.strides);
  const SplatArrays arrays;
  EXPECT_FALSE(arrays.count || arrays.sh_degree || arrays.gpu || arrays.stream || arrays.shN.data);
  EXPECT_EQ(arrays.render_mode, RenderMode::kDefault);
  const Splats splats;
  EXPECT_FALSE(splats.count || splats.sh_degree);
  EXPECT_EQ(splats.render_mode, RenderMode::kDefault);

  EXPECT_EQ(ReadOptions().level, 0);
  EXPECT_EQ(CompressOptions().order, Order::kMorton);
  EXPECT_EQ(WriteOptions().order, Order::kMorton);
  const VoxelOptions voxel;
  EXPECT_EQ(std::tie(voxel.size, voxel.opacity, voxel.model),
            std::tuple(0.05, 0.1, VoxelModel::kStandard));
  EXPECT_FALSE(voxel.box);
  const FloaterOptions floater;
  EXPECT_EQ(std::tie(floater.size, floater.opacity, floater.least_share),
            std::tuple(0.05, 0.1, 1.0 / 255));
  const ClusterOptions cluster;
  EXPECT_EQ(std::tie(cluster.seed, cluster.size, cluster.opacity, cluster.least_share),
            std::tuple(Vector{}, 1.0, 0.999, 0.1));
  EXPECT_EQ((Ray{{}, {}}.max_distance), kEndless);
  EXPECT_EQ((Capsule{{}, 1}.half_height), 0);
}

TEST_F(ReleaseLibrary, KeepsTheOrderOfFields) {
  const Vector a{1, 2, 3};
  const Vector b{4, 5, 6};
  const Box box{a, b};
  EXPECT_EQ(std::tie(box.min, box.max), std::tie(a, b));
  const Control control{Device::kCuda,
                        1,
                        2,
                        3,
                        [](std::string_view, double) {},
                        [] { return true; },
                        [](const std::string&) {}};
  EXPECT_EQ(std::tie(control.device, control.gpu, control.gpu_memory, control.threads),
            std::tuple(Device::kCuda, 1, 2U, 3));
  EXPECT_TRUE(control.progress && control.cancel() && control.warning);

  std::array<float, 7> floats{};
  float* first = floats.data();
  const SplatArrays arrays{
      9, {first, {{1, 2, 3}}}, {first + 1}, {first + 2}, {first + 3}, {first + 4}, {first + 5},
      2, RenderMode::k2dgs,    4,           first + 6};
  EXPECT_EQ(std::tie(arrays.means.data, arrays.scales.data, arrays.quats.data,
                     arrays.opacities.data, arrays.sh0.data, arrays.shN.data, arrays.stream),
            std::tuple(first, first + 1, first + 2, first + 3, first + 4, first + 5, first + 6));
  EXPECT_EQ(arrays.means.strides, (std::array<int64_t, 3>{1, 2, 3}));
  EXPECT_EQ(std::tie(arrays.count, arrays.sh_degree, arrays.render_mode, arrays.gpu),
            std::tuple(9U, 2, RenderMode::k2dgs, 4));

  EXPECT_EQ(ReadOptions{-1}.level, -1);
  EXPECT_EQ(CompressOptions{Order::kKd}.order, Order::kKd);
  EXPECT_EQ(WriteOptions{Order::kKd}.order, Order::kKd);
  const VoxelOptions voxel{1, 0.5, VoxelModel::kWatertight, box};
  EXPECT_EQ(std::tie(voxel.size, voxel.opacity, voxel.model, voxel.box->max),
            std::tuple(1, 0.5, VoxelModel::kWatertight, b));
  const FloaterOptions floater{1, 2, 3};
  EXPECT_EQ((Vector{floater.size, floater.opacity, floater.least_share}), a);
  const ClusterOptions cluster{b, 1, 2, 3};
  EXPECT_EQ(std::tie(cluster.seed, cluster.size, cluster.opacity, cluster.least_share),
            std::tuple(b, 1, 2, 3));
  const Ray ray{a, b, 7};
  EXPECT_EQ(std::tie(ray.origin, ray.direction, ray.max_distance), std::tuple(a, b, 7));
  const Hit hit{7, a, b};
  EXPECT_EQ(std::tie(hit.distance, hit.point, hit.normal), std::tuple(7, a, b));
  const Capsule capsule{a, 7, 8};
  EXPECT_EQ(std::tie(capsule.centre, capsule.radius, capsule.half_height), std::tuple(a, 7, 8));
  const Contact contact{7, a, b, a};
  EXPECT_EQ(std::tie(contact.depth, contact.point, contact.normal, contact.push),
            std::tuple(7, a, b, a));
}

// A new overload or parameter, even one with a default, would break these calls.
TEST_F(ReleaseLibrary, HasFunctionsWhoseAddressCanBeTaken) {
  const Control control;
  const Splats splats = three_balls();
  const Bytes ply = std::invoke(&Scene::to_ply, balls, control);
  EXPECT_EQ(std::invoke(&Bytes::view, ply),
            std::string_view(std::invoke(&Bytes::data, ply), std::invoke(&Bytes::size, ply)));
  EXPECT_STREQ(std::invoke(&version), version());
  std::invoke(&Scene::write, balls, folder / "a.ply", WriteOptions(), control);
  for (const Scene& scene :
       {std::invoke(&Scene::read, folder / "a.ply", ReadOptions(), control),
        std::invoke(&Scene::decode, ply.view(), "a.ply", control),
        std::invoke(&Scene::view, std::invoke(&Splats::view, splats)),
        std::invoke(&Scene::copy, splats.view(), control),
        std::invoke(&Scene::merge, std::vector{balls}, control),
        std::invoke(&Scene::translate, balls, Vector{1, 2, 3}),
        std::invoke(&Scene::rotate, balls, Vector{1, 2, 3}), std::invoke(&Scene::scale, balls, 2.0),
        std::invoke(&Scene::filter_box, balls, Box{{-9, -9, -9}, {9, 9, 9}}),
        std::invoke(&Scene::filter_sphere, balls, Vector(), 9.0),
        std::invoke(&Scene::filter_value, balls, "x", Comparison::kLess, 9.0),
        std::invoke(&Scene::filter_harmonics, balls, 0),
        std::invoke(&Scene::filter_floaters, balls, FloaterOptions(), control),
        std::invoke(&Scene::filter_cluster, balls, ClusterOptions{{}, 1, 0.1}, control)})
    EXPECT_EQ(std::invoke(&Scene::splats, scene, control).count, 3U);
  EXPECT_EQ(std::invoke(&Scene::compress, balls, CompressOptions(), control).view(),
            balls.compress().view());

  const Voxels made = std::invoke(&Scene::voxelize, balls, VoxelOptions(), control);
  std::invoke(&Voxels::write, made, folder / "a.voxel.json", control);
  for (const Voxels& same : {std::invoke(&Voxels::read, folder / "a.voxel.json", control),
                             std::invoke(&Voxels::decode, std::invoke(&Voxels::json, made).view(),
                                         std::invoke(&Voxels::bin, made).view(), control)}) {
    EXPECT_EQ(std::invoke(&Voxels::size, same), 0.05);
    EXPECT_EQ(std::invoke(&Voxels::bounds, same).max, made.bounds().max);
    EXPECT_TRUE(std::invoke(&Voxels::is_solid, same, Vector{1, 0, 0}, Outside::kEmpty));
    EXPECT_TRUE(std::invoke(&Voxels::raycast, same, Ray{{}, {1, 0, 0}}, Outside::kEmpty));
    EXPECT_TRUE(std::invoke(&Voxels::contact, same, Capsule{{}, 1}, Outside::kEmpty));
  }
}

// A new overload would make these calls ambiguous.
TEST_F(ReleaseLibrary, TakesEmptyBraces) {
  const std::string ply(balls.to_ply({}).view());
  balls.write(folder / "a.ply", {}, {});
  balls.write(folder / "b.ply", {});
  for (const Scene& scene :
       {Scene::read(folder / "a.ply", {}, {}), Scene::read(folder / "b.ply", {}),
        Scene::decode(ply, "a.ply", {}), Scene::copy(three_balls().view(), {}),
        Scene::merge({balls}, {}), balls.translate({}), balls.rotate({}),
        balls.filter_sphere({}, 9), balls.filter_floaters({}, {}), balls.filter_floaters({}),
        balls.filter_value("x", {}, 9)})
    EXPECT_EQ(scene.splats({}).opacities, three_balls().opacities);
  EXPECT_EQ(balls.filter_harmonics({}).splats().sh_degree, 0);
  EXPECT_EQ(count_of(balls.translate({-1, 0, 0}).filter_box({})), 1U);
  EXPECT_EQ(count_of(room.filter_cluster({}, {})), count_of(room.filter_cluster({})));
  EXPECT_EQ(balls.compress({}, {}).view(), balls.compress({}).view());
  EXPECT_EQ(balls.voxelize({}, {}).bin().view(), balls.voxelize({}).bin().view());

  voxels.write(folder / "a.voxel.json", {});
  EXPECT_TRUE(Voxels::read(folder / "a.voxel.json", {}).is_solid({}, {}));
  EXPECT_TRUE(Voxels::decode(voxels.json().view(), voxels.bin().view(), {}).contact({{}, 1}, {}));
  EXPECT_TRUE(voxels.raycast({{}, {0, 1, 0}}, {}));
}

TEST_F(ReleaseLibrary, TakesAndGivesArrays) {
  const Splats given = three_balls();
  const Splats found = Scene::view(given.view()).splats();
  EXPECT_EQ(
      std::tie(found.means, found.scales, found.quats, found.opacities, found.sh0, found.shN),
      std::tie(given.means, given.scales, given.quats, given.opacities, given.sh0, given.shN));
  EXPECT_EQ(std::tie(found.count, found.sh_degree, found.render_mode),
            std::tuple(3U, 1, RenderMode::kMip));

  SplatArrays backwards = given.view();
  backwards.opacities = Array{&given.opacities.back(), {{-1}}};
  EXPECT_EQ(Scene::copy(backwards).splats().opacities, (std::vector<float>{3, 2, 1}));

  const auto letter = std::make_shared<const char>('x');
  EXPECT_EQ(Bytes(letter, 1).view(), "x");
}

TEST_F(ReleaseLibrary, EditsInTheWorldFrame) {
  Scene scene = balls;
  scene = scene.scale(2).rotate({0, 0, 90}).translate({1, 2, 3});
  const Splats moved = scene.splats();
  EXPECT_NEAR(moved.means[0], -1, 1e-6);
  EXPECT_NEAR(moved.means[1], -4, 1e-6);
  EXPECT_NEAR(moved.means[2], 3, 1e-6);

  EXPECT_EQ(count_of(balls.filter_box({{1.5, -kEndless, -1}, {kEndless, 1, 1}})), 2U);
  EXPECT_EQ(count_of(balls.filter_sphere({3, 0, 0}, 0.5)), 1U);
  EXPECT_EQ(count_of(Scene::merge({balls, room})), 997U);
  for (const auto& [comparison, kept] :
       std::vector<std::pair<Comparison, std::vector<float>>>{{Comparison::kLess, {1}},
                                                              {Comparison::kAtMost, {1, 2}},
                                                              {Comparison::kGreater, {3}},
                                                              {Comparison::kAtLeast, {2, 3}},
                                                              {Comparison::kEqual, {2}},
                                                              {Comparison::kUnequal, {1, 3}}})
    EXPECT_EQ(balls.filter_value("opacity_raw", comparison, 2).splats().opacities, kept);
  EXPECT_EQ(count_of(room.filter_floaters()), 994U);
  EXPECT_EQ(count_of(room.filter_floaters({0.25, 0.99, 0.3})), 96U);
  EXPECT_EQ(count_of(room.filter_cluster()), 994U);
  EXPECT_EQ(balls.filter_cluster({{3, 0, 0}, 0.05, 0.5}).splats().opacities, std::vector<float>{3});
}

TEST_F(ReleaseLibrary, WritesTheReleasesBytes) {
  EXPECT_EQ(hash_of(room.to_ply().view()), 0xcda9c5fc0653e5c7U);
  EXPECT_EQ(hash_of(room.compress().view()), 0x3c13f449d627fdeU);
  EXPECT_EQ(hash_of(room.compress({Order::kKd}).view()), 0xdcdee3fc1603b740U);
  room.write(folder / "new/a.compressed.ply", {Order::kKd});
  EXPECT_EQ(contents(folder / "new/a.compressed.ply"), room.compress({Order::kKd}).view());
  room.write(folder / "new/a.ply");
  EXPECT_EQ(contents(folder / "new/a.ply"),
            Scene::decode(contents(stored / "room.compressed.ply"), "a.ply").to_ply().view());

  const std::string bin = contents(stored / "room.voxel.bin");
  EXPECT_EQ(room.voxelize({0.25}).bin().view(), bin);
  EXPECT_EQ(Voxels::decode(contents(stored / "room.voxel.json"), bin).bin().view(), bin);
  voxels.write(folder / "a.voxel.json");
  EXPECT_EQ(contents(folder / "a.voxel.json"), voxels.json().view());
  EXPECT_EQ(contents(folder / "a.voxel.bin"), bin);
  EXPECT_EQ(
      room.voxelize({0.1, 0.5, VoxelModel::kWatertight, Box{{-2, -2, -2}, {2, 2, 2}}}).bin().size(),
      3452U);
  EXPECT_EQ(balls.voxelize().size(), 0.05);
}

TEST_F(ReleaseLibrary, AnswersQueries) {
  EXPECT_EQ(voxels.size(), 0.25);
  EXPECT_EQ(voxels.bounds().min, (Vector{-7, -2, -6}));
  EXPECT_EQ(voxels.bounds().max, (Vector{7, 7, 6}));
  EXPECT_FALSE(voxels.is_solid({50, 0, 0}));
  EXPECT_TRUE(voxels.is_solid({50, 0, 0}, Outside::kSolid));

  const std::optional<Hit> hit = voxels.raycast({{-1, 2, 0}, {0, -1, 0}});
  ASSERT_TRUE(hit);
  EXPECT_EQ(std::tie(hit->distance, hit->point, hit->normal),
            std::tuple(1.75, Vector{-1, 0.25, 0}, Vector{0, 1, 0}));
  EXPECT_FALSE(voxels.raycast({{-1, 2, 0}, {0, -1, 0}, 1.5}));

  const std::optional<Contact> contact = voxels.contact({{-1, 1.25, 0}, 0.4, 0.7});
  ASSERT_TRUE(contact && contact->push);
  EXPECT_NEAR(contact->depth, 0.1, 1e-9);
  EXPECT_NEAR((*contact->push)[1], 0.1, 1e-5);
  EXPECT_EQ(std::tie(contact->point, contact->normal), std::tie(hit->point, hit->normal));
  EXPECT_FALSE(voxels.contact({{50, 0, 0}, 1}));
  EXPECT_TRUE(voxels.contact({{50, 0, 0}, 1}, Outside::kSolid));
}

TEST_F(ReleaseLibrary, CallsBack) {
  Splats splats = three_balls();
  splats.means[0] = std::nanf("");
  std::vector<std::string> stages;
  std::vector<std::string> warnings;
  Control control;
  control.device = Device::kCpu;
  control.gpu = std::nullopt;
  control.gpu_memory = 1 << 30;
  control.threads = 1;
  control.progress = [&](std::string_view stage, double /*share*/) { stages.emplace_back(stage); };
  control.cancel = [] { return false; };
  control.warning = [&](const std::string& message) { warnings.push_back(message); };
  const Bytes ply = Scene::view(splats.view()).compress({}, control);
  EXPECT_EQ(count_of(Scene::decode(ply.view(), "a.compressed.ply")), 2U);
  EXPECT_FALSE(stages.empty());
  EXPECT_FALSE(warnings.empty());
}

template <class Type>
void expect_error(const std::function<void()>& work) {
  EXPECT_THROW(work(), Type);
  EXPECT_THROW(work(), Error);
  EXPECT_THROW(work(), std::runtime_error);
  EXPECT_STREQ(Type("why").what(), "why");
  EXPECT_STREQ(Type(std::string("why")).what(), "why");
}

TEST_F(ReleaseLibrary, ThrowsItsErrors) {
  expect_error<ArgumentError>([&] { std::ignore = balls.voxelize({-1}); });
  expect_error<InputError>([&] { Scene::read(folder / "gone.ply"); });
  balls.write(folder / "file.ply");
  expect_error<OutputError>([&] { balls.write(folder / "file.ply/a.ply"); });
  expect_error<LimitError>([&] {
    std::ignore = balls.voxelize({1, 0.1, {}, Box{{50, 50, 50}, {60, 60, 60}}});
  });
  expect_error<DeviceError>([&] { std::ignore = balls.compress({}, {Device::kCuda, 999}); });
  Control control;
  control.cancel = [] { return true; };
  expect_error<Cancelled>([&] { balls.write(folder / "a.ply", {}, control); });
  EXPECT_FALSE(fs::exists(folder / "a.ply"));
  control.cancel = []() -> bool { throw Error("mine"); };
  expect_error<Error>([&] { std::ignore = balls.to_ply(control); });
}

}  // namespace
