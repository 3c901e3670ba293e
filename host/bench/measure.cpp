#include "bench/measure.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include "core/system_limits.hpp"
#include "io/memory_outputs.hpp"
#include "io/output_set.hpp"

namespace splatkiln::bench {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// Whole jobs and lone stages write the same files, under names of their own.
constexpr std::array<const char*, 3> kStems{"stages", "apart", "both"};
constexpr std::array<const char*, 3> kSuffixes{".compressed.ply", ".voxel.json", ".voxel.bin"};
constexpr const char* kSogName = "both.sog";

struct Lap {
  double seconds = 0;
  uint64_t peak_memory_bytes = 0;
  std::optional<GpuUse> gpu;
};

// Times one thing after another, and adds up those of one name. Its own bookkeeping is not timed.
class Stopwatch : public JobListener {
 public:
  void start(std::string_view name) {
    stop();
    running_ = &laps[std::string(name)];
    reset_peak_resident_bytes();
    started_ = Clock::now();
  }

  void stop() {
    if (running_ == nullptr) return;
    running_->seconds += std::chrono::duration<double>(Clock::now() - started_).count();
    running_->peak_memory_bytes = std::max(running_->peak_memory_bytes, peak_resident_bytes());
    running_ = nullptr;
  }

  void before_commit(const std::vector<Sink*>& /*files*/) override {
    if (splits_stages) stop();
  }

  void begin(Stage stage) override {
    if (splits_stages) start(stage_name(stage));
  }

  [[nodiscard]] bool wants_gpu_times() const override { return true; }

  void used_gpu(const GpuUse& use) override {
    running_->gpu = running_->gpu.value_or(GpuUse{}) + use;
  }

  bool splits_stages = false;
  std::map<std::string, Lap> laps;

 private:
  Lap* running_ = nullptr;
  Clock::time_point started_;
};

template <class Value>
double median(const std::vector<Lap>& laps, const Value& value_of) {
  std::vector<double> values(laps.size());
  std::transform(laps.begin(), laps.end(), values.begin(), value_of);
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void summarize(const std::vector<Lap>& laps, Row& row) {
  row.median_seconds = median(laps, [](const Lap& lap) { return lap.seconds; });
  row.least_seconds = row.most_seconds = row.median_seconds;
  GpuUse gpu{
      median(laps, [](const Lap& lap) { return lap.gpu.value_or(GpuUse{}).kernel_seconds; }),
      median(laps, [](const Lap& lap) { return lap.gpu.value_or(GpuUse{}).transfer_seconds; }), 0};
  for (const Lap& lap : laps) {
    row.least_seconds = std::min(row.least_seconds, lap.seconds);
    row.most_seconds = std::max(row.most_seconds, lap.seconds);
    row.peak_memory_bytes = std::max(row.peak_memory_bytes, lap.peak_memory_bytes);
    if (!lap.gpu) continue;
    gpu.peak_memory_bytes = std::max(gpu.peak_memory_bytes, lap.gpu->peak_memory_bytes);
    row.gpu = gpu;
  }
}

Row stage_row(Stage stage, uint64_t bytes) {
  Row row;
  row.name = stage_name(stage);
  row.bytes = bytes;
  return row;
}

Job writing(Job job, const fs::path& stem, std::span<const char* const> suffixes) {
  for (const char* suffix : suffixes) job.outputs.push_back(stem.string() + suffix);
  return job;
}

// The job writes to memory, and its files then go to the disk, so that no stage overlaps another.
std::vector<Row> run_stages(const Job& job, Stopwatch& watch) {
  MemoryOutputs memory;
  watch.splits_stages = true;
  const Report report = run_job(job, watch, memory);
  watch.splits_stages = false;
  OutputSet disk(/*overwrite=*/false);
  watch.start(stage_name(Stage::kWrite));
  for (const auto& file : memory.sinks) disk.add(file->name()).write(0, file->bytes());
  disk.commit();
  watch.stop();

  const uint64_t splats = report.splats_kept;
  const uint64_t voxel_bytes = report.outputs.back().bytes;
  return {stage_row(Stage::kRead, report.inputs.front().bytes),
          stage_row(Stage::kSort, splats * (sizeof(Float3) + sizeof(uint32_t))),
          stage_row(Stage::kPack, splats * (sizeof(Splat) + sizeof(PackedSplat))),
          stage_row(Stage::kRasterize, splats * sizeof(Splat) + voxel_bytes),
          stage_row(Stage::kCleanup, 2 * report.voxels->mixed_blocks * sizeof(uint64_t)),
          stage_row(Stage::kOctree, 2 * voxel_bytes),
          stage_row(Stage::kWrite, report.outputs.front().bytes + voxel_bytes)};
}

Row job_row(const std::string& name, const Report& report) {
  Row row;
  row.name = name;
  row.is_job = true;
  row.bytes = report.inputs.front().bytes;
  for (const Report::Output& output : report.outputs) row.bytes += output.bytes;
  return row;
}

Row run_whole(const std::string& name, const Job& job, Stopwatch& watch) {
  watch.start(name);
  const Report report = run_job(job, watch);
  watch.stop();
  return job_row(name, report);
}

// The palette takes far longer than all other rows, so it is timed within its one whole job.
std::vector<Row> run_sog(Job job, const fs::path& folder, Stopwatch& watch) {
  job.outputs = {folder / kSogName};
  job.order = std::nullopt;
  Stopwatch stages;
  stages.splits_stages = true;
  watch.start("sog");
  const Report report = run_job(job, stages);
  watch.stop();
  Lap& whole = watch.laps.at("sog");
  for (const auto& [name, lap] : stages.laps) {
    whole.peak_memory_bytes = std::max(whole.peak_memory_bytes, lap.peak_memory_bytes);
    if (lap.gpu) whole.gpu = whole.gpu.value_or(GpuUse{}) + *lap.gpu;
  }
  std::vector<Row> rows{job_row("sog", report)};
  if (report.sh_degree == 0) return rows;
  rows.push_back(stage_row(Stage::kPalette,
                           report.splats_kept * sh_per_splat(report.sh_degree) * sizeof(float)));
  watch.laps[rows.back().name] = stages.laps.at(rows.back().name);
  return rows;
}

std::vector<Row> run_once(const Job& job, const fs::path& folder, Stopwatch& watch) {
  // Replacing a file would add the time that it takes to free the old one.
  for (const std::string& name : measured_files()) fs::remove(folder / name);
  const std::span outputs = std::span(kSuffixes).first(2);
  const std::array jobs{
      run_whole("compress", writing(job, folder / kStems[1], outputs.first(1)), watch),
      run_whole("voxelize", writing(job, folder / kStems[1], outputs.last(1)), watch),
      run_whole("both", writing(job, folder / kStems[2], outputs), watch)};
  std::vector<Row> rows = run_stages(writing(job, folder / kStems[0], outputs), watch);
  rows.insert(rows.end(), jobs.begin(), jobs.end());
  std::ranges::move(run_sog(job, folder, watch), std::back_inserter(rows));
  std::ranges::stable_sort(rows, {}, &Row::is_job);
  return rows;
}

}  // namespace

std::vector<Row> measure(const Job& job, int repeats, const fs::path& folder) {
  fs::create_directories(folder);
  Stopwatch warm_up;
  std::vector<Row> rows = run_once(job, folder, warm_up);
  std::map<std::string, std::vector<Lap>> laps;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    Stopwatch watch;
    run_once(job, folder, watch);
    for (const auto& [name, lap] : watch.laps) laps[name].push_back(lap);
  }
  for (Row& row : rows) summarize(laps.at(row.name), row);
  return rows;
}

std::vector<std::string> measured_files() {
  std::vector<std::string> names;
  for (const char* stem : kStems) {
    for (const char* suffix : kSuffixes) names.push_back(std::string(stem) + suffix);
  }
  names.emplace_back(kSogName);
  return names;
}

}  // namespace splatkiln::bench
