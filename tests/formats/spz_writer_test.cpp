#include <zlib.h>

#include <regex>
#include <sstream>

#include "core/encodings.hpp"
#include "formats/writing.hpp"

namespace splatkiln::test {
namespace {

class SpzWriting : public Writing {
 protected:
  std::string refusal(const Splats& splats) {
    return error_of([&] { write(PlyTable(splats), "a.spz"); });
  }

  // The numbers after a flag in a message.
  static std::vector<double> advised(const std::string& message, const std::string& flag) {
    std::smatch match;
    EXPECT_TRUE(std::regex_search(message, match, std::regex(flag + " (\\S+)"))) << message;
    std::vector<double> numbers;
    std::istringstream text(match.str(1));
    for (std::string number; std::getline(text, number, ',');) numbers.push_back(std::stod(number));
    return numbers;
  }

  static Transform advised_move(const std::string& message) {
    const std::vector<double> shift = advised(message, " -t");
    return {{shift.at(0), shift.at(1), shift.at(2)}};
  }

  static BoxFilter advised_box(const std::string& message) {
    const std::vector<double> box = advised(message, " -B");
    return {{{box.at(0), box.at(1), box.at(2)}, {box.at(3), box.at(4), box.at(5)}}};
  }

  // Stops at the end of the first member, as some viewers do.
  static std::string first_gzip_member(std::string file, size_t plain_bytes) {
    std::string plain(plain_bytes + 1, '\0');
    z_stream stream{};
    inflateInit2(&stream, 16 + MAX_WBITS);
    stream.next_in = reinterpret_cast<Bytef*>(file.data());
    stream.avail_in = static_cast<uInt>(file.size());
    stream.next_out = reinterpret_cast<Bytef*>(plain.data());
    stream.avail_out = static_cast<uInt>(plain.size());
    EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
    EXPECT_EQ(stream.avail_in, 0);
    plain.resize(stream.total_out);
    inflateEnd(&stream);
    return plain;
  }
};

// The cosine of half the angle between two rotations of any length.
double rotation_agreement(const Splat& a, const Splat& b) {
  const auto dot = [](const Splat& one, const Splat& other) {
    double sum = 0;
    for (size_t i = 0; i < 4; ++i) sum += double{one.rotation[i]} * other.rotation[i];
    return sum;
  };
  return std::abs(dot(a, b)) / std::sqrt(dot(a, a) * dot(b, b));
}

TEST_F(SpzWriting, HasTheFormatsBytes) {
  PlyTable table({{{1, -0.5F, -2048}, {-2, 0, 2, 1}, {0, -10, -kInfinity}, 0, {0, 1, -9}}}, 24);
  for (size_t i = 0; i < 24; ++i) table.column(fmt::format("f_rest_{}", i)).values = {0};
  table.column("f_rest_0").values = {0.05F};
  table.column("f_rest_3").values = {0.05F};
  table.column("f_rest_8").values = {1};
  table.column("f_rest_23").values = {-1};
  table.more_header = "comment SplatRenderMode: mip\n";
  options.spz_version = 3;
  std::string harmonics(24, '\x80');
  harmonics[0] = '\x88';
  harmonics[1] = '\xff';
  harmonics[23] = '\0';
  // y is left out, z is 1/3 and w is -2/3, as 511ths of the root of a half.
  const std::array<uint32_t, 1> rotation{1U << 30 | 241U << 10 | 512 | 482};
  EXPECT_EQ(first_gzip_member(write(table, "a.spz"), 60),
            std::string("NGSP\3\0\0\0\1\0\0\0\2\x0c\1\0"
                        "\0\x10\0\0\xf8\xff\0\0\x80"
                        "\x80"
                        "\x80\xa6\0"
                        "\xa0\0\0",
                        32) +
                bytes_of(rotation) + harmonics);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(SpzWriting, KeepsEachValueWithinHalfAStep) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    options.spz_version = 3 + seed / 4;
    const size_t count = 1 + Random(seed).below(900);
    write(PlyTable(random_splats(count, seed, 2047), sh_per_splat(seed % 4)), "a.spz");
    EXPECT_THAT(warnings, IsEmpty());
    const Scene given = scene_in(path("in.ply"));
    const Scene found = scene_in(path("a.spz"));
    ASSERT_EQ(found.splats.size(), count);
    ASSERT_EQ(found.info.sh_degree, seed % 4);
    for (size_t i = 0; i < count; ++i) {
      const Splat& a = given.splats[i];
      const Splat& b = found.splats[i];
      for (size_t axis = 0; axis < 3; ++axis) {
        ASSERT_NEAR(a.position[axis], b.position[axis], 0.5 / 4096);
        ASSERT_NEAR(a.log_scale[axis], b.log_scale[axis], 0.501 / 16);
        ASSERT_NEAR(a.f_dc[axis], b.f_dc[axis], 0.501 / 255 / 0.15);
      }
      ASSERT_NEAR(opacity_of_logit(a.opacity_logit), found.opacities[i], 0.501 / 255);
      ASSERT_GT(rotation_agreement(a, b), 0.99999);
    }
    for (size_t i = 0; i < given.sh_floats.size(); ++i)
      ASSERT_NEAR(given.sh_floats[i], found.sh_floats[i], 8.501 / 128);
  }
}

TEST_F(SpzWriting, TakesRotationsOfAnyLengthAndInfiniteLogits) {
  Splats splats = random_splats(4, 1);
  splats[0].rotation = {3e38F, -1e38F, 0, 2e38F};
  splats[1].rotation = {0, 3e-45F, 0, -6e-45F};
  splats[2].opacity_logit = kInfinity;
  splats[3].opacity_logit = -kInfinity;
  write(PlyTable(splats), "a.spz");
  const Scene found = scene_in(path("a.spz"));
  for (size_t i = 0; i < 2; ++i) EXPECT_GT(rotation_agreement(splats[i], found.splats[i]), 0.99999);
  EXPECT_EQ(found.opacities[2], 1);
  EXPECT_EQ(found.opacities[3], 0);
}

TEST_F(SpzWriting, GivesTheSameBytesOnAnyThreads) {
  // The harmonics fill several pieces of either compressor.
  constexpr size_t kCount = 24000;
  save("in.ply", PlyTable(random_splats(kCount, 1), 45).bytes());
  for (const int version : {3, 4}) {
    options.spz_version = version;
    const std::string name = fmt::format("{}.spz", version);
    threads = 1;
    const std::string alone = write("in.ply", {name});
    threads = 5;
    EXPECT_TRUE(same_bytes(write("in.ply", {name}), alone));
  }
  EXPECT_EQ(first_gzip_member(load("3.spz"), 16 + 65 * kCount).size(), 16 + 65 * kCount);
  EXPECT_THAT(load("4.spz"), StartsWith("NGSP\4"));
  EXPECT_TRUE(same_bytes(all_bytes(scene_in(path("3.spz"))), all_bytes(scene_in(path("4.spz")))));
}

TEST_F(SpzWriting, CompressesRepeats) {
  for (const int version : {3, 4}) {
    options.spz_version = version;
    EXPECT_LT(write(PlyTable(Splats(20000, random_splats(1, 1)[0])), "a.spz").size(), 4000);
  }
}

TEST_F(SpzWriting, RefusesACoordinateOutOfRange) {
  Splats splats = random_splats(3, 1);
  for (const float inside : {-2048.0F, 2048 - 0x1p-12F}) {
    splats[1].position[2] = inside;
    write(PlyTable(splats), "fits.spz");
    EXPECT_EQ(scene_in(path("fits.spz")).splats[1].position[2], inside);
  }
  for (const float outside : {-2048 - 0x1p-12F, 2048 - 0x1p-13F, 3e38F}) {
    splats[1].position[2] = outside;
    EXPECT_THAT(refusal(splats), StartsWith(path("a.spz") + ": 1 of 3 splats have a coordinate"));
  }
  EXPECT_THAT(names(), ElementsAre("fits.spz", "in.ply"));
}

TEST_F(SpzWriting, AdvisesActionsThatMakeTheSceneFit) {
  const auto kept_after = [&](const Actions& advice) {
    actions = advice;
    write("in.ply", {"a.spz"});
    actions.clear();
    return scene_in(path("a.spz")).splats.size();
  };
  Splats near = random_splats(2000, 1, 5);
  Splats far = near;
  for (Splat& splat : far) splat.position = {splat.position[0] + 9000, splat.position[1] - 7000, 1};
  EXPECT_EQ(kept_after({advised_move(refusal(far))}), 2000);

  near[7].position[0] = far[7].position[0] = -1e6;
  EXPECT_EQ(kept_after({advised_box(refusal(near))}), 1999);
  const std::string message = refusal(far);
  EXPECT_EQ(kept_after({advised_move(message), advised_box(message)}), 1999);

  const double factor = advised(refusal(random_splats(2000, 1, 30000)), " -s").at(0);
  EXPECT_EQ(factor, 0.05);
  EXPECT_EQ(kept_after({Transform{.scale = factor}}), 2000);
}

TEST_F(SpzWriting, WarnsOfWhatItLoses) {
  const auto warning_for = [&](const std::vector<std::string>& columns, float value, size_t rows) {
    PlyTable table(random_splats(200, 1), 9);
    for (const std::string& name : columns)
      std::fill_n(table.column(name).values.begin(), rows, value);
    write(table, "a.spz");
    return fmt::to_string(fmt::join(messages_of(warnings), "\n"));
  };
  EXPECT_EQ(warning_for({"f_rest_4", "f_dc_1", "scale_0"}, 7, 1), "");
  EXPECT_THAT(warning_for({"f_rest_4"}, -2, 2), HasSubstr("(SH) of 2 of 200 splats are clipped"));
  EXPECT_THAT(warning_for({"f_dc_1"}, 7, 2), HasSubstr("colours of 2 of 200"));
  EXPECT_THAT(warning_for({"scale_0"}, 7, 2), HasSubstr("sizes of 2 of 200"));
  EXPECT_EQ(warning_for({"scale_0", "scale_1"}, -20, 200), "");
  EXPECT_THAT(warning_for({"scale_0", "scale_1", "scale_2"}, -9, 101), HasSubstr("1/4096"));

  PlyTable table(random_splats(2, 1));
  table.erase("scale_2");
  table.column("opacity") = {"opacity_linear", {0.5F, 1.5F}};
  write(table, "a.spz");
  EXPECT_THAT(warning_codes(), ElementsAre("render_mode_lost", "values_clipped"));
  EXPECT_EQ(scene_in(path("a.spz")).opacities[1], 1);
}

TEST_F(SpzWriting, ReportsItsErrors) {
  writes_report = true;
  write(PlyTable(random_splats(5000, 1), 9), "a.spz");
  const SplatErrors errors = report.written.at(path("a.spz")).errors.value();
  // Rounding three values to a step leaves an RMS distance of half a step.
  EXPECT_NEAR(errors.front().value().rms, 0.5 / 4096, 0.02 / 4096);
  EXPECT_GT(errors.back().value().rms, 0);
}

}  // namespace
}  // namespace splatkiln::test
