#include "operations/stored_files.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

#include "collision/mesh.hpp"
#include "collision/queries.hpp"
#include "support/dense_voxels.hpp"
#include "support/files.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

using nlohmann::json;

class StoredPair : public InFolder {
 protected:
  std::string store() {
    save("a.voxel.bin", bytes_of(files.words));
    return save("a.voxel.json", files.header.dump());
  }
  std::string verdict() {
    return error_of([&] { check_file(store()); });
  }
  Octree loaded() { return load_voxels(store(), warn_into(warnings)).octree; }

  // The root; a solid cube and an interior node; that node's solid block and two mixed ones.
  Dense dense = Dense({-1, 0, 2}, 0.25, {16, 8, 12})
                    .set({0, 0, 0}, {7, 7, 7})
                    .set({8, 0, 0}, {12, 3, 3})
                    .set({9, 5, 1}, {9, 6, 2});
  VoxelFiles files{dense.octree()};
  std::vector<std::string> warnings;
};

TEST_F(StoredPair, OpensWithAnyMinorVersionAndUnknownFields) {
  for (const char* version : {"1.1", "1.2", "1.10"}) {
    files.header["version"] = version;
    files.header["novelty"] = {1, 2};
    EXPECT_TRUE(same_voxels(Dense(loaded()), dense));
    EXPECT_THAT(check_file(store()), HasSubstr("16 x 8 x 12 of size 0.25, 6 nodes"));
  }
  EXPECT_EQ(check_file(path("a.voxel.bin")), check_file(path("a.voxel.json")));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(StoredPair, OfVersionOnePointZeroIsTurnedIntoTheWorldFrame) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Dense stored = random_dense(random, 7);
    files = VoxelFiles(stored.octree());
    files.header["version"] = "1.0";
    const Dense turned(loaded());
    ASSERT_EQ(turned.sides, stored.sides);
    stored.for_each([&](const Int3& voxel) {
      const auto [x, y, z] = stored.centre_of(voxel);
      ASSERT_EQ(turned.has(turned.voxel_at({-x, -y, z})), stored.has(voxel)) << seed;
    });
  }
}

TEST_F(StoredPair, IsRefusedWithTheRuleThatItsHeaderBreaks) {
  const json whole = files.header;
  for (const auto& [place, value, rule] : std::vector<std::tuple<std::string, json, std::string>>{
           {"/version", "2.0", "reads only versions 1.x"},
           {"/version", "one", "is not a version"},
           {"/gridBounds/min/0", 99, "min above its max"},
           {"/gridBounds/max", {1, 2}, "is not three numbers"},
           {"/gridBounds/max/1", 1e30, "spans over"},
           {"/gridBounds/max/0", 2, "lies beyond 'gridBounds'"},
           {"/voxelResolution", 0.3, "no whole number"},
           {"/voxelResolution", 0, "is not a length above 0"},
           {"/leafSize", 8, "is not 4"},
           {"/treeDepth", 0, "is not at least 1"},
           {"/treeDepth", 1, "has children, though it lies at treeDepth"},
           {"/treeDepth", 3, "is a mixed leaf at depth 2"},
           {"/nodeCount", 7, "truncated"},
           {"/nodeCount", 5, "too long"},
           {"/nodeCount", nullptr, "nodeCount"},
           {"/leafDataCount", 3, "is odd"}}) {
    files.header = whole;
    files.header[json::json_pointer(place)] = value;
    EXPECT_THAT(verdict(), AllOf(StartsWith(path("a.voxel.")), HasSubstr(rule)));
    EXPECT_EQ(error_of([&] { loaded(); }), verdict());
  }
}

TEST_F(StoredPair, IsRefusedWithTheRuleThatItsTreeBreaks) {
  const std::vector<uint32_t> whole = files.words;
  for (const auto& [node, word, rule] : {std::tuple{0, 0x03000000U, "first child at 0"},
                                         {2, 0x07000001U, "first child at 1"},
                                         {2, 0x0f000003U, "beyond nodeCount"},
                                         {2, 0x03000003U, "node 5 is no node's child"},
                                         {4, 2U, "names mask 2"},
                                         {5, 0U, "as an earlier node does"}}) {
    files.words = whole;
    files.words[node] = word;
    EXPECT_THAT(verdict(), AllOf(StartsWith(path("a.voxel.bin")), HasSubstr(rule)));
  }
  // As a copy that was cut off in a file of full length leaves it.
  files.words = whole;
  std::fill(files.words.end() - 2, files.words.end(), 0);
  EXPECT_THAT(error_of([&] { loaded(); }), HasSubstr("whose voxels are all empty"));
  std::filesystem::remove(path("a.voxel.bin"));
  EXPECT_THAT(error_of([&] { check_file(path("a.voxel.json")); }),
              HasSubstr("a.voxel.bin is missing"));
}

TEST_F(StoredPair, WithAHarmlessFlawFailsTheCheckAndIsMendedOnLoading) {
  const json whole = files.header;
  for (const auto& [place, value, rule] : std::vector<std::tuple<std::string, json, std::string>>{
           {"/numMixedLeaves", 9, "'numMixedLeaves' is 9, but the tree has 2"},
           {"/sceneBounds", nullptr, "'sceneBounds' is missing"},
           {"/gridBounds/max/0", 9, "the viewer repeats the solids"}}) {
    files = VoxelFiles(dense.octree());
    files.header[json::json_pointer(place)] = value;
    EXPECT_THAT(verdict(), HasSubstr(rule));
    warnings.clear();
    const Octree mended = loaded();
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(rule)));
    const Dense found(mended);
    found.for_each([&](const Int3& voxel) { ASSERT_EQ(found.has(voxel), dense.has(voxel)); });
    files = VoxelFiles(mended);
    EXPECT_EQ(verdict(), "no error");
  }
}

TEST_F(StoredPair, ThatCannotBeTurnedWithinTheFormatIsRefused) {
#ifdef SPLATKILN_SANITIZED
  GTEST_SKIP() << "takes minutes under a sanitizer";
#endif
  files.words = {0x01000001, kSolidNode};
  files.header.update({{"version", "1.0"},
                       {"treeDepth", 17},
                       {"nodeCount", 2},
                       {"leafDataCount", 0},
                       {"numInteriorNodes", 1},
                       {"numMixedLeaves", 0}});
  files.header["gridBounds"] = {{"min", {0, 0, 0}}, {"max", {65537, 65537, 65537}}};
  EXPECT_THAT(error_of([&] { loaded(); }), HasSubstr("cannot hold these voxels"));
}

TEST_F(StoredPair, WithAnyBitFlippedIsRefusedOrSafeToUse) {
  int used = 0;
  for (size_t bit = 0; bit < 32 * files.words.size(); ++bit) {
    files.words[bit / 32] ^= 1U << bit % 32;
    const std::string message = error_of([&] {
      const Octree octree = loaded();
      EXPECT_EQ(Collider(octree, Outside::kEmpty).is_solid(dense.centre_of({9, 5, 1})),
                Dense(octree).has({9, 5, 1}));
      collision_mesh(in_scene_grid(octree, {}), MeshShape::kSmooth);
      ++used;
    });
    EXPECT_THAT(message, testing::AnyOf("no error", StartsWith(path("a.voxel.bin"))));
    files.words[bit / 32] ^= 1U << bit % 32;
  }
  EXPECT_GE(used, 128);
}

class StoredPly : public InFolder {
 protected:
  StoredPly() {
    for (size_t splat = 0; splat < 2; ++splat) put(72 + 16 * splat + 4, 0x20080200U);
  }

  template <class Value>
  void put(size_t offset, Value value) {
    std::memcpy(&ply[ply.find("end_header\n") + 11 + offset], &value, sizeof value);
  }
  std::string verdict(const std::string& bytes) {
    return error_of([&] { check_file(save("a.compressed.ply", bytes)); });
  }

  std::string ply = small_compressed_ply(18);
};

TEST_F(StoredPly, IsRefusedWithTheRuleThatItsHeaderBreaks) {
  EXPECT_EQ(check_file(save("a.ply", ply)), "compressed PLY, 2 splats, SH degree 1");
  for (const auto& [right, wrong, rule] :
       {std::tuple<std::string, std::string, std::string>{"ply\n", "ply\r\n",
                                                          "line 1 ends with CRLF"},
        {"ply\n", "\xef\xbb\xbfply\n", "byte-order mark"},
        {"packed_position", "packed_place", "has 'property uint packed_position'"},
        {"little", "big", "has 'format binary_little_endian 1.0'"},
        {"chunk 1", "chunk 2", "has 'element chunk 1'"},
        {"float max_r", "double max_r", "has 'property float max_r'"},
        {"packed_scale", "packed_size", "has 'property uint packed_scale'"},
        {"vertex 2", "vertex 0", "no splats"},
        {"vertex 2", "vertex 3", "has 'element sh 3'"},
        {"property uchar f_rest_8\n", "", "has 'property uchar f_rest_8'"}}) {
    EXPECT_THAT(verdict(std::string(ply).replace(ply.find(right), right.size(), wrong)),
                AllOf(StartsWith(path("a.compressed.ply")), HasSubstr(rule)));
  }
  EXPECT_THAT(verdict(ply.substr(0, ply.size() - 1)), HasSubstr("truncated"));
  EXPECT_THAT(verdict(ply + '\0'), HasSubstr("too long"));
  EXPECT_THAT(verdict(PlyTable(random_splats(3, 1)).bytes()), HasSubstr("a plain PLY"));
}

TEST_F(StoredPly, IsRefusedWithTheRuleThatItsValuesBreak) {
  const std::string whole = ply;
  for (const auto& [offset, value, rule] :
       {std::tuple{4, kNan, "min_y nan to max_y 1 is not finite"},
        {68, -1.0F, "max_b -1 runs backwards"},
        {24, -21.0F, "leaves -20 to 20"},
        {92, 0.0F, "splat 1 has packed_rotation 0x00000000"}}) {
    ply = whole;
    put(offset, value);
    EXPECT_THAT(verdict(ply), HasSubstr(rule));
  }
}

}  // namespace
}  // namespace splatkiln::test
