#include "formats/ply_source.hpp"

#include <algorithm>

#include "support/files.hpp"

namespace splatkiln::test {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const size_t header_end = text.find("end_header\n") + 11;
  std::string header = text.substr(0, header_end);
  for (size_t at = 0; (at = header.find(from, at)) != std::string::npos; at += to.size())
    header.replace(at, from.size(), to);
  return header + text.substr(header_end);
}

class PlyReading : public InFolder {
 protected:
  // The splats, then their harmonics.
  std::string values_in(const std::string& file) {
    const auto source = open_ply(save("scene.ply", file));
    Splats found(source->description().count);
    Batch batch;
    batch.splats = found;
    batch.wants_extras = true;
    source->read(batch);
    std::string values = bytes_of(found);
    for (size_t row = 0; row < batch.sh.count; ++row) values += bytes_of(batch.sh.row(row));
    return values;
  }

  std::string refusal_of(const std::string& file) {
    std::string message = error_of([&] { values_in(file); });
    EXPECT_THAT(message, AllOf(StartsWith(path("scene.ply") + ": "), HasSubstr("; ")));
    return message;
  }

  // One chunk from 0 to 1 in every channel, and two splats.
  static std::string compressed_file(size_t chunk_floats) {
    std::string file = "ply\nformat binary_little_endian 1.0\nelement chunk 1\n";
    std::vector<float> ranges;
    for (size_t i = 0; i < chunk_floats; ++i) {
      const std::string name = std::array{"x",       "y", "z", "scale_x", "scale_y",
                                          "scale_z", "r", "g", "b"}[i / 6 * 3 + i % 3];
      file += (i % 6 < 3 ? "property float min_" : "property float max_") + name + "\n";
      ranges.push_back(i % 6 < 3 ? 0 : i < 12 ? 1 : 0.5F);
    }
    file += "element vertex 2\n";
    for (const std::string name : {"position", "rotation", "scale", "color"})
      file += "property uint packed_" + name + "\n";
    file += "element sh 2\n";
    for (int i = 0; i < 9; ++i) file += "property uchar f_rest_" + std::to_string(i) + "\n";
    const std::array<uint32_t, 8> words{0xffe00000, 0x9ff7fdff, 0x000007ff, 0xff0000ff, 0, 0, 0, 0};
    return file + "end_header\n" + bytes_of(ranges) + bytes_of(words) +
           std::string("\x00\xff\x80", 3) + std::string(15, '\x7f');
  }

  const Splats splats = random_splats(5, 1);
  PlyTable table{splats, 9};
};

TEST_F(PlyReading, ReadsEveryDegree) {
  for (int degree = 0; degree <= 3; ++degree) {
    const PlyTable scene(splats, sh_per_splat(degree));
    const std::string values = values_in(scene.bytes());
    std::vector<float> harmonics;
    for (size_t row = 0; row < splats.size(); ++row) {
      for (size_t i = kSplatFloats; i < scene.columns.size(); ++i)
        harmonics.push_back(scene.columns[i].values[row]);
    }
    EXPECT_TRUE(same_bytes(values, bytes_of(splats) + bytes_of(harmonics)));
    EXPECT_EQ(open_ply(path("scene.ply"))->description().info.sh_degree, degree);
  }
}

TEST_F(PlyReading, IgnoresColumnOrderTypesAndExtras) {
  const std::string clean = values_in(table.bytes());
  table.columns.push_back({"nx", std::vector(5, kNan)});
  table.columns.push_back({"red", std::vector(5, 200.0F), "uchar"});
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    ASSERT_TRUE(same_bytes(values_in(table.bytes()), clean)) << round;
    std::shuffle(table.columns.begin(), table.columns.end(), random);
    table.big_endian = round % 3 == 2;
    if (round > 5 && table.columns[0].name != "red")
      table.columns[0].type = round % 2 == 0 ? "double" : "float32";
  }
}

TEST_F(PlyReading, TakesHeadersAsProgramsSaveThem) {
  const std::string file = table.bytes();
  const std::string clean = values_in(file);
  for (const std::string& variant :
       {replaced(file, "\n", "\r\n"), "\xef\xbb\xbf" + file, replaced(file, " ", " \t "),
        replaced(file, "element", "\n obj_info x\nelement"),
        replaced(file, "vertex 5", "vertex 0005"), file + "\n",
        replaced(file, "element", "comment " + std::string(100'000, 'x') + " end_header\nelement"),
        replaced(file, "end_header",
                 "element face 0\nproperty list uchar int vertex_indices\nend_header")}) {
    EXPECT_TRUE(same_bytes(values_in(variant), clean)) << variant.substr(0, 80);
  }
}

TEST_F(PlyReading, TakesSplatsWithoutThicknessAsFlat) {
  table.erase("scale_2");
  Splats flat = splats;
  for (Splat& splat : flat) splat.log_scale[2] = -kInfinity;
  EXPECT_THAT(values_in(table.bytes()), StartsWith(bytes_of(flat)));
  EXPECT_EQ(open_ply(path("scene.ply"))->description().info.mode, RenderMode::k2dgs);
}

TEST_F(PlyReading, CutsDegreeFourInEachChannel) {
  PlyTable wide(splats, 72);
  const std::string values = values_in(wide.bytes());
  EXPECT_EQ(values.substr(5 * sizeof(Splat) + 15 * sizeof(float), 4),
            bytes_of(wide.column("f_rest_24").values).substr(0, 4));
  EXPECT_THAT(open_ply(path("scene.ply"))->description().warnings,
              ElementsAre(HasSubstr("degree 4")));
}

TEST_F(PlyReading, DecodesBothKindsOfCompressedFile) {
  for (const size_t chunk_floats : {12, 18}) {
    const std::string values = values_in(compressed_file(chunk_floats));
    Splat first{};
    memcpy(&first, values.data(), sizeof(first));
    EXPECT_EQ(first.position, (Float3{1, 0, 0}));
    EXPECT_EQ(first.log_scale, (Float3{0, 0, 1}));
    EXPECT_NEAR(first.rotation[2], 1, 1e-5);
    EXPECT_EQ(first.opacity_logit, kInfinity);
    EXPECT_NEAR(first.f_dc[0] * kShC0 + 0.5, chunk_floats == 12 ? 1 : 0.5, 1e-6);
    EXPECT_EQ(values.substr(2 * sizeof(Splat), 12), bytes_of(std::array{-4.0F, 4.0F, 1.0F / 64}));
  }
}

TEST_F(PlyReading, RefusesAFileCutAtAnyLength) {
  for (const std::string& file : {table.bytes(), compressed_file(18)}) {
    for (size_t length = 3; length < file.size(); ++length) {
      ASSERT_THAT(refusal_of(file.substr(0, length)), HasSubstr("truncated")) << length;
    }
  }
}

TEST_F(PlyReading, RefusesACountThatLies) {
  for (const auto& [count, cause] : std::vector<std::pair<std::string, std::string>>{
           {"6", "truncated"},
           {"4294967301", "truncated"},
           {"4611686018427387909", "truncated"},
           {"4", "more bytes follow"},
           {"0", "no splats"},
           {"-5", "not a valid count"},
           {"5.0", "not a valid count"},
           {"99999999999999999999", "not a valid count"}}) {
    EXPECT_THAT(refusal_of(replaced(table.bytes(), "vertex 5", "vertex " + count)),
                HasSubstr(cause));
  }
  EXPECT_THAT(refusal_of(replaced(compressed_file(18), "chunk 1", "chunk 1\nelement other 1")),
              HasSubstr("'min_x' column is missing"));
}

TEST_F(PlyReading, SaysWhatAnotherFileIs) {
  const std::string file = table.bytes();
  EXPECT_THAT(refusal_of(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_of("\x1f\x8b\x08"), HasSubstr("gzip"));
  EXPECT_THAT(refusal_of("<!DOCTYPE html>"), HasSubstr("HTML"));
  EXPECT_THAT(refusal_of("version https://git-lfs.github.com/spec/v1"), HasSubstr("LFS"));
  EXPECT_THAT(refusal_of(replaced(replaced(file, "scale_", "a"), "rot_", "b")),
              HasSubstr("point cloud"));
  EXPECT_THAT(refusal_of(replaced(file, "rot_3", "other")), HasSubstr("'rot_3' column is missing"));
  EXPECT_THAT(refusal_of(replaced(file, "f_rest_4", "f_rest_9")),
              HasSubstr("'f_rest_4' column is missing"));
  EXPECT_THAT(refusal_of(replaced(file, "f_rest_8", "other")), HasSubstr("8 f_rest columns"));
  EXPECT_THAT(refusal_of(replaced(file, "float y", "float x")), HasSubstr("'x' is declared twice"));
  EXPECT_THAT(error_of([&] { open_ply(path("")); }), HasSubstr("folder"));
  EXPECT_THAT(error_of([&] { open_ply(path("absent.ply")); }), HasSubstr("No such file"));
}

TEST_F(PlyReading, ReadsOrRefusesAnyDamage) {
  Random random(2);
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string file = round % 2 == 0 ? table.bytes() : compressed_file(18);
    const size_t place = random.below(file.size());
    file.replace(place, random.below(3),
                 std::string(random.below(3), "0 9\n-f\xff"[random.below(7)]));
    // Anything but an Error, or what a sanitizer finds, ends the test.
    refused += error_of([&] { values_in(file); }) == "no error" ? 0 : 1;
  }
  EXPECT_GT(refused, 500);
  EXPECT_LT(refused, 1400);
}

TEST_F(PlyReading, NoticesAFileThatShrinks) {
  const auto source = open_ply(save("scene.ply", table.bytes()));
  std::filesystem::resize_file(path("scene.ply"), table.bytes().size() - 1);
  Splats found(5);
  Batch batch;
  batch.splats = found;
  EXPECT_THAT(error_of([&] { source->read(batch); }), HasSubstr("truncated while it was read"));
}

}  // namespace
}  // namespace splatkiln::test
