#include "batch/scene_run.hpp"

#include <fmt/format.h>

#include <chrono>

#include "batch/input_files.hpp"
#include "batch/journal.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/output_file.hpp"
#include "formats/read_limits.hpp"
#include "formats/voxel_names.hpp"

namespace splatkiln::batch {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

bool is_there(const fs::path& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

// For a word of the command line that may have been meant as many scenes.
std::string other_meaning_of(const std::string& input) {
  const fs::path path(input);
  if (std::error_code absent; fs::is_directory(path, absent))
    return fmt::format(" (for all scenes in it, write a pattern such as {})",
                       (path / "*.ply").string());
  const std::string lower = lower_case(input);
  const bool may_be_list =
      lower.ends_with(".txt") || lower.ends_with(".csv") ||
      (lower.ends_with(".json") && !lower.ends_with("meta.json") && !is_voxel_header(lower));
  return may_be_list ? " (a list of scenes is JSON Lines, and its name ends in .jsonl)" : "";
}

// Keeps a job's messages for its result, and stops it if the input changed while it was read.
class Watcher : public JobListener {
 public:
  Watcher(Result& result, const InputFiles& input) : result_(result), input_(input) {}

  void begin(Stage stage) override {
    if (std::exchange(is_reading_, stage == Stage::kRead) &&
        InputFiles(result_.input).state != input_.state)
      refuse_file(result_.input, "it changed while it was read; run again once nothing writes it");
  }
  // The result holds the job's report.
  [[nodiscard]] bool wants_gpu_times() const override { return true; }
  void warn(const std::string& message) override { result_.warnings.push_back(message); }
  void print(const std::string& text) override { result_.printed += text; }

 private:
  Result& result_;
  const InputFiles& input_;
  bool is_reading_ = false;
};

class SceneRun {
 public:
  SceneRun(const PlannedScene& scene, Turn turn, const OutFolder& out, GpuPool::Lease& device)
      : scene_(scene), settings_(*scene.settings), turn_(turn), out_(out), device_(device) {
    result_.flags = settings_.flags;
    result_.host = host_name();
    result_.source = scene.source;
  }

  std::optional<Result> run(JobListener& listener) {
    try {
      const Journal journal(out_.journal(scene_.name), scene_.name);
      if (!journal.try_lock()) {
        if (turn_ == Turn::kShared) return std::nullopt;
        listener.note(fmt::format("waiting for the worker that has {}", scene_.name));
        journal.lock();
      }
      return run_locked(journal);
    } catch (const Error& error) {
      fail(error.what());
      return result_;
    }
  }

 private:
  // What it throws stays out of the journal.
  std::optional<Result> run_locked(const Journal& journal) {
    const InputFiles input(scene_.input);
    result_.key = scene_.task() + digest_of(input.state);
    if (const std::optional<Result> last = journal.last()) {
      if (is_complete(*last)) return skipped(*last);
      // It may be what killed the last run, so the other scenes go first.
      if (last->status == Status::kUnfinished && turn_ == Turn::kShared) return std::nullopt;
      inherit(*last);
    }
    if (result_.owned.empty()) journal.clear();

    const Clock::time_point start = Clock::now();
    try {
      claim_files(journal);
      make_files(input);
    } catch (const std::exception& error) {
      fail(error.what() + (scene_.line.empty() ? other_meaning_of(scene_.input) : ""));
      if (turn_ == Turn::kShared && might_succeed_alone()) return std::nullopt;
      // Without locks, another worker may have finished it under our hands.
      if (const auto last = journal.last(); last && is_complete(*last)) return skipped(*last);
    }
    result_.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    note_files();
    journal.append(result_);
    return result_;
  }

  [[nodiscard]] bool is_complete(const Result& last) const {
    return last.status == Status::kDone && last.key == result_.key && settings_.error.empty() &&
           std::all_of(last.outputs.begin(), last.outputs.end(), [&](const auto& output) {
             return out_.stamp(scene_.name + output.first) == output.second;
           });
  }

  [[nodiscard]] Result skipped(Result last) const {
    last.input = scene_.input;
    last.status = Status::kSkipped;
    return last;
  }

  void inherit(const Result& last) {
    for (const std::string& ending : last.owned) {
      if (last.status == Status::kUnfinished) {
        std::error_code unreachable;
        OutputFile::remove_leftovers(
            fs::weakly_canonical(out_.real() / (scene_.name + ending), unreachable));
      }
      if (is_there(file(ending))) result_.owned.insert(ending);
    }
    if (last.source == scene_.source || result_.owned.empty() || scene_.is_named_by_user ||
        settings_.job.overwrite || !is_there(out_.real() / last.source))
      return;
    refuse_file(scene_.input,
                fmt::format("{} was made from another input, {}; pass -w to replace it, or give "
                            "--out another folder",
                            file(*result_.owned.begin()), last.input));
  }

  // The journal owns the files before they appear, so that the run after a kill may replace them.
  void claim_files(const Journal& journal) {
    if (!settings_.error.empty()) refuse_file(scene_.line, settings_.error);
    const std::vector<std::string> endings = settings_.endings();
    for (const std::string& ending : endings) {
      if (settings_.job.overwrite || result_.owned.contains(ending) || !is_there(file(ending)))
        continue;
      refuse_file(file(ending),
                  "the file already exists, and no batch wrote it; pass -w to overwrite it");
    }
    Result claim = result_;
    for (const std::string& ending : endings) {
      before_[ending] = out_.stamp(scene_.name + ending);
      claim.owned.insert(ending);
    }
    journal.append(claim);
    journal.sync();
  }

  void make_files(const InputFiles& input) {
    // A job removes the folders that it made if it fails, and this one is shared.
    std::error_code shown_by_job;
    fs::create_directories(fs::path(file("")).parent_path(), shown_by_job);
    Watcher watcher(result_, input);
    const Report report = run_job(main_job(), watcher);
    if (!report.device.is_cuda) device_.retire_if_broken();
    result_.report = to_json(report);
    result_.splats = report.splats_kept;
    if (settings_.has("preview.png")) run_job(preview_job(), watcher);
    warn_of_older_files();
    result_.status = Status::kDone;
  }

  void warn_of_older_files() {
    for (const std::string& ending : result_.owned) {
      // The job itself warns of a mesh.
      if (before_.contains(ending) || ending.ends_with(kMeshSuffix)) continue;
      result_.warnings.push_back(
          file(ending) + ": this file is from an earlier batch; ask for it again, or delete it");
    }
  }

  [[nodiscard]] Job main_job() const {
    Job job = settings_.job;
    job.inputs.at(0).path = scene_.input;
    job.device = device_.request();
    job.overwrite = true;
    if (job.kind == Job::Kind::kPublish) job.outputs = {file("")};
    for (const std::string& format : settings_.formats) {
      if (format == "report.json") {
        job.report_path = file('.' + format);
      } else if (format != "preview.png") {
        job.outputs.push_back(file('.' + format));
      }
    }
    return job;
  }

  // Of the files just written, so that the picture shows what a viewer would get.
  [[nodiscard]] Job preview_job() const {
    Job job;
    job.kind = Job::Kind::kPreview;
    if (settings_.has("compressed.ply") || settings_.has("ply"))
      job.inputs = {{file(settings_.has("compressed.ply") ? ".compressed.ply" : ".ply")}};
    if (settings_.has("voxel.json")) job.shown_voxels = file(".voxel.json");
    job.outputs = {file(".preview.png")};
    job.seed = settings_.job.fills.needs_seed() ? settings_.job.seed : std::nullopt;
    job.least_area = settings_.job.least_area;
    job.fills.walk = settings_.job.fills.walk;
    job.device.kind = DeviceRequest::Kind::kCpu;
    job.threads = settings_.job.threads;
    job.simd = settings_.job.simd;
    job.overwrite = true;
    return job;
  }

  // Errors have no type for a lack of memory, and a false alarm costs only a second try.
  [[nodiscard]] bool might_succeed_alone() {
    return device_.retire_if_broken() || result_.error.find(" memory") != std::string::npos;
  }

  // A job that fails may have written some too, as publish does for a scene that is not walkable.
  void note_files() {
    for (const auto& [ending, before] : before_) {
      const std::optional<FileStamp> now = out_.stamp(scene_.name + ending);
      if (!now || (result_.status != Status::kDone && now == before)) continue;
      result_.outputs[ending] = *now;
      result_.owned.insert(ending);
    }
  }

  void fail(const std::string& message) {
    result_.status = Status::kFailed;
    result_.error = message;
  }

  [[nodiscard]] std::string file(const std::string& ending) const {
    return out_.file(scene_.name + ending);
  }

  const PlannedScene& scene_;
  const Settings& settings_;
  Turn turn_;
  const OutFolder& out_;
  GpuPool::Lease& device_;
  Result result_{scene_.name, scene_.input};
  std::map<std::string, std::optional<FileStamp>> before_;  // of each file that is claimed
};

}  // namespace

std::optional<Result> run_scene(const PlannedScene& scene, Turn turn, const OutFolder& out,
                                GpuPool& gpus, JobListener& listener) {
  GpuPool::Lease device(gpus);
  return SceneRun(scene, turn, out, device).run(listener);
}

}  // namespace splatkiln::batch
