#include <fstream>
#include <regex>

#include "core/column_names.hpp"
#include "formats/csv/csv_names.hpp"
#include "formats/writing.hpp"

namespace splatkiln::test {
namespace {

class CsvFiles : public Writing {
 protected:
  static std::string replaced(const std::string& text, const std::string& pattern,
                              const std::string& by) {
    return std::regex_replace(text, std::regex(pattern), by);
  }

  std::string values_in(const std::string& text) { return all_bytes(scene_of("a.csv", text)); }

  const std::string names_line =
      "x,y,z,rot_0,rot_1,rot_2,rot_3,scale_0,scale_1,scale_2,opacity,f_dc_0,f_dc_1,f_dc_2\n";
  const std::string row = "1.5,2,3,1,0,0,0,-1,-2,-Infinity,0,0.25,-1e-7,7\n";
  const std::string plain = names_line + row + "4,5,6,0,1,0,0,-1,-2,-3,Infinity,0,0,8.5\n";
};

TEST_F(CsvFiles, PrintNumbersAsJavaScriptDoes) {
  const std::vector<std::pair<float, std::string>> cases{{-0.0F, "0"},
                                                         {100, "100"},
                                                         {0.1F, "0.10000000149011612"},
                                                         {1e-4F, "0.00009999999747378752"},
                                                         {-1.5e-6F, "-0.000001500000053056283"},
                                                         {1e-6F, "9.999999974752427e-7"},
                                                         {1e-45F, "1.401298464324817e-45"},
                                                         {1e16F, "10000000272564224"},
                                                         {-1e20F, "-100000002004087730000"},
                                                         {1e21F, "1.0000000200408773e+21"},
                                                         {kNan, "NaN"},
                                                         {kInfinity, "Infinity"},
                                                         {-kInfinity, "-Infinity"}};
  PlyTable table(Splats(cases.size(), {{1, 2, 3}, {4, 5, 6, 7}, {-1, -2, -3}, 0, {8, 9, 10}}));
  table.columns.push_back({"id", std::vector(cases.size(), -7.0F), "short"});
  table.columns.push_back({"heat", {}});
  std::string expected = replaced(names_line, "\n", ",id,heat\n");
  for (const auto& [value, text] : cases) {
    table.columns.back().values.push_back(value);
    expected += "1,2,3,4,5,6,7,-1,-2,-3,0,8,9,10,-7," + text + '\n';
  }
  EXPECT_EQ(write(table, "a.csv"), expected);
}

TEST_F(CsvFiles, KeepEveryFloatOnAnyThreads) {
  for (int degree = 0; degree <= 3; ++degree) {
    SCOPED_TRACE(degree);
    // The first takes several rounds of the writer, and many pieces of the reader.
    Random random(degree);
    Splats splats = random_splats(degree == 0 ? 15000 : 1 + random.below(900), degree);
    PlyTable::Column any_floats{"noise", {}};
    for (Splat& splat : splats) {
      splat.opacity_logit = 0;
      const auto value = bits_as<float>(static_cast<uint32_t>(random.bits()));
      any_floats.values.push_back(std::isnan(value) ? 1 : value);
    }
    PlyTable table(splats, sh_per_splat(degree));
    table.columns.push_back(any_floats);
    threads = 1;
    const std::string text = write(table, "a.csv");
    threads = 5;
    EXPECT_TRUE(same_bytes(write(table, "a.csv"), text));
    EXPECT_TRUE(same_bytes(write("a.csv", {"back.ply"}), table.bytes()));
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(CsvFiles, HaveLinearOpacitiesOnlyIfOneExceedsOne) {
  PlyTable table(random_splats(2, 1));
  table.column("opacity") = {"opacity_linear", {0.5F, 1}};
  EXPECT_THAT(write(table, "a.csv"), StartsWith(names_line));
  table.column("opacity_linear").values[1] = 1.5F;
  EXPECT_THAT(write(table, "a.csv"), HasSubstr(",opacity,opacity_linear,f_dc_0,"));
  EXPECT_EQ(write("a.csv", {"back.ply"}), table.bytes());
}

TEST_F(CsvFiles, WarnThatTheRenderModeIsLost) {
  PlyTable table(random_splats(2, 1));
  table.erase("scale_2");
  EXPECT_THAT(write(table, "a.csv"), AllOf(StartsWith(names_line), HasSubstr(",-Infinity,")));
  EXPECT_THAT(warning_codes(), ElementsAre("render_mode_lost"));
}

TEST_F(CsvFiles, HaveNoNameThatIsAFormulaOrSplitsACell) {
  PlyTable table({ball({1, 2, 3}, 1)});
  table.column("opacity").values = {0};
  for (const char* name :
       {"=SUM(A1,B1)", "-1", "a;@b", "\"c\"", "50%", "%3D", "d-e", "h\xc3\xb6he"})
    table.columns.push_back({name, {1}});
  EXPECT_THAT(write(table, "a.csv"),
              HasSubstr(",%3DSUM(A1%2CB1),%2D1,a%3B@b,%22c%22,50%,%253D,d-e,h\xc3\xb6he\n"));
  EXPECT_EQ(write("a.csv", {"back.ply"}), table.bytes());

  Random random(1);
  constexpr std::string_view kLetters = "=+-@,;\"%%235CD";
  for (int round = 0; round < 5000; ++round) {
    std::string name(1 + random.below(6), ' ');
    for (char& letter : name) letter = kLetters[random.below(kLetters.size())];
    const std::string cell = csv::escaped_name(name);
    ASSERT_EQ(cell.find_first_of(",;\""), std::string::npos) << name;
    ASSERT_NE(cell.find_first_of("=+-@"), 0) << name;
    ASSERT_EQ(csv::unescaped_name(cell), name);
  }
}

TEST_F(CsvFiles, AreReadInAnyOrderOfColumns) {
  std::string text = "f_dc_2,f_dc_1,f_dc_0,\"my \"\"own\"\", too\"";
  std::string values = "+.5,2.,1E1,NaN";
  for (size_t i = 72; i-- > 0;) {
    text += ',' + sh_column(i);
    values += fmt::format(",{}", i);
  }
  text += ",z,y,x,opacity,rot_0,rot_1,rot_2,rot_3,scale_0,scale_1,scale_2\n";
  const Scene scene = scene_of("a.csv", text + values + ",3,2,1,+Infinity,4,5,6,7,8,9,-1e39\n");
  const Splats expected{{{1, 2, 3}, {4, 5, 6, 7}, {8, 9, -kInfinity}, kInfinity, {10, 2, 0.5F}}};
  EXPECT_EQ(bytes_of(scene.splats), bytes_of(expected));
  EXPECT_THAT(scene.info.extra_columns, ElementsAre(ExtraColumn{"my_\"own\",_too"}));
  // Degree 4 is cut to 3.
  ASSERT_EQ(scene.sh_floats.size(), 45);
  for (size_t i = 0; i < 45; ++i) EXPECT_EQ(scene.sh_floats[i], i / 15 * 24 + i % 15);
}

TEST_F(CsvFiles, MayHaveTheirNamesInACommentAndNumbersBeyondADouble) {
  for (const std::string mark : {"# ", "//"}) EXPECT_EQ(values_in(mark + plain), values_in(plain));
  const auto with_extras = [&](const std::string& cells) {
    return values_in("a,b," + names_line + cells + row);
  };
  EXPECT_EQ(with_extras("1e-400,-1e400,"), with_extras("0,-Infinity,"));
}

TEST_F(CsvFiles, AreReadAsAnySpreadsheetSavesThem) {
  const std::string expected = values_in(plain);
  Random random(1);
  const auto pick = [&](const std::vector<std::string>& choices) {
    return choices[random.below(choices.size())];
  };
  for (int round = 0; round < 300; ++round) {
    const std::string separator = pick({",", ";", "\t", "|"});
    const std::string mark = pick({".", ","});
    const std::string quote = mark == separator ? "\"" : pick({"", "\"", " "});
    const std::string line_end = pick({"\n", "\r\n", "\r", "\r\r\n"});
    const std::string margin = pick({"", separator});
    const std::string empty_cells(2, separator[0]);
    const std::string tail = pick({"", empty_cells}) + line_end;
    const auto empty_row = [&] { return pick({"", line_end, empty_cells + tail}); };
    std::string text = pick({"", "\xef\xbb\xbf"});
    text += pick({"", fmt::format("sep={}{}", separator, line_end)});
    text += pick({"", "Scan of 1.5.2024, hall; x" + tail});
    text.append(empty_row()).append(margin).append(quote);
    for (const char letter : plain.substr(0, plain.size() - 1)) {
      text += letter == '.'    ? mark
              : letter == ','  ? fmt::format("{0}{1}{0}", quote, separator)
              : letter == '\n' ? fmt::format("{0}{1}{2}{3}{0}", quote, tail, empty_row(), margin)
                               : std::string{letter};
    }
    text.append(quote).append(tail).append(empty_row());
    ASSERT_EQ(error_of([&] { EXPECT_EQ(values_in(text), expected) << text; }), "no error") << text;
    ASSERT_THAT(open_scene(path("a.csv"))->description().warnings, IsEmpty());
  }
}

TEST_F(CsvFiles, MayNumberTheirRows) {
  EXPECT_EQ(values_in(',' + names_line + "0," + row + "1," + row),
            values_in(names_line + row + row));
}

TEST_F(CsvFiles, ThatAreWrongGetTheCauseAndTheLine) {
  const std::string semicolons = replaced(plain, ",", ";");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {names_line + ",,,\n", "no splats"},
           {std::string("\xff\xfex\0,\0", 6), "UTF-16"},
           {std::string("x\0,\0y\0", 6), "UTF-16"},
           {"PK\x03\x04", "workbook"},
           {"<!DOCTYPE html>", "HTML page"},
           {"scene,seconds\nhall,3\n", "no table of splats"},
           {"x,y,z,red\n1,2,3,4\n", "point cloud"},
           {'\n' + row + plain, "line 2 holds numbers, but no line above it names"},
           {replaced(plain, "(.+)", "\"$1\""), "line 1 has all names in one cell"},
           {replaced(plain, ",", " "), "line 1 has all names in one cell"},
           {replaced(plain, "^x,y,z", "X,Y,Z"), "write 'X' in lower case"},
           {replaced(plain, "scale_2", "depth"), "line 1 has no 'scale_2' column"},
           {replaced(plain, "f_dc_2", "y"), "line 1 names two columns 'y'"},
           {replaced(plain, "f_dc_2", "f_dc_2,f_rest_0"), "1 f_rest columns"},
           {replaced(plain, "f_dc_2", "f_dc_2,packed_position"), "rename it"},
           {replaced(plain, "4,5,", "4,,"), "line 3 has no value in column 'y'"},
           {replaced(plain, ",8.5", ""), "line 3 ends before column 'f_dc_2'"},
           {replaced(plain, "8.5", "8,5"), "line 3 has more values than line 1 has names"},
           {replaced(plain, "^x,", "x,,"), "line 2 has '2' in column 2, which has no name"},
           {replaced(plain, "4,5,", "4,5 m,"),
            "line 3 has '5 m' in column 'y', which is no number"},
           {replaced(plain, "4,5,", "4,+-5,"), "'+-5'"},
           {replaced(plain, "4,5,", "4,\"5,"), "line 3 has '\"5,6"},
           {replaced(plain, "-Infinity", "#NAME?"), "write -1e39"},
           {replaced(semicolons, "1\\.5", "1.234.567"), "thousands separators"},
           {replaced(semicolons, "1\\.5", "1.234,5"), "thousands separators"},
           {replaced(semicolons, "8\\.5", "1,234"), "line 2 has a number with a point and line 3"},
           {names_line + std::string(2 << 20, '1'), "over 1 MiB long"}})
    EXPECT_THAT(refusal_of("a.csv", text), HasSubstr(cause));
}

TEST_F(CsvFiles, NameTheFirstWrongLineOfALargeFile) {
  std::string text = "title\n" + names_line;
  // The empty lines fill whole pieces of the file.
  text += row + std::string(1'200'000, '\n');
  for (int i = 0; i < 20000; ++i) text += row;
  EXPECT_EQ(scene_of("a.csv", text).splats.size(), 20001);
  EXPECT_THAT(refusal_of("a.csv", text + "1,2\n" + text), HasSubstr("line 1220004 ends before"));
}

TEST_F(CsvFiles, ThatAreCutShortAreRefusedOrFlagged) {
  for (size_t length = 0; length < plain.size(); ++length) {
    const std::string text = plain.substr(0, length);
    if (text.ends_with('\n') || error_of([&] { values_in(text); }) != "no error") continue;
    EXPECT_THAT(messages_of(open_scene(path("a.csv"))->description().warnings),
                ElementsAre(HasSubstr("may be cut short")))
        << length;
  }
}

TEST_F(CsvFiles, ThatChangeWhileTheyAreReadAreRefused) {
  const std::unique_ptr<SplatSource> source = open_scene(save("a.csv", names_line + row + row));
  std::ofstream(path("a.csv")) << names_line << row << std::string(row.size(), '\n');
  EXPECT_THAT(error_of([&] { source->prepare(); }), HasSubstr("changed while it was read"));
}

}  // namespace
}  // namespace splatkiln::test
