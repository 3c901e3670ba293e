#include <nlohmann/json.hpp>
#include <numeric>

#include "analysis/splat_differences.hpp"
#include "core/codebook.hpp"
#include "formats/placement.hpp"
#include "formats/sog/sog_check.hpp"
#include "formats/sog/sog_positions.hpp"
#include "formats/writing.hpp"

namespace splatkiln::test {
namespace {

using Covariance = std::array<double, 9>;

Covariance ellipsoid_of(const Splat& splat) {
  const auto [w, x, y, z] = splat.rotation;
  const auto [a, b, c] = splat.log_scale;
  const Matrix3 axes = Affine::of({}, {w, x, y, z}, {std::exp(a), std::exp(b), std::exp(c)}).linear;
  Covariance sum{};
  for (size_t i = 0; i < 27; ++i) sum[i / 3] += axes[i / 9][i % 3] * axes[i / 3 % 3][i % 3];
  return sum;
}

// As a share of the first.
double shape_error(const Splat& a, const Splat& b) {
  const Covariance right = ellipsoid_of(a);
  const Covariance found = ellipsoid_of(b);
  double squares = 0;
  for (size_t i = 0; i < right.size(); ++i) squares += std::pow(right[i] - found[i], 2);
  return std::sqrt(squares / std::inner_product(right.begin(), right.end(), right.begin(), 0.0));
}

class SogWriting : public Writing {
 protected:
  // A column of row numbers goes along, since a SOG changes the order.
  static PlyTable numbered(const Splats& splats, size_t harmonics = 0) {
    PlyTable table(splats, harmonics);
    table.columns.push_back({"row", std::vector<float>(splats.size())});
    std::iota(table.columns.back().values.begin(), table.columns.back().values.end(), 0);
    return table;
  }

  nlohmann::json meta_of(const PlyTable& table) {
    return nlohmann::json::parse(write(table, "out/meta.json"));
  }

  std::string refusal_to_write(const PlyTable& table) {
    const std::string message = error_of([&] { write(table, "refused.sog"); });
    EXPECT_THAT(names(), Not(testing::Contains("refused.sog")));
    return message;
  }
};

TEST_F(SogWriting, KeepsEachSplatWithinItsSteps) {
  for (const int version : {2, 3}) {
    options.sog.version = version;
    // Far enough apart that the nearest is the same splat.
    Splats splats = random_splats(1500, version, 0.02, 0.0005, 0.05);
    for (size_t i = 0; i < splats.size(); ++i)
      splats[i].position[0] += static_cast<float>(i) / 10 - 70;
    write(PlyTable(splats), "a.sog");
    EXPECT_THAT(warnings, IsEmpty());
    EXPECT_EQ(check_sog(path("a.sog")), fmt::format("SOG {}, 1500 splats, SH degree 0", version));
    Scene found = scene_in(path("a.sog"));
    std::ranges::sort(found.splats.span(), {}, [](const Splat& one) { return one.position[0]; });
    double mean_shape_error = 0;
    double mean_shift = 0;
    for (size_t i = 0; i < splats.size(); ++i) {
      const Splat& stored = found.splats[i];
      for (size_t k = 0; k < 3; ++k) {
        ASSERT_NEAR(stored.position[k], splats[i].position[k], k == 0 ? 0.0055 : 1e-4) << i;
        ASSERT_NEAR(stored.f_dc[k], splats[i].f_dc[k], 0.06) << i;
      }
      ASSERT_NEAR(linear_opacity(stored), linear_opacity(splats[i]), 0.06) << i;
      ASSERT_LT(shape_error(splats[i], stored), 0.3) << i;
      mean_shape_error += shape_error(splats[i], stored) / 1500;
      mean_shift += (stored.position[0] - splats[i].position[0]) / 1500;
    }
    EXPECT_LT(mean_shape_error, 0.08);
    // Truncating would shift them by ten times this.
    EXPECT_NEAR(mean_shift, 0, 2e-4);
  }
}

TEST_F(SogWriting, KeepsAFinePartOfACoarseSceneFine) {
  Splats splats = random_splats(9000, 1, 2, 0.1, 0.3);
  for (Splat splat : random_splats(1500, 2, 0.02, 0.0005, 0.001)) {
    splat.position[0] += 3;
    splats.push_back(splat);
  }
  options.sog.blind = {"row"};
  write(numbered(splats), "a.sog");
  const Scene found = scene_in(path("a.sog"));
  size_t moved = 0;
  for (size_t place = 0; place < splats.size(); ++place) {
    const size_t row = found.extras[place];
    if (row >= 9000 && std::abs(found.splats[place].position[1] - splats[row].position[1]) > 4e-5)
      ++moved;
  }
  // Only a few may lie among coarse neighbours in the file.
  EXPECT_LT(moved, 300);
}

TEST_F(SogWriting, GivesTheSameBytesOnAnyThreadsAndInEitherForm) {
  const PlyTable table(random_splats(9000, 1), 9);
  options.sog.sh_palette_size = 300;
  threads = 1;
  const std::string alone = write(table, "a.sog");
  threads = 5;
  EXPECT_TRUE(same_bytes(write(table, "a.sog"), alone));
  const nlohmann::json meta = meta_of(table);
  EXPECT_EQ(meta["shN"]["count"], 300);
  EXPECT_EQ(check_sog(path("out/meta.json")), "SOG 3, 9000 splats, SH degree 1");
  EXPECT_TRUE(
      same_bytes(all_bytes(scene_in(path("out/meta.json"))), all_bytes(scene_in(path("a.sog")))));
  options.sog.webp_effort = 1;
  EXPECT_LE(write(table, "b.sog").size(), alone.size());
  EXPECT_TRUE(same_bytes(all_bytes(scene_in(path("b.sog"))), all_bytes(scene_in(path("a.sog")))));
}

TEST_F(SogWriting, StoresHarmonicsWithinTheErrorThatItReports) {
  options.sog.blind = {"row"};
  options.sog.sh_colour_error = 30;
  writes_report = true;
  for (const size_t width : {9, 24, 45}) {
    const Splats splats = random_splats(333, width);
    write(numbered(splats, width), "a.sog");
    const Scene right = scene_in(path("in.ply"));
    const Scene found = scene_in(path("a.sog"));
    double squares = 0;
    double weights = 0;
    for (size_t place = 0; place < splats.size(); ++place) {
      const size_t row = found.extras[place];
      Float3 scales = splats[row].log_scale;
      std::ranges::sort(scales);
      const double weight = linear_opacity(splats[row]) * std::exp(0.25 * (scales[1] + scales[2]));
      for (size_t k = 0; k < width; ++k)
        squares +=
            weight *
            std::pow(found.sh_floats[place * width + k] - right.sh_floats[row * width + k], 2);
      weights += weight;
    }
    const double error = 255 * std::sqrt(squares / weights / (12 * M_PI));
    EXPECT_LE(error, 30);
    const nlohmann::json file = nlohmann::json::parse(load("report.json"))["outputs"][0];
    EXPECT_NEAR(file["palette"]["error"], error, 1e-3);
    EXPECT_EQ(file["images"].size(), 8);
    EXPECT_LT(file["errors"]["rotation"]["rms"], 3);
    EXPECT_LT(file["errors"]["scale"]["max"], 0.7);
  }
}

TEST_F(SogWriting, WarnsOfAnErrorThatItCannotReach) {
  options.sog.sh_colour_error = 0.01;
  write(PlyTable(random_splats(100, 1), 9), "a.sog");
  EXPECT_THAT(messages_of(warnings), ElementsAre(HasSubstr("cannot get down to 0.01; accept")));
  options.sog.sh_colour_error = std::numeric_limits<double>::infinity();
  write("in.ply", {"a.sog"});
  EXPECT_THAT(check_sog(path("a.sog")), StartsWith("SOG 3"));
  options.sog.version = 2;
  options.sog.sh_palette_size = 65537;
  EXPECT_THAT(refusal_to_write(PlyTable(random_splats(9, 1), 9)), HasSubstr("at most 65536"));
}

TEST_F(SogWriting, TakesOddButValidSplats) {
  Splats splats = random_splats(40, 1);
  splats[0].log_scale = {-kInfinity, -kInfinity, -kInfinity};
  splats[1].log_scale = {80, 0, -90};
  splats[2].opacity_logit = kInfinity;
  splats[3].opacity_logit = -kInfinity;
  splats[4].f_dc = {3e38F, -3e38F, 0};
  splats[5].rotation = {1e-30F, 0, 0, -1e-30F};
  splats[6].rotation = {0, 3e38F, 3e38F, 0};
  options.sog.blind = {"row"};
  PlyTable table = numbered(splats, 9);
  table.column("f_rest_3").values[7] = 3e38F;
  write(table, "a.sog");
  check_sog(path("a.sog"));
  const Scene found = scene_in(path("a.sog"));
  ASSERT_EQ(found.splats.size(), 40);
  for (size_t place = 0; place < 40; ++place) {
    const size_t row = found.extras[place];
    if (row == 2 || row == 3) {
      EXPECT_EQ(found.opacities[place], row == 2 ? 1 : 0);
    }
    if (row > 6) {
      EXPECT_LT(shape_error(splats[row], found.splats[place]), 0.3) << row;
    }
  }
  for (const size_t count : {1, 2, 5}) {
    write(numbered(Splats(count, splats[9]), 9), "a.sog");
    const Scene same = scene_in(path("a.sog"));
    ASSERT_EQ(same.splats.size(), count);
    EXPECT_EQ(same.splats[0].position, splats[9].position);
  }
}

TEST_F(SogWriting, KeepsOpacityAboveOneWhereTheVersionCan) {
  PlyTable table(random_splats(50, 1));
  table.columns.push_back({"opacity_linear", std::vector<float>(50, 1.5F)});
  EXPECT_NEAR(meta_of(table)["opacity"]["max"], 1.5, 0.07);
  EXPECT_THAT(warnings, IsEmpty());
  options.sog.version = 2;
  EXPECT_FALSE(meta_of(table).contains("opacity"));
  EXPECT_THAT(warning_codes(), ElementsAre("values_clipped"));
}

TEST_F(SogWriting, KeepsTheModeCommentsAndExtrasAsText) {
  PlyTable table(random_splats(50, 1));
  table.more_header = "comment SplatRenderMode: 2dgs\ncomment \"</script>\\ caf\xe9\n";
  options.sog.extras_path = save("extras.json", "\xef\xbb\xbf{ \"a\": [1, \"\\u00e9\"] }\r\n");
  const nlohmann::json meta = meta_of(table);
  EXPECT_EQ(meta["model"], "2dgs");
  EXPECT_THAT(meta["comments"][0], StartsWith("\"</script>\\ caf"));
  EXPECT_EQ(meta["extras"].dump(), "{\"a\":[1,\"é\"]}");
  const Scene flat = scene_in(path("out/meta.json"));
  for (const Splat& splat : flat.splats.span())
    EXPECT_LT(splat.log_scale[2], splat.log_scale[1] - 2.5);
  options.sog.extras_path = std::nullopt;
  EXPECT_EQ(nlohmann::json::parse(write("out/meta.json", {"again/meta.json"}))["extras"],
            meta["extras"]);
  options.sog.version = 2;
  write("out/meta.json", {"a.sog"});
  EXPECT_THAT(warning_codes(), ElementsAre("not_stored"));
  for (const std::string& bad :
       {std::string("{,}"), std::string(999, '[') + std::string(999, ']')}) {
    options.sog.extras_path = save("extras.json", bad);
    EXPECT_THAT(refusal_to_write(table), StartsWith(path("extras.json")));
  }
}

TEST_F(SogWriting, StoresExtraColumnsInEveryType) {
  PlyTable table = numbered(random_splats(300, 1));
  Random random(2);
  for (const char* name : {"half", "whole", "heat", "fine"}) {
    table.columns.push_back({name, std::vector<float>(300)});
    for (float& value : table.columns.back().values) value = random.between(-3, 40);
  }
  table.column("half").values[0] = 3e-7F;
  table.column("half").values[1] = 2049;  // between two, of which 2048 is even
  options.sog.blind = {"row, half:f16", "whole:f32", "heat:unorm8[-3, 40],fine:unorm16[-5,50]"};
  write(table, "a.sog");
  options.sog.blind = {};
  write("a.sog", {"again.sog"});
  for (const char* name : {"a.sog", "again.sog"}) {
    const Scene found = scene_in(path(name));
    ASSERT_EQ(found.extras.size(), 1500);
    for (size_t place = 0; place < 300; ++place) {
      const auto error = [&](const char* column, size_t k) {
        return std::abs(bits_as<float>(found.extras[5 * place + k]) -
                        table.column(column).values[found.extras[5 * place]]);
      };
      const size_t row = found.extras[5 * place];
      ASSERT_LE(error("half", 1), row == 0 ? 3e-8 : row == 1 ? 1 : 0.016);
      ASSERT_EQ(error("whole", 2), 0);
      ASSERT_LE(error("heat", 3), 43.01 / 510);
      ASSERT_LE(error("fine", 4), 55.5 / 131070);
    }
  }
  options.sog.blind = {"none"};
  write("a.sog", {"none.sog"});
  EXPECT_THAT(scene_in(path("none.sog")).info.extra_columns, IsEmpty());
}

TEST_F(SogWriting, SaysWhatIsWrongWithAnExtraColumn) {
  PlyTable table = numbered(random_splats(300, 1));
  for (const char* name : {"a-b", "a.b"})
    table.columns.push_back({name, std::vector<float>(300, 0.5F)});
  for (const auto& [fields, cause] : std::vector<std::pair<std::string, std::string>>{
           {"rows", "no such extra column; it has row, a-b, a.b"},
           {"", "no such extra column"},
           {"row,row", "twice"},
           {"a-b:f16,a.b:f16", "cannot tell"},
           {"row:u8", "value 256, which u8 cannot hold"},
           {"a-b",
            "value 0.5, which u32 cannot hold; give it a type that can with --sog-blind, such as "
            "a-b:f32"},
           {"row:unorm8", "value 2, which unorm8[0,1]"},
           {"row:unorm8[3,1]", "may have a range"},
           {"row:unorm8[0,", "may have a range"},
           {"row:u16[0,1]", "may have a range"},
           {"row:int", "use u8, u16"},
           {"row,a-b:f32", "take 6 bytes"}}) {
    options.sog.blind = {fields};
    EXPECT_THAT(refusal_to_write(table), AllOf(StartsWith(path("refused.sog")), HasSubstr(cause)));
  }
}

TEST_F(SogWriting, WarnsWhereSixteenBitsAreTooFew) {
  Splats splats = random_splats(100, 1, 0.5, 0.001, 0.002);
  for (Splat& splat : splats) splat.position[0] += 300;
  splats[0].position[0] = -300;
  write(PlyTable(splats), "a.sog");
  EXPECT_THAT(warning_codes(), ElementsAre("coarse_positions"));
}

TEST_F(SogWriting, CheckNamesTheRuleThatAFileBreaks) {
  options.sog.sh_palette_size = 50;
  const nlohmann::json good = meta_of(PlyTable(random_splats(300, 1), 9));
  const auto refusal_with = [&](const char* pointer, const nlohmann::json& value) {
    nlohmann::json meta = good;
    meta[nlohmann::json::json_pointer(pointer)] = value;
    return error_of([&] { check_sog(save("out/meta.json", meta.dump())); });
  };
  EXPECT_THAT(refusal_with("/shN/count", 10), HasSubstr("of a palette of 10"));
  EXPECT_THAT(refusal_with("/sh0/codebook", {1, 2}), HasSubstr("has 2 entries"));
  EXPECT_THAT(refusal_with("/scales/codebook/7", nullptr), HasSubstr("codebook[7]"));
  EXPECT_THAT(refusal_with("/means/maxs/1", -9), HasSubstr("below its minimum"));
  write(PlyTable(random_splats(900, 1)), "out/wide/meta.json");
  EXPECT_THAT(refusal_with("/quats/files/0", "wide/quats.webp"), HasSubstr("32 pixels wide"));

  std::string archive = write("in.ply", {"a.sog"});
  archive[archive.size() - 2] = 2;
  EXPECT_THAT(error_of([&] { check_sog(save("a.sog", archive + "hi")); }), HasSubstr("a comment"));
}

TEST(SogParts, HilbertCurveNeverJumps) {
  for (const uint32_t shift : {0, 5, 12}) {
    std::map<uint64_t, UInt3> curve;
    for (uint32_t i = 0; i < 4096; ++i) {
      const UInt3 cell{i % 16, i / 16 % 16, i / 256};
      curve[hilbert_key({cell[0] << shift, cell[1] << shift, cell[2] << shift})] = cell;
    }
    ASSERT_EQ(curve.size(), 4096);
    for (auto at = std::next(curve.begin()); at != curve.end(); ++at) {
      int steps = 0;
      for (size_t axis = 0; axis < 3; ++axis)
        steps += std::abs(static_cast<int>(at->second[axis] - std::prev(at)->second[axis]));
      ASSERT_EQ(steps, 1);
    }
  }
}

TEST(SogParts, CodebooksAscendReachTheExtremesAndGiveTheNearest) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const double step = random.between(0.005, 0.1);
    const float least = -std::exp(random.between(-3, 7));
    const float greatest = std::exp(random.between(-3, 7));
    const Codebook codebook(step, random.between(least, greatest), least, greatest);
    const auto& values = codebook.values();
    ASSERT_TRUE(std::ranges::is_sorted(values));
    ASSERT_LE(values.front(), least + 1e-3);
    ASSERT_GE(values.back(), greatest - 1e-3);
    for (int i = 0; i < 50; ++i) {
      const float value = random.between(least, greatest);
      const auto distance = [&](float entry) { return std::abs(entry - value); };
      ASSERT_NEAR(distance(values[codebook.byte_of(value)]),
                  distance(std::ranges::min(values, {}, distance)), 3e-4);
    }
  }
}

}  // namespace
}  // namespace splatkiln::test
