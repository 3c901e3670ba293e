// The keys of the release's JSON, with their types, and their values where those are promised.
#include <fmt/format.h>

#include "release/promises.hpp"

namespace splatkiln::test {
namespace {

constexpr const char* kSplatCounts = R"({"read": COUNT, "kept": COUNT, "filtered": COUNT,
    "dropped": COUNT, "sh_degree": COUNT, "dropped_by_cause": {"position": COUNT,
    "rotation": COUNT, "scale": COUNT, "opacity": COUNT, "colour": COUNT, "harmonics": COUNT}})";
constexpr const char* kWalkCheck = R"({"walkable": true, "reason": "", "spawn_valid": true,
    "spawn": POINT, "reachable_area": NUMBER, "floor_area": NUMBER, "share": NUMBER, "falls": []})";
constexpr const char* kAnyResult = R"({"version": 1, "name": TEXT, "status": TEXT, "input": TEXT,
    "flags": LIST, "warnings": LIST, "outputs": LIST, "seconds": NUMBER, "host": TEXT,
    "generator": TEXT})";

class ReleaseJson : public Promises {
 protected:
  void SetUp() override {
    Promises::SetUp();
    make_scenes();
  }

  std::string printed_by(const std::string& arguments, int status = 0) {
    const Finished run = sh("splatkiln " + arguments);
    EXPECT_EQ(run.status, status) << arguments << '\n' << run.err;
    return run.out;
  }
  nlohmann::json json_from(const std::string& arguments, int status = 0) {
    return nlohmann::json::parse(printed_by(arguments, status));
  }
  [[nodiscard]] nlohmann::json json_in(const std::string& file) const {
    return nlohmann::json::parse(load(file));
  }

  // Each of `keys` has this shape.
  static void expect_each(const nlohmann::json& object, const std::vector<std::string>& keys,
                          const std::string& shape) {
    for (const std::string& key : keys)
      EXPECT_TRUE(has_shape(object, fmt::format(R"({{"{}": {}}})", key, shape)));
  }

  static void expect_errors(const nlohmann::json& errors) {
    expect_each(errors, {"position", "scale", "rotation", "colour", "opacity", "sh"},
                R"({"rms": NUMBER, "p99": NUMBER, "max": NUMBER})");
  }

  static void expect_report(const nlohmann::json& report, const std::vector<std::string>& stages) {
    EXPECT_TRUE(has_shape(report, R"({"version": 1, "generator": TEXT,
        "device": {"kind": "cpu", "description": TEXT, "reason": TEXT, "threads": COUNT,
                   "simd": TEXT},
        "inputs": [{"path": TEXT, "format": TEXT, "bytes": COUNT, "splats": COUNT}],
        "outputs": [{"path": TEXT, "bytes": COUNT}], "warnings": LIST,
        "total_seconds": NUMBER, "peak_memory_bytes": COUNT})"));
    EXPECT_TRUE(has_shape(report.at("splats"), kSplatCounts));
    expect_each(report.at("stage_seconds"), stages, "NUMBER");
  }
};

TEST_F(ReleaseJson, OfAConversionsReport) {
  printed_by("odd.ply -V heat,gt,0.5 -o o.compressed.ply -o o.ply --report r.json --threads 1");
  const nlohmann::json report = json_in("r.json");
  expect_report(report, {"read", "sort", "pack", "compare", "write"});
  EXPECT_TRUE(has_shape(report, R"({"device": {"threads": 1}, "warnings": [TEXT],
      "inputs": [{"path": "odd.ply", "format": "ply", "bytes": 29439, "splats": 300}],
      "splats": {"read": 300, "kept": 140, "filtered": 159, "dropped": 1, "sh_degree": 1,
                 "dropped_by_cause": {"position": 1}},
      "outputs": [{"path": "o.compressed.ply", "order": "morton"}, {"path": "o.ply"}]})"));
  for (const nlohmann::json& output : report.at("outputs")) {
    EXPECT_EQ(output.at("bytes"), load(output.at("path")).size());
    if (output.at("path") == "o.compressed.ply") expect_errors(output.at("errors"));
  }
}

TEST_F(ReleaseJson, OfVoxelsWithStepsAndTheirReport) {
  printed_by(
      "flat.ply -F 0.5 o.voxel.json --report r.json --voxel-size 0.2 --voxel-opacity 0.3 "
      "--voxel-model watertight --voxel-box -7,-2,-6,7,7,6 --voxel-min-island 0.01 "
      "--voxel-external-fill --voxel-floor-fill 0.5 --voxel-carve --voxel-walk "
      "--seed-pos -1,1.3,0 --collision-mesh faces");
  const nlohmann::json report = json_in("r.json");
  expect_report(report, {"read", "edit", "rasterize", "cleanup", "octree", "fill", "carve", "walk",
                         "mesh", "write"});
  EXPECT_TRUE(has_shape(report, R"({"voxels": {"size": 0.2, "opacity": 0.3, "model": "watertight",
      "box": {"min": [-7.0, -2.0, -6.0], "max": [7.0, 7.0, 6.0]}, "min_island": 0.01,
      "external_fill": 1.6, "floor_fill": 0.5, "carve": {"height": 1.6, "radius": 0.2},
      "walk": {"height": 1.7, "radius": 0.2, "step": 0.3}, "seed": POINT, "grid": BOX,
      "tree_depth": COUNT, "nodes": COUNT, "mixed_blocks": COUNT,
      "mesh": {"shape": "faces", "vertices": COUNT, "triangles": COUNT}},
      "outputs": [{"path": "o.voxel.json"}, {"path": "o.voxel.bin"}, {"path": "o.collision.glb"}]})"));
  EXPECT_TRUE(has_shape(json_in("o.voxel.json"), kVoxelHeaderShape));
  EXPECT_TRUE(has_shape(json_in("o.voxel.json"), R"({"asset": {"generator": TEXT}})"));

  printed_by("room.voxel.json -w o.voxel.json --report r.json --collision-mesh");
  EXPECT_TRUE(has_shape(json_in("r.json"), R"({"inputs": [{"format": "voxel"}], "voxels": {
      "size": 0.25, "tree_depth": 4, "nodes": 1072, "mixed_blocks": 830,
      "mesh": {"shape": "smooth"}}})"));
}

TEST_F(ReleaseJson, OfPublishAndPreview) {
  printed_by("publish flat.ply o --voxel-size 0.1");
  const nlohmann::json report = json_in("o/report.json");
  expect_report(report, {"read", "sort", "pack", "rasterize", "walk", "preview", "write"});
  EXPECT_TRUE(has_shape(report.at("walk"), kWalkCheck));
  EXPECT_TRUE(has_shape(report, R"({"voxels": {"sealed": true, "model": "standard", "box": BOX,
      "min_island": 0.008, "seed": POINT}, "outputs": [
      {"path": "o/scene.compressed.ply", "order": "kd", "errors": {"sh": null}},
      {"path": "o/scene.voxel.json"}, {"path": "o/scene.voxel.bin"}, {"path": "o/settings.json"},
      {"path": "o/preview.png"}]})"));
  EXPECT_TRUE(has_shape(json_in("o/settings.json"), kSettingsShape));

  printed_by("publish room.compressed.ply p --voxel-size 0.25 --voxel-model standard");
  EXPECT_TRUE(has_shape(json_in("p/report.json"),
                        R"({"voxels": {"sealed": false}, "outputs": [{"order": "input"}]})"));

  printed_by("preview room.voxel.json o.png --report r.json");
  EXPECT_TRUE(has_shape(json_in("r.json").at("walk"), kWalkCheck));
  EXPECT_THAT(load("o.png"), StartsWith("\x89PNG"));
}

TEST_F(ReleaseJson, OfInfoAndStats) {
  const std::string info = R"({"format": "ply", "gaussian": true, "numGaussians": 300,
      "numLods": 1, "lodCounts": [300], "shBands": 1, "model": TEXT, "layers": [TEXT],
      "extraColumns": [{"name": "heat", "type": "float32"}]})";
  EXPECT_TRUE(has_shape(json_from("odd.ply --info json null"), info));
  const nlohmann::json stats = json_from("odd.ply --stats json null");
  EXPECT_TRUE(has_shape(stats, info));
  EXPECT_TRUE(has_shape(stats, R"({"stats": [{"lod": 0, "numGaussians": 300, "columns": [TEXT],
      "fillRatio": NUMBER, "data": {"min": [NUMBER], "max": [NUMBER], "median": [NUMBER],
      "mean": [NUMBER], "stdDev": [NUMBER], "nanCount": [COUNT], "infCount": [COUNT],
      "histogram": [[COUNT]]}}]})"));
}

TEST_F(ReleaseJson, OfInspect) {
  const nlohmann::json found = json_from("inspect flat.ply --json --ceiling-height 2.6");
  EXPECT_TRUE(has_shape(found, R"({"version": 1, "bounds": BOX, "dense_bounds": BOX,
      "outliers": COUNT, "giants": {"count": COUNT, "least_sigma": NUMBER, "largest_sigma": NUMBER},
      "up": {"direction": POINT, "sure": TRUTH, "doubt": TEXT}, "floor": NUMBER, "ceiling": NUMBER,
      "voxels": {"size": NUMBER, "whole": {"nodes": COUNT, "fits": true},
                 "dense": {"nodes": COUNT, "fits": true}},
      "flags": [TEXT], "notes": LIST})"));
  EXPECT_TRUE(has_shape(found.at("splats"), kSplatCounts));
}

TEST_F(ReleaseJson, OfCompare) {
  printed_by("a.ply o.compressed.ply");
  const nlohmann::json scenes = json_from("compare a.ply o.compressed.ply --json");
  EXPECT_TRUE(has_shape(scenes, R"({"version": 1, "kind": "splats", "a": {"path": "a.ply"},
      "in_both": 700, "only_in_a": 0, "only_in_b": 0})"));
  expect_each(scenes, {"a", "b"},
              R"({"path": TEXT, "format": "ply", "bytes": COUNT, "splats": 700, "sh_degree": 3})");
  expect_errors(scenes.at("errors"));

  printed_by("room.compressed.ply o.voxel.json --voxel-size 0.25 --voxel-opacity 0.5");
  const nlohmann::json voxels = json_from("compare room.voxel.json o.voxel.json --json");
  EXPECT_TRUE(has_shape(voxels, R"({"version": 1, "kind": "voxels", "a": {"voxels": 18726},
      "in_both": COUNT, "only_in_a": COUNT, "only_in_b": COUNT, "intersection_over_union": NUMBER})"));
  expect_each(
      voxels, {"a", "b"},
      R"({"path": TEXT, "format": "voxel", "bytes": COUNT, "voxels": COUNT, "voxel_size": 0.25})");
}

TEST_F(ReleaseJson, OfCheck) {
  save("bad.compressed.ply", load("room.compressed.ply").substr(0, 9000));
  EXPECT_TRUE(has_shape(
      json_lines(
          printed_by("check --json room.compressed.ply bad.compressed.ply room.voxel.json", 1)),
      R"([{"path": "room.compressed.ply", "valid": true}, {"path": "room.voxel.json", "valid": true},
          {"path": "bad.compressed.ply", "valid": false, "reason": TEXT}])"));

  const nlohmann::json walk = json_from("check --json --walk room.voxel.json");
  EXPECT_TRUE(has_shape(walk, kWalkCheck));
  EXPECT_TRUE(has_shape(walk, R"({"path": "room.voxel.json", "valid": true,
      "spawn": [-1.625, 0.25, -0.375], "reachable_area": 23.25, "floor_area": 89.5})"));
  EXPECT_TRUE(has_shape(
      json_from("check --json --walk room.voxel.json --seed-pos 50,0,0", 1),
      R"({"valid": true, "walkable": false, "reason": TEXT, "spawn_valid": false, "spawn": null})"));

  printed_by("flat.ply -B -4,-1,-3,0,0.1,3 o.voxel.json --voxel-size 0.2");
  EXPECT_TRUE(has_shape(json_from("check --json --walk o.voxel.json", 1),
                        R"({"walkable": false, "falls": [POINT]})"));
}

TEST_F(ReleaseJson, OfQuery) {
  const std::vector<std::array<std::string, 2>> table{
      {"--point 0,1,0", R"({"solid": false})"},
      {"--point 0,0,0", R"({"solid": true})"},
      {"--ray -1,2,0,0,-1,0",
       R"({"hit": true, "distance": 1.75, "point": [-1.0, 0.25, 0.0], "normal": [0.0, 1.0, 0.0]})"},
      {"--ray -1,2,0,0,-1,0,1.5", R"({"hit": false})"},
      {"--sphere -1,1,0,0.8", R"({"hit": true, "depth": 0.05, "point": [-1.0, 0.25, 0.0],
           "normal": [0.0, 1.0, 0.0], "push": [0.0, 0.05, 0.0]})"},
      {"--sphere 0,0,0,0.1", R"({"hit": true, "normal": [0.0, 0.0, 0.0], "push": null})"},
      {"--capsule -1,1.25,0,0.7,0.4", R"({"hit": true, "depth": 0.1, "push": POINT})"},
      {"--capsule -1,1.5,0,0.6,0.6", R"({"hit": false})"},
      {"--point 50,0,0", R"({"solid": false})"}};
  std::string arguments = "query room.voxel.json";
  for (const auto& row : table) arguments += ' ' + row[0];
  const std::vector<nlohmann::json> answers = json_lines(printed_by(arguments));
  ASSERT_EQ(answers.size(), table.size());
  for (size_t i = 0; i < table.size(); ++i)
    EXPECT_TRUE(has_shape(answers[i], table[i][1])) << table[i][0];
  EXPECT_TRUE(has_shape(json_from("query room.voxel.json --point 50,0,0 --outside solid"),
                        R"({"solid": true})"));
}

TEST_F(ReleaseJson, OfBench) {
  const nlohmann::json found =
      json_from("bench --splats 100 --voxel-size 2 --repeats 1 --threads 2 --sweep --json");
  EXPECT_TRUE(has_shape(found, R"({"version": 1, "generator": TEXT, "processor": TEXT,
      "threads": COUNT, "repeats": 1, "gpu_start_seconds": {}, "why_no_gpu": TEXT})"));
  expect_each(found, {"results", "by_splats", "by_threads"}, R"([{"scene": "demo", "splats": 100,
      "device": "cpu", "description": TEXT, "threads": COUNT, "stages": {}, "jobs": {}}])");
  const std::string row = R"({"median_seconds": NUMBER, "least_seconds": NUMBER,
      "most_seconds": NUMBER, "splats_per_second": NUMBER, "gigabytes_per_second": NUMBER,
      "peak_memory_bytes": COUNT})";
  const nlohmann::json& result = found.at("results").at(0);
  expect_each(result.at("stages"),
              {"read", "sort", "pack", "rasterize", "cleanup", "octree", "write"}, row);
  expect_each(result.at("jobs"), {"compress", "voxelize", "both"}, row);
}

TEST_F(ReleaseJson, OfAGpusWork) {
  if (!succeeds("command -v splatkiln_on_host_cuda")) GTEST_SKIP() << "needs OpenMP";
  ASSERT_TRUE(
      succeeds("unset CUDA_VISIBLE_DEVICES; "
               "splatkiln_on_host_cuda --device cuda b.ply -o o.compressed.ply -o o.voxel.json "
               "--voxel-size 0.5 --report r.json; "
               "splatkiln_on_host_cuda bench b.ply --device cuda --voxel-size 0.5 --repeats 1 "
               "--json >b.json"));
  const nlohmann::json report = json_in("r.json");
  EXPECT_TRUE(has_shape(
      report, R"({"device": {"kind": "cuda"}, "stage_seconds": {"device_start": NUMBER}})"));
  expect_each(
      report.at("gpu_stages"), {"sort", "pack", "rasterize"},
      R"({"kernel_seconds": NUMBER, "transfer_seconds": NUMBER, "peak_memory_bytes": COUNT})");
  EXPECT_TRUE(has_shape(json_in("b.json"), R"({"gpu_start_seconds": {"cuda:0": NUMBER},
      "results": [{"device": "cuda:0", "stages": {"sort": {"gpu": {"kernel_seconds": NUMBER,
      "transfer_seconds": NUMBER, "peak_memory_bytes": COUNT, "times_the_cpu": NUMBER}}}}]})"));
}

TEST_F(ReleaseJson, OfABatchAndItsJournal) {
  save("bad.ply", "not a scene");
  const std::string batch = "batch odd.ply bad.ply --out o --formats ply --info";
  const std::vector<nlohmann::json> results = json_lines(printed_by(batch, 2));
  ASSERT_EQ(results.size(), 2);
  const std::string done = R"({"name": "odd", "status": "done", "input": "odd.ply",
      "flags": ["--formats=ply", "--info"], "error": null, "warnings": [TEXT], "printed": TEXT,
      "outputs": [{"path": "odd.ply", "bytes": COUNT}], "report": {"outputs": [{"path": "o/odd.ply"}]}})";
  const std::string failed =
      R"({"name": "bad", "status": "failed", "error": TEXT, "outputs": [], "report": null})";
  EXPECT_TRUE(has_shape(results, fmt::format("[{}, {}]", done, failed)));
  for (const nlohmann::json& result : results) {
    EXPECT_TRUE(has_shape(result, kAnyResult));
    if (result.at("name") == "odd") expect_report(result.at("report"), {"read", "write"});
  }

  const std::vector<nlohmann::json> journal = json_lines(load("o/.splatkiln/scenes/odd.jsonl"));
  ASSERT_THAT(journal, Not(IsEmpty()));
  EXPECT_TRUE(has_shape(journal.front(), R"({"status": "unfinished", "owned": [".ply"]})"));
  EXPECT_TRUE(has_shape(journal.back(), kAnyResult));
  EXPECT_TRUE(has_shape(journal.back(), done));
  EXPECT_TRUE(has_shape(journal.back(), R"({"key": TEXT, "source": "../odd.ply", "owned": [".ply"],
      "stamps": {".ply": [COUNT, COUNT]}})"));

  EXPECT_TRUE(
      has_shape(json_lines(printed_by(batch, 2)), R"([{"name": "odd", "status": "skipped"}])"));
  EXPECT_TRUE(has_shape(json_lines(printed_by("batch --summary o --json", 2)),
                        fmt::format("[{}, {}]", done, failed)));
}

}  // namespace
}  // namespace splatkiln::test
