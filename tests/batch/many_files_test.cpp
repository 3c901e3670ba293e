// A format of many files, in a program whose table has only that one: table_with_parts.cpp.
#include "batch/in_batch.hpp"

namespace splatkiln::test {
namespace {

class ManyFiles : public InBatch {
 protected:
  void save_scene_that_fails(const std::string& name) {
    PlyTable table(random_splats(200, 9));
    table.column("x").values[150] = 99;
    save(name, table.bytes());
  }

  // Each file's name and checksum, hidden ones included.
  std::string listing(const std::string& folder) {
    return sh("find " + folder + " -type f -exec cksum {} + | sort").out;
  }

  static constexpr const char* kRunBatch =
      "splatkiln_with_parts batch 'in/*.ply' --out out --formats parts.txt | "
      R"(jq -j -s 'sort_by(.name)[] | .error_code // .status, ":", (.outputs | length), " "')";
};

TEST_F(ManyFiles, AppearTogetherWithFewDescriptors) {
  ASSERT_TRUE(succeeds("ulimit -n 24; splatkiln_with_parts -w in/a.ply site/parts.txt"));
  EXPECT_EQ(sh("cd site; xargs ls <parts.txt | wc -l; find . -type f | wc -l").out, "200\n201\n");
}

TEST_F(ManyFiles, AFailureLeavesTheOldOnesAndNoNewFolder) {
  ASSERT_TRUE(succeeds("splatkiln_with_parts -w in/a.ply site/parts.txt"));
  const std::string before = listing("site");
  save_scene_that_fails("bad.ply");
  EXPECT_EQ(sh("splatkiln_with_parts -w bad.ply site/parts.txt").status, 1);
  EXPECT_EQ(listing("site"), before);
  EXPECT_EQ(sh("splatkiln_with_parts -w bad.ply new/parts.txt").status, 1);
  EXPECT_THAT(names(), ElementsAre("bad.ply", "in", "site"));
}

TEST_F(ManyFiles, APartThatExistsNeedsOverwrite) {
  const Finished run = sh(
      "mkdir -p site/1; echo mine >site/1/70.part; splatkiln_with_parts in/a.ply site/parts.txt");
  EXPECT_THAT(run.err, HasSubstr("site/1/70.part: the file already exists"));
  EXPECT_EQ(sh("find site -mindepth 1; cat site/1/*").out, "site/1\nsite/1/70.part\nmine\n");
}

TEST_F(ManyFiles, ABatchOwnsEachOfThem) {
  save_scene_that_fails("in/c.ply");
  EXPECT_EQ(sh(kRunBatch).out, "done:201 done:201 too_large:0 ");
  EXPECT_EQ(listing("out/c"), "");
  const std::string before = listing("out/b");
  std::filesystem::remove(path("out/b/2/120.part"));
  EXPECT_EQ(sh(kRunBatch).out, "skipped:201 done:201 too_large:0 ");
  EXPECT_EQ(listing("out/b"), before);
}

TEST_F(ManyFiles, ABatchSparesAPartThatItDidNotWrite) {
  ASSERT_TRUE(succeeds("mkdir -p out/a/1; echo mine >out/a/1/70.part"));
  EXPECT_EQ(sh(kRunBatch).out, "output_exists:0 done:201 done:201 ");
  EXPECT_EQ(sh("find out/a -type f -exec cat {} +").out, "mine\n");
}

}  // namespace
}  // namespace splatkiln::test
