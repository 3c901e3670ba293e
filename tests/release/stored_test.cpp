// The files in stored/ are the release's. It wrote them with these commands, and with kStoredBatch:
//   splatkiln demo room.compressed.ply --splats 1000 -H 1 -B -6,-1,-5,6,6,5
//   splatkiln room.compressed.ply room.voxel.json --voxel-size 0.25
#include "release/promises.hpp"

namespace splatkiln::test {
namespace {

// Its options are shuffled, repeated and short on purpose.
constexpr const char* kStoredBatch =
    "splatkiln batch scenes.jsonl --out done -H 0 --order morton --voxel-size 2 -S0,1,0,3 -q "
    "--voxel-opacity=0.2 --no-strict --voxel-size 0.5 -t 1,0,0 --order kd -Nm --threads 1";
constexpr const char* kStoredOutputs =
    "done/room.compressed.ply done/room.voxel.json done/room.voxel.bin done/town/hall.ply "
    "done/town/hall.voxel.json done/town/hall.voxel.bin done/town/hall.collision.glb";
constexpr const char* kStoredResults = R"([
    {"name": "gone", "status": "failed", "input": "gone.ply", "error": TEXT},
    {"name": "room", "status": "done", "input": "room.compressed.ply",
     "flags": ["--order=kd", "--no-strict", "--voxel-opacity=0.2", "--voxel-size=0.5",
               "--filter-harmonics=0", "--filter-sphere=0,1,0,3", "--translate=1,0,0",
               "--filter-nan", "--morton-order"],
     "outputs": [{"path": "room.compressed.ply"}, {"path": "room.voxel.json"},
                 {"path": "room.voxel.bin", "bytes": 620}],
     "report": {"splats": {"read": 994, "kept": 100}}},
    {"name": "town/hall", "status": "done", "printed": TEXT,
     "flags": ["--collision-mesh=faces", "--formats=voxel.json,ply", "--order=kd", "--no-strict",
               "--voxel-opacity=0.2", "--voxel-size=1", "--filter-harmonics=0",
               "--filter-sphere=0,1,0,3", "--translate=1,0,0", "--filter-nan", "--morton-order",
               "--rotate=-90,0,0", "--info=json"],
     "outputs": [{"path": "town/hall.ply"}, {"path": "town/hall.collision.glb"}]}])";

class ReleaseFiles : public Promises {
 protected:
  [[nodiscard]] nlohmann::json record_of(const std::string& scene) const {
    const auto lines = json_lines(load("done/.splatkiln/scenes/" + scene + ".jsonl"));
    return lines.at(lines.size() - 1);
  }

  static std::string task_in(const nlohmann::json& record) {
    return record.at("key").get<std::string>().substr(0, 16);
  }

  // The version is part of a task, so the digest for a later version has to be worked out.
  static std::string task_for(const nlohmann::json& record, const std::string& generator) {
    std::string text = generator + '\n' + record.at("source").get<std::string>();
    for (const nlohmann::json& flag : record.at("flags")) text += '\n' + flag.get<std::string>();
    return fnv_of(text);
  }
};

TEST_F(ReleaseFiles, AreValid) {
  EXPECT_TRUE(
      succeeds("splatkiln check room.compressed.ply room.voxel.json done/room.compressed.ply "
               "done/room.voxel.json done/town/hall.voxel.json"));
}

TEST_F(ReleaseFiles, OpenWhole) {
  expect_written(
      {{"o.ply", "a0e62876facf0a41", {"splatkiln --strict room.compressed.ply o.ply"}},
       {"o.ply", hash_of("done/town/hall.ply"), {"splatkiln --strict done/town/hall.ply o.ply"}},
       {"o.voxel.json o.voxel.bin",
        hash_of("room.voxel.json room.voxel.bin"),
        {"splatkiln --strict room.voxel.json o.voxel.json",
         "splatkiln --strict room.compressed.ply o.voxel.json --voxel-size 0.25"}}});
}

TEST_F(ReleaseFiles, AreWrittenAgainWithTheSameBytes) {
  expect_written({{"o.compressed.ply",
                   hash_of("room.compressed.ply"),
                   {"splatkiln demo o.compressed.ply --splats 1000 -H 1 -B -6,-1,-5,6,6,5"}}});
}

TEST_F(ReleaseFiles, OfABatchHaveASummary) {
  const Finished run = sh("splatkiln batch --summary done --json");
  EXPECT_EQ(run.status, 2) << run.err;
  EXPECT_EQ(json_lines(run.out).size(), 3);
  EXPECT_TRUE(has_shape(json_lines(run.out), kStoredResults));
  EXPECT_TRUE(
      has_shape(json_lines(run.out), R"([{"host": "node-1", "generator": "splatkiln 0.1.0"}])"));
  EXPECT_THAT(load("done/summary.html"), HasSubstr("town/hall"));

  const Finished table = sh("splatkiln batch --summary done");
  EXPECT_EQ(table.status, 2) << table.err;
  EXPECT_THAT(table.out, HasSubstr("town/hall"));
}

// A copy has new times, so the scenes run again, over files that the records own.
TEST_F(ReleaseFiles, OfABatchAreReplacedWithoutOverwrite) {
  const std::string before = hash_of(kStoredOutputs);
  const Finished run = sh(kStoredBatch);
  EXPECT_EQ(run.status, 2) << run.err;
  EXPECT_TRUE(has_shape(json_lines(run.out), kStoredResults));
  EXPECT_EQ(hash_of(kStoredOutputs), before);
  EXPECT_TRUE(has_shape(json_lines(sh(kStoredBatch).out), R"([{"name": "room", "status": "skipped"},
      {"name": "town/hall", "status": "skipped"}])"));
}

TEST_F(ReleaseFiles, OfABatchAreLeftAloneWithoutItsRecords) {
  const Finished run = sh(std::string("rm -r done/.splatkiln; ") + kStoredBatch);
  EXPECT_TRUE(has_shape(json_lines(run.out), R"([{"name": "room", "status": "failed"},
      {"name": "town/hall", "status": "failed"}])"));
}

TEST_F(ReleaseFiles, OfABatchAreNoInputsOfIt) {
  const Finished run = sh("splatkiln batch '**/*.ply' --out done --formats compressed.ply");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(json_lines(run.out).size(), 1);
}

TEST_F(ReleaseFiles, OfABatchHaveTheSameTasksHoweverTheyAreSpelt) {
  const std::vector<nlohmann::json> stored{record_of("room"), record_of("town/hall"),
                                           record_of("gone")};
  EXPECT_EQ(task_in(stored[0]), "bc04d15863173ea1");
  for (const nlohmann::json& record : stored)
    EXPECT_EQ(task_in(record), task_for(record, "splatkiln 0.1.0"));

  for (const std::string command :
       {kStoredBatch,
        "splatkiln batch --voxel-size=0.5 --strict --filter-harmonics=0 -w --jobs 1 --order=kd "
        "--filter-sphere 0,1,0,3 --no-strict --translate 1,0,0 --verbose -g cpu --filter-nan "
        "--gpu-memory 1G -o done --shard 0/1 --no-tty --json -m ./scenes.jsonl --voxel-opacity "
        "0.2"}) {
    EXPECT_EQ(sh("rm -r done; " + command).status, 2) << command;
    for (const nlohmann::json& old : stored) {
      const nlohmann::json record = record_of(old.at("name"));
      EXPECT_EQ(record.at("flags"), old.at("flags")) << command;
      EXPECT_EQ(task_in(record), task_for(old, record.at("generator"))) << command;
    }
  }
}

TEST_F(ReleaseFiles, OfABatchSpellOutEveryKindOfFlagTheSameWay) {
  const Finished run = sh(
      "splatkiln batch room.compressed.ply --out o --voxel-walk 0 -L0 -F --formats PLY -s .5 -i 2 "
      "--ply-inria --no-ply-inria -C 1,0.5 --seed-pos AUTO --no-morton-order --voxel-carve -pa=1 "
      "--min-area 2 --stats --no-publish -V x,lt,9 --memory -B ,,,,, -r 0,90,0 -s .5");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_TRUE(has_shape(json_lines(run.out), R"([{"flags": ["--formats=PLY", "--memory",
      "--min-area=2", "--no-morton-order", "--params=a=1", "--no-ply-inria", "--no-publish",
      "--seed-pos=AUTO", "--select-lod=0", "--sh-iterations=2", "--voxel-carve", "--voxel-walk=0",
      "--filter-floaters", "--scale=.5", "--filter-cluster=1,0.5", "--stats",
      "--filter-value=x,lt,9", "--filter-box=,,,,,", "--rotate=0,90,0", "--scale=.5"]}])"));
}

}  // namespace
}  // namespace splatkiln::test
