// Many scenes at once in this process, where the sanitizers can watch.
#include "batch/batch.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

class BatchLanes : public InFolder {
 protected:
  // Returns all files' bytes, by their names.
  std::map<std::string, std::string> run(const std::string& folder, size_t scenes_at_once) {
    batch::Request request;
    request.sources = {path("*.ply")};
    request.out = path(folder);
    request.device.kind = DeviceRequest::Kind::kCpu;
    request.scenes_at_once = scenes_at_once;
    request.read_flags = [](const std::vector<std::string>& /*flags*/) {
      Job job;
      job.inputs.resize(1);
      job.fills.floor_fill = 0.2;
      return batch::Settings{job, {"compressed.ply", "voxel.json", "splat"}, {}};
    };
    std::map<std::string, std::string> files;
    const auto take = [&](const batch::Result& result, size_t /*ended*/, size_t /*total*/) {
      EXPECT_EQ(result.error_code, result.name == "bad" ? "bad_input" : "");
      for (const auto& output : result.outputs) {
        const std::string name = result.name + output.first;
        files[name] = read_file(std::filesystem::path(request.out) / name);
      }
    };
    JobListener unheard;
    EXPECT_EQ(run_batch(request, take, unheard).total(), 9);
    return files;
  }
};

TEST_F(BatchLanes, GiveTheFilesOfOneSceneAtATime) {
  save("bad.ply", "no scene");
  for (uint64_t i = 0; i < 8; ++i)
    save(std::to_string(i) + ".ply", PlyTable(random_splats(300, i, 0.2), 9).bytes());
  const auto alone = run("alone", 1);
  EXPECT_EQ(alone.size(), 8 * 4);
  EXPECT_TRUE(run("together", 4) == alone);
  EXPECT_TRUE(run("together", 4) == alone) << "when all are skipped";
}

}  // namespace
}  // namespace splatkiln::test
