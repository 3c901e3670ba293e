// PLY, .splat and SOG files as other programs write them.
#include "formats/byte_values.hpp"
#include "support/loading.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

class Dialects : public Reading {
 protected:
  std::vector<std::string> warnings_of(const std::string& name, const std::string& bytes) {
    return messages_of(open_scene(save(name, bytes))->description().warnings);
  }

  void change(const std::string& prefix, const std::function<float(float)>& to) {
    for (PlyTable::Column& column : table.columns) {
      if (column.name.starts_with(prefix))
        std::ranges::transform(column.values, column.values.begin(), to);
    }
  }

  PlyTable table{random_splats(900, 1), 9};
};

TEST_F(Dialects, HalfFloatsInAnyColumnsAndEncoding) {
  Random random(1);
  for (int round = 0; round < 8; ++round) {
    PlyTable halves = table;
    PlyTable floats = table;
    halves.big_endian = round == 1;
    halves.ascii = round == 2;
    for (PlyTable::Column& column : halves.columns) {
      if (round > 0 && column.name != "rot_1" && random.below(2) == 0) continue;
      column.type = round == 3 ? "short" : "ushort";
      for (size_t i = 0; i < column.values.size(); ++i) {
        const auto half =
            static_cast<uint16_t>(0x3000 + random.below(0x1400) + 0x8000 * random.below(2));
        column.values[i] =
            round == 3 ? static_cast<float>(bits_as<int16_t>(half)) : static_cast<float>(half);
        floats.column(column.name).values[i] = float_of_half(half);
      }
    }
    EXPECT_TRUE(same_bytes(all_bytes(scene_of("a.ply", halves.bytes())),
                           all_bytes(scene_of("b.ply", floats.bytes()))))
        << round;
  }
}

TEST_F(Dialects, WholeNumbersOfAnUnknownRangeAreRefused) {
  for (const auto& [name, type, top] : {std::tuple{"opacity", "ushort", 65536},
                                        {"scale_1", "uchar", 256},
                                        {"rot_2", "ushort", 65536},
                                        {"f_rest_3", "ushort", 65536}}) {
    PlyTable quantized = table;
    Random random(1);
    quantized.column(name).type = type;
    for (float& value : quantized.column(name).values)
      value = static_cast<float>(random.below(top));
    EXPECT_THAT(refusal_of("a.ply", quantized.bytes()), HasSubstr("what range they stand for"));
  }
}

TEST_F(Dialects, WholePositionsAndOpacitiesUpTo255AreNamed) {
  change("opacity", [](float logit) { return std::floor(255 * opacity_of_logit(logit)); });
  table.column("x").type = "short";
  EXPECT_THAT(warnings_of("a.ply", table.bytes()),
              ElementsAre(HasSubstr("half floats"), HasSubstr("to 255")));
}

TEST_F(Dialects, AByteOpacityIsAFractionUnderEitherName) {
  table.column("opacity") = {"opacity", std::vector(900, 51.0F), "uchar"};
  for (const char* name : {"opacity", "alpha"}) {
    table.column("opacity").name = name;
    const Scene scene = scene_of("a.ply", table.bytes());
    EXPECT_FLOAT_EQ(scene.splats[7].opacity_logit, std::log(0.25F));
    EXPECT_FALSE(scene.info.opacity_may_exceed_one);
    EXPECT_THAT(warnings_of("a.ply", table.bytes()), IsEmpty());
  }
}

TEST_F(Dialects, AFilter3dWidensAndFadesOnce) {
  change("scale_", [](float) { return std::log(3.0F); });
  change("opacity", [](float) { return 0; });
  table.columns.push_back({"filter_3D", std::vector(900, 4.0F)});
  table.column("filter_3D").values[1] = 0;
  const Scene scene = scene_of("a.ply", table.bytes());
  EXPECT_THAT(scene.splats[0].log_scale, testing::Each(testing::FloatEq(std::log(5.0F))));
  EXPECT_FLOAT_EQ(opacity_of_logit(scene.splats[0].opacity_logit), 0.5F * 27 / 125);
  EXPECT_EQ(scene.splats[1].opacity_logit, 0);
  EXPECT_THAT(scene.info.extra_columns, IsEmpty());
  table.erase("scale_2");
  EXPECT_FLOAT_EQ(opacity_of_logit(scene_of("a.ply", table.bytes()).splats[0].opacity_logit),
                  0.5F * 9 / 25);
}

TEST_F(Dialects, ConvertersPrefixesAreIgnored) {
  const std::string clean = all_bytes(scene_of("a.ply", table.bytes()));
  for (const char* prefix : {"scal_", "scalar_", "scalar_scal_"}) {
    PlyTable prefixed = table;
    for (PlyTable::Column& column : prefixed.columns) {
      if (column.name.size() > 1) column.name.insert(0, prefix);
    }
    EXPECT_TRUE(same_bytes(all_bytes(scene_of("a.ply", prefixed.bytes())), clean)) << prefix;
  }
}

TEST_F(Dialects, ActivatedValuesAreNamedButMillimetresAreNot) {
  const PlyTable clean = table;
  EXPECT_THAT(warnings_of("a.ply", table.bytes()), IsEmpty());
  change("opacity", opacity_of_logit);
  EXPECT_THAT(warnings_of("a.ply", table.bytes()), ElementsAre(HasSubstr("opacities seem")));
  change("scale_", [](float log) { return std::exp(log); });
  EXPECT_THAT(warnings_of("a.ply", table.bytes()),
              ElementsAre(HasSubstr("scales seem"), HasSubstr("opacities seem")));

  table = clean;
  for (const char* axis : {"x", "y", "z"}) change(axis, [](float metres) { return 1000 * metres; });
  change("scale_", [](float log) { return log + std::log(1000.0F); });
  EXPECT_THAT(warnings_of("a.ply", table.bytes()), IsEmpty());
  change("scale_", [](float log) { return std::exp(log); });
  EXPECT_THAT(warnings_of("a.ply", table.bytes()), ElementsAre(HasSubstr("scales seem")));
}

TEST_F(Dialects, ScenesInTimeAndAnchorsAreNamed) {
  table.columns.push_back({"scalar_trbf_center", std::vector(900, 0.0F)});
  EXPECT_THAT(warnings_of("a.ply", table.bytes()), ElementsAre(HasSubstr("4D (spacetime)")));
  table.columns.back().name = "f_anchor_feat_0";
  table.erase("f_dc_0");
  EXPECT_THAT(refusal_of("a.ply", table.bytes()), HasSubstr("Scaffold-GS"));
}

TEST_F(Dialects, OtherLayoutsNamedDotSplat) {
  const std::string ksplat = KsplatFile(1, {{7, 1}}).bytes();
  EXPECT_EQ(all_bytes(scene_of("a.splat", ksplat)), all_bytes(scene_of("a.ksplat", ksplat)));
  std::string rows_of_44_bytes;
  for (const Splat& splat : random_splats(64, 1)) {
    rows_of_44_bytes += bytes_of(splat.position) + bytes_of(Float3{0.01F, 0.02F, 0.03F}) + "rgba" +
                        bytes_of(splat.rotation);
  }
  EXPECT_THAT(refusal_of("a.splat", rows_of_44_bytes), HasSubstr("another layout"));
}

TEST_F(Dialects, ASogWithOneLossyOrPngImageIsRefused) {
  const SogFiles sog(2, 300, 1);
  for (const auto& image : sog.images) {
    save_files(sog.files(), path(""));
    save(image.first, sog.lossy(image.first));
    EXPECT_THAT(refusal_of("meta.json"), HasSubstr(image.first + ": this image is lossy"));
    save(image.first, "\x89PNG\r\n");
    EXPECT_THAT(refusal_of("meta.json"), HasSubstr("lossless WebP"));
  }
}

TEST_F(Dialects, ASlipInJsonHasItsLine) {
  for (const char* name : {"meta.json", "lod-meta.json"}) {
    EXPECT_THAT(refusal_of(name, "{\n \"a\": [1,\n 2,]\n}"), HasSubstr("line 3, column 4"));
    EXPECT_THAT(refusal_of(name, "{\r\n // note\r\n}"), HasSubstr("line 2, column 2"));
    EXPECT_THAT(refusal_of(name, std::string(1'000'000, '[')), HasSubstr("nested too deeply"));
  }
}

}  // namespace
}  // namespace splatkiln::test
