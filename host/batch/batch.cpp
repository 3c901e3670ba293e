#include "batch/batch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <condition_variable>
#include <thread>

#include "batch/journal.hpp"
#include "batch/scene_run.hpp"
#include "core/parallel.hpp"
#include "core/system_limits.hpp"
#include "cuda/backend.hpp"
#include "device/device_cost.hpp"
#include "io/output_set.hpp"

namespace splatkiln::batch {
namespace {

// One reads or writes while the other computes.
constexpr size_t kScenesPerDevice = 2;
// Its journal, inputs, outputs and folders, with room to spare.
constexpr size_t kFilesPerScene = 24;

bool is_plain_ply(const PlannedScene& scene) {
  return format_of(scene.inputs[0]) == output_format_named("ply");
}

// A generous guess: a job takes up to 320 bytes a splat, of which a plain PLY stores at least 56,
// and the tightest format about 10.
uint64_t memory_for(const PlannedScene& scene) {
  return scene.bytes * (is_plain_ply(scene) ? 6 : 32);
}

// By the journal alone. When the scene runs, its output files are checked too, and a journal that
// cannot be read is reported.
bool seems_done(const PlannedScene& scene, const OutFolder& out) {
  try {
    const std::optional<Result> last = Journal::last_in(out.journal(scene.name), scene.name);
    return last && last->status == Status::kDone && last->key.starts_with(scene.task());
  } catch (const Error&) {
    return false;
  }
}

// Guessed from the files' sizes, since a bad file must fail only when its own turn comes.
bool are_worth_starting_gpu(int gpu, std::span<const PlannedScene> scenes, const OutFolder& out) {
  const int cores = available_threads();
  double seconds = 0;
  for (const PlannedScene& scene : scenes) {
    if (seems_done(scene, out)) continue;
    const Settings& settings = *scene.settings;
    Workload workload = settings.workload();
    // Between the bytes of a splat without harmonics and of one with all of them.
    workload.splats = scene.bytes / (is_plain_ply(scene) ? 120 : 20);
    seconds +=
        seconds_saved_by_gpu(workload, settings.job.threads > 0 ? settings.job.threads : cores);
    if (is_worth_starting_gpu(gpu, seconds)) return true;
  }
  return false;
}

GpuPool start_gpus(const Request& request, std::span<const PlannedScene> scenes,
                   const OutFolder& out, JobListener& listener) {
  if (request.device.kind == DeviceRequest::Kind::kAuto && cuda::is_built() &&
      !are_worth_starting_gpu(request.device.gpu, scenes, out))
    return {request.device, GpuPool::OnDemand{}, listener};
  return {request.device, request.takes_all_gpus, listener};
}

OutFolder::Tasks tasks_of(const std::vector<PlannedScene>& scenes) {
  OutFolder::Tasks tasks;
  for (const PlannedScene& scene : scenes) tasks[scene.name] = scene.task();
  return tasks;
}

std::vector<PlannedScene> take_share(std::vector<PlannedScene> all, const Shard& shard) {
  std::vector<Load> loads;
  loads.reserve(all.size());
  for (const PlannedScene& scene : all) loads.push_back({scene.name, scene.bytes});
  std::vector<PlannedScene> share;
  for (const size_t place : share_of(loads, shard)) share.push_back(std::move(all[place]));
  return share;
}

class Lanes {
 public:
  using Run = std::function<std::optional<Result>(const PlannedScene&, Turn)>;

  Lanes(std::span<const PlannedScene> scenes, Run run, const TakeResult& take)
      : scenes_(scenes), run_(std::move(run)), take_(take) {}

  Tally run(size_t lanes) {
    {
      std::vector<std::jthread> threads;
      while (threads.size() + 1 < std::min(lanes, scenes_.size()))
        threads.emplace_back([this] { run_lane(); });
      run_lane();
    }
    if (failure_) std::rethrow_exception(failure_);
    // The largest is the likeliest to kill the process.
    std::sort(put_off_.begin(), put_off_.end(), [](const PlannedScene* a, const PlannedScene* b) {
      return std::tie(a->bytes, a->name) < std::tie(b->bytes, b->name);
    });
    for (const PlannedScene* scene : put_off_) {
      // What other scenes have freed would count against this one's memory.
      malloc_trim(0);
      report(run_(*scene, Turn::kAlone).value());
    }
    return tally_;
  }

 private:
  void run_lane() {
    try {
      while (const PlannedScene* scene = admit_next()) finish(*scene, run_(*scene, Turn::kShared));
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
      changed_.notify_all();
    }
  }

  // Waits until the scene fits beside those that run. Null at the end.
  const PlannedScene* admit_next() {
    std::unique_lock lock(mutex_);
    const auto is_over = [&] { return failure_ || next_ == scenes_.size(); };
    changed_.wait(lock, [&] {
      return is_over() || memory_in_use_ == 0 ||
             memory_in_use_ + memory_for(scenes_[next_]) <= memory_;
    });
    if (is_over()) return nullptr;
    memory_in_use_ += memory_for(scenes_[next_]);
    return &scenes_[next_++];
  }

  void finish(const PlannedScene& scene, const std::optional<Result>& result) {
    const std::lock_guard lock(mutex_);
    memory_in_use_ -= memory_for(scene);
    changed_.notify_all();
    if (result) return report(*result);
    put_off_.push_back(&scene);
  }

  void report(const Result& result) {
    tally_.add(result.status);
    take_(result, tally_.total(), scenes_.size());
  }

  std::span<const PlannedScene> scenes_;
  Run run_;
  const TakeResult& take_;
  // The other half is for voxels, whose size no input tells.
  uint64_t memory_ = available_memory_bytes() / 2;

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t next_ = 0;
  uint64_t memory_in_use_ = 0;
  std::vector<const PlannedScene*> put_off_;
  Tally tally_;
  std::exception_ptr failure_;
};

}  // namespace

std::string Tally::text() const {
  std::vector<std::string> parts;
  for (size_t status = 0; status < counts.size(); ++status) {
    if (counts[status] > 0)
      parts.push_back(fmt::format("{} {}", counts[status], kStatusNames[status]));
  }
  return fmt::format("{} scene{}{}{}", total(), total() == 1 ? "" : "s", parts.empty() ? "" : ": ",
                     fmt::join(parts, ", "));
}

Tally run_batch(const Request& request, const TakeResult& take, JobListener& listener) {
  const OutFolder out(request.out);
  std::vector<PlannedScene> scenes = plan_scenes(request.sources, request.read_flags, out);
  const OutFolder::Tasks all_tasks = tasks_of(scenes);
  const size_t all_shards = scenes.size();
  scenes = take_share(std::move(scenes), request.shard);
  GpuPool gpus = start_gpus(request, scenes, out, listener);
  const OutputSet::LeftoversAreTracked by_the_journals;
  out.create();
  out.expect(all_tasks);
  if (request.shard.count > 1) {
    listener.note(fmt::format("shard {}/{}: {} of {} scenes", request.shard.index,
                              request.shard.count, scenes.size(), all_shards));
  }

  const auto run = [&](const PlannedScene& scene, Turn turn) {
    return run_scene(scene, turn, out, gpus, listener);
  };
  const size_t asked = request.scenes_at_once > 0
                           ? request.scenes_at_once
                           : kScenesPerDevice * std::max<size_t>(gpus.size(), 1);
  const size_t lanes =
      std::clamp<size_t>(most_open_files() / kFilesPerScene, 1,
                         static_cast<size_t>(threads_that_fit(static_cast<int>(asked))));
  if (lanes < std::min(request.scenes_at_once, scenes.size())) {
    listener.note(
        fmt::format("{} scenes run at once, since the limits on open files and address "
                    "space (ulimit -n, -v) allow no more",
                    lanes));
  }
  return Lanes(scenes, run, take).run(lanes);
}

}  // namespace splatkiln::batch
