#include "formats/ply/ply_source.hpp"

#include <algorithm>

#include "support/loading.hpp"

namespace splatkiln::test {
namespace {

std::string replace_all(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

// In the header.
std::string replaced(const std::string& file, const std::string& from, const std::string& to) {
  const size_t body = file.find("end_header\n") + 11;
  return replace_all(file.substr(0, body), from, to) + file.substr(body);
}

std::string replaced_in_body(const std::string& file, const std::string& from,
                             const std::string& to) {
  const size_t body = file.find("end_header\n") + 11;
  return file.substr(0, body) + replace_all(file.substr(body), from, to);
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
        replaced(file, "vertex 5", "vertex 0005"), file + "\n", file + std::string(4000, '\0'),
        "\n" + replaced(file, "ply", "PLY"),
        replaced(file, "element", "comment " + std::string(100'000, 'x') + " end_header\nelement"),
        replaced(file, "end_header",
                 "element face 0\nproperty list uchar int vertex_indices\nend_header")}) {
    EXPECT_TRUE(same_bytes(values_in(variant), clean)) << variant.substr(0, 80);
  }
}

TEST_F(PlyReading, SkipsListsAnywhereInTextAndBinary) {
  // Many rows, so that text crosses the reader's window, and batches start inside the file.
  PlyTable large(random_splats(2500, 3), 9);
  const std::string clean = all_bytes(scene_in(save("clean.ply", large.bytes())));
  for (int variant = 0; variant < 24; ++variant) {
    large.faces_before = (variant & 1) != 0;
    large.faces_after = (variant & 2) != 0;
    large.lists_in_rows = (variant & 4) != 0;
    large.big_endian = variant / 8 == 1;
    large.ascii = variant / 8 == 2;
    ASSERT_TRUE(same_bytes(all_bytes(scene_in(save("scene.ply", large.bytes()))), clean))
        << variant;
  }
}

TEST_F(PlyReading, TakesTextWithAnyWhiteSpace) {
  const std::string clean = values_in(table.bytes());
  table.ascii = true;
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{{" \n", "\r\n"},
                                                                                 {" ", " \t"},
                                                                                 {"\n", "\n\n  "},
                                                                                 {"\n", ""},
                                                                                 {" ", "\n"},
                                                                                 {" 0.", " +."},
                                                                                 {" \n", "e0\n"}}) {
    EXPECT_TRUE(same_bytes(values_in(replaced_in_body(table.bytes(), from, to)), clean)) << to;
  }
  EXPECT_TRUE(same_bytes(values_in(table.bytes() + std::string("\0\0\x1a", 3)), clean));
}

TEST_F(PlyReading, ReadsNumbersBeyondFloatsFromText) {
  table.ascii = true;
  table.column("scale_0").values[0] = table.column("opacity").values[0] = 77;
  for (const auto& [text, value] : {std::pair{"-inf ", -kInfinity},
                                    {"-1e999 ", -kInfinity},
                                    {"1e-999 ", 0.0F},
                                    {"-1E60 ", -kInfinity},
                                    {"-1.#INF00 ", -kInfinity}}) {
    EXPECT_EQ(
        scene_in(save("a.ply", replaced_in_body(table.bytes(), " 77 ", std::string(" ") + text)))
            .splats[0]
            .log_scale[0],
        value);
  }
  EXPECT_EQ(
      scene_in(save("a.ply", replaced_in_body(table.bytes(), " 77 ", " -nan "))).splats.size(), 4);
}

TEST_F(PlyReading, RefusesTextThatIsAmbiguous) {
  table.ascii = true;
  table.columns.push_back({"label", {1, 71, 3, 72, 5}, "uchar"});
  const std::string file = table.bytes();
  EXPECT_THAT(refusal_of(replaced_in_body(file, ".", ",")),
              HasSubstr("not a number with a decimal point"));
  EXPECT_THAT(refusal_of(replaced_in_body(file, " 71 ", " 256 ")),
              HasSubstr("doesn't fit the type of column 'label'"));
  EXPECT_THAT(refusal_of(replaced_in_body(file, " 71 ", " ")), HasSubstr("splat 2 has 23 values"));
  EXPECT_THAT(refusal_of(replaced_in_body(file, "\n", "0\n")), HasSubstr("splat 1 has 25 values"));
  EXPECT_THAT(refusal_of(file.substr(0, file.size() - 20)), HasSubstr("truncated"));
  EXPECT_THAT(refusal_of(replaced(file, "ascii", "binary_little_endian")),
              HasSubstr("the rows are text"));
  EXPECT_THAT(refusal_of(replaced(PlyTable(splats).bytes(), "binary_little_endian", "ascii")),
              HasSubstr("the rows are binary"));
  EXPECT_THAT(refusal_of(replace_all(file, "\n", "\r")), HasSubstr("CR alone"));
  EXPECT_THAT(
      messages_of(open_ply(save("a.ply", file.substr(0, file.size() - 2)))->description().warnings),
      ElementsAre(HasSubstr("may be cut short")));
  EXPECT_THAT(refusal_of(file + "1"), HasSubstr("more bytes follow"));
  EXPECT_THAT(refusal_of(replaced_in_body(replaced_in_body(file, " 71 ", " 7 1 "), " 72 ", " ")),
              HasSubstr("row 2 has more or fewer values"));
}

TEST_F(PlyReading, TakesCloudComparesNames) {
  const std::string clean = values_in(table.bytes());
  for (size_t i = 3; i < table.columns.size(); ++i) table.columns[i].name.insert(0, "scalar_");
  table.columns.push_back({"red", std::vector(5, 9.0F), "uchar"});
  EXPECT_TRUE(same_bytes(values_in(table.bytes()), clean));
}

TEST_F(PlyReading, TakesPlainColours) {
  table.column("f_dc_0") = {"red", std::vector(5, 255.0F), "uchar"};
  table.column("f_dc_1") = {"green", std::vector(5, 0.0F), "uchar"};
  table.column("f_dc_2") = {"blue", std::vector(5, 0.5F)};
  const auto white = static_cast<float>(0.5 / kShC0);
  EXPECT_EQ(scene_in(save("a.ply", table.bytes())).splats[4].f_dc, (Float3{white, -white, 0}));
  table.column("blue").values[4] = 200;
  EXPECT_THAT(refusal_of(table.bytes()), HasSubstr("its range is unclear"));
}

TEST_F(PlyReading, PrefersLinearOpacity) {
  table.columns.push_back({"opacity_linear", {0.5F, 0, 1, 1.5F, kInfinity}});
  const Scene scene = scene_in(save("a.ply", table.bytes()));
  EXPECT_EQ(bytes_of(scene.opacities), bytes_of(std::array{0.5F, 0.0F, 1.0F, 1.5F}));
  EXPECT_EQ(scene.splats[0].opacity_logit, 0);
  EXPECT_EQ(scene.splats[1].opacity_logit, -kInfinity);
  EXPECT_THAT(scene.info.extra_columns, IsEmpty());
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
  EXPECT_EQ(open_ply(path("scene.ply"))->description().stored_sh_degree, 4);
}

TEST_F(PlyReading, DecodesBothKindsOfCompressedFile) {
  for (const size_t chunk_floats : {12, 18}) {
    const std::string values = values_in(small_compressed_ply(chunk_floats));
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
  for (const std::string& file : {table.bytes(), small_compressed_ply(18)}) {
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
           {"0", "more bytes follow"},
           {"-5", "not a valid count"},
           {"5.0", "not a valid count"},
           {"99999999999999999999", "not a valid count"}}) {
    EXPECT_THAT(refusal_of(replaced(table.bytes(), "vertex 5", "vertex " + count)),
                HasSubstr(cause));
  }
  EXPECT_THAT(refusal_of(replaced(small_compressed_ply(18), "chunk 1", "chunk 1\nelement other 1")),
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
  table.faces_before = true;
  EXPECT_THAT(refusal_of(replaced(replaced(table.bytes(), "scale_", "a"), "rot_", "b")),
              HasSubstr("a mesh"));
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
    std::string file = round % 2 == 0 ? table.bytes() : small_compressed_ply(18);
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
