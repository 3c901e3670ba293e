#include "bench/bench.hpp"

#include <nlohmann/json.hpp>

#include "bench/measure.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

class Benchmarks : public InFolder {
 protected:
  Benchmarks() {
    job.device.kind = DeviceRequest::Kind::kCpu;
    job.threads = 3;
    job.inputs = {{save("a<b>&\xff.ply", PlyTable(random_splats(1000, 1), 9).bytes())}};
  }

  Job job;
  JobListener unheard;
};

TEST_F(Benchmarks, CoverEachStageAndJob) {
  const bench::Results results = bench::run(job, {3, false}, path(""), unheard);
  std::vector<std::string> rows;
  for (const bench::Row& row : results.whole.at(0).rows) {
    rows.push_back(row.name);
    EXPECT_TRUE(row.least_seconds <= row.median_seconds && row.median_seconds <= row.most_seconds);
    EXPECT_GT(row.bytes, 0);
    EXPECT_GT(row.peak_memory_bytes, 0);
  }
  EXPECT_THAT(rows, ElementsAre("read", "sort", "pack", "rasterize", "cleanup", "octree", "write",
                                "palette", "compress", "voxelize", "both", "sog"));
  EXPECT_THAT(to_text(results), HasSubstr("1000 splats on CPU (3 threads"));
  const auto read = nlohmann::json::parse(to_json(results))["results"][0]["stages"]["read"];
  EXPECT_DOUBLE_EQ(read["splats_per_second"], 1000 / read["median_seconds"].get<double>());
}

TEST_F(Benchmarks, SweepSplatsAndThreads) {
  const bench::Results results = bench::run(job, {1, true}, path(""), unheard);
  std::vector<uint64_t> swept;
  swept.reserve(results.by_splats.size());
  for (const bench::Measurement& one : results.by_splats) swept.push_back(one.splats);
  for (const bench::Measurement& one : results.by_threads) swept.push_back(one.threads);
  EXPECT_THAT(swept, ElementsAre(63, 125, 250, 500, 1000, 1, 2, 3));
  EXPECT_THAT(to_svg(results),
              AllOf(StartsWith("<svg "), HasSubstr("a&lt;b&gt;&amp;\xef\xbf\xbd.ply"),
                    Not(HasSubstr("nan"))));
}

TEST_F(Benchmarks, MeasureTheOrderThatWasAskedFor) {
  job.order = SplatOrder::kKd;
  bench::run(job, {1, false}, path(""), unheard);
  job.outputs = {path("kd.compressed.ply")};
  run_job(job, unheard);
  EXPECT_TRUE(
      same_bytes(load("expected/" + bench::measured_files()[0]), load("kd.compressed.ply")));
}

TEST_F(Benchmarks, FailOnOneDifferentByte) {
  bench::run(job, {1, false}, path(""), unheard);
  for (const std::string& name : bench::measured_files()) {
    std::filesystem::copy(path("expected"), path("copy"),
                          std::filesystem::copy_options::overwrite_existing |
                              std::filesystem::copy_options::recursive);
    std::string bytes = load("copy/" + name);
    bytes.back() ^= 1;
    save("copy/" + name, bytes);
    EXPECT_THAT(error_of([&] { bench::require_same_files(path("expected"), path("copy"), {}); }),
                HasSubstr("wrote a different"))
        << name;
  }
}

}  // namespace
}  // namespace splatkiln::test
