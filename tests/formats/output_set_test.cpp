#include "io/output_set.hpp"

#include "formats/voxel/voxel_writer.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

namespace fs = std::filesystem;

using Outputs = InFolder;

TEST_F(Outputs, AppearTogetherOnCommit) {
  save("a", "old");
  fs::permissions(path("a"), fs::perms::owner_read | fs::perms::owner_write);
  {
    OutputSet set(true);
    set.add_header(path("a")).write_text(0, "new");
    set.add(path("made/deep/b")).write_text(0, "other");
    EXPECT_EQ(load("a"), "old");
    set.commit();
  }
  EXPECT_EQ(load("a") + load("made/deep/b"), "newother");
  EXPECT_THAT(names(), ElementsAre("a", "made"));
  EXPECT_EQ(fs::status(path("a")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Outputs, LeaveNothingWithoutACommit) {
  save("a", "old");
  {
    OutputSet set(true);
    set.add(path("a")).write_text(0, "new");
    set.add(path("made/deep/b"));
  }
  EXPECT_EQ(load("a"), "old");
  EXPECT_THAT(names(), ElementsAre("a"));
}

TEST_F(Outputs, AreCheckedBeforeTheWork) {
  save("old", "old");
  fs::create_directory(path("folder"));
  const auto refusal = [&](bool overwrite, const std::string& name) {
    return error_of([&] {
      OutputSet set(overwrite);
      set.add(path("first"));
      set.add(path(name));
    });
  };
  EXPECT_THAT(refusal(false, "old"), AllOf(StartsWith(path("old")), HasSubstr("pass -w")));
  EXPECT_THAT(refusal(false, "absent/new"), HasSubstr("folder doesn't exist"));
  EXPECT_THAT(refusal(true, "folder"), HasSubstr("this is a folder"));
  EXPECT_THAT(refusal(true, "old/new"), HasSubstr("Not a directory"));
  EXPECT_THAT(refusal(true, "folder/../first"), HasSubstr("two outputs"));
  EXPECT_THAT(refusal(true, std::string(300, 'x')), HasSubstr("too long"));
  EXPECT_THAT(names(), ElementsAre("folder", "old"));
}

TEST_F(Outputs, DoNotReplaceAFileThatAppearedMeanwhile) {
  OutputSet set(false);
  set.add(path("a"));
  save("a", "theirs");
  EXPECT_THAT(error_of([&] { set.commit(); }), HasSubstr("already exists"));
  EXPECT_EQ(load("a"), "theirs");
}

TEST_F(Outputs, AreRestoredIfAnyRenameFails) {
  for (const std::string lost : {"header", "data", "other"}) {
    for (const std::string name : {"header", "data", "other"}) save(name, "old");
    {
      OutputSet set(true);
      set.add_header(path("header"));
      set.add(path("data"));
      set.add(path("other"));
      for (const std::string& name : names()) {
        if (name.starts_with("." + lost)) fs::remove(path(name));
      }
      EXPECT_THAT(error_of([&] { set.commit(); }), HasSubstr("cannot give the finished file"));
    }
    EXPECT_EQ(load("header") + load("data") + load("other"), "oldoldold") << lost;
    EXPECT_EQ(names().size(), 3);
  }
}

TEST_F(Outputs, ClearADeadRunsFilesButNotALiveOnes) {
  save(".a.splatkiln-0123456789abcdef", "left by a kill");
  OutputSet first(true);
  first.add(path("a")).write_text(0, "first");
  EXPECT_EQ(names().size(), 1);
  OutputSet second(true);
  second.add(path("a")).write_text(0, "second");
  second.commit();
  first.commit();
  EXPECT_EQ(load("a"), "first");
}

TEST_F(Outputs, WriteThroughALink) {
  fs::create_symlink(save("real", "old"), path("link"));
  OutputSet set(true);
  set.add(path("link")).write_text(0, "new");
  set.commit();
  EXPECT_EQ(load("real"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
}

TEST(VoxelHeader, PrintsNumbersAsJavaScriptDoes) {
  for (const auto& [number, text] :
       std::vector<std::pair<double, std::string>>{{-0.0, "0"},
                                                   {4, "4"},
                                                   {0.1 + 0.2, "0.30000000000000004"},
                                                   {1e-6, "0.000001"},
                                                   {-1e-7, "-1e-7"},
                                                   {1.5e-10, "1.5e-10"},
                                                   {1e20, "100000000000000000000"},
                                                   {1e21, "1e+21"}}) {
    EXPECT_EQ(javascript_number(number), text);
  }
}

}  // namespace
}  // namespace splatkiln::test
