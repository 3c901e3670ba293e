#include "batch/scene_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <fstream>

#include "batch/input_files.hpp"
#include "batch/journal.hpp"
#include "batch/with_preview.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "io/output_file.hpp"
#include "operations/earlier_site.hpp"
#include "operations/site_page.hpp"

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

bool is_start_of(const std::string& file, const std::string& longer_file) {
  std::ifstream start(file);
  std::ifstream whole(longer_file);
  using Bytes = std::istreambuf_iterator<char>;
  return start && whole &&
         std::mismatch(Bytes(start), Bytes(), Bytes(whole), Bytes()).first == Bytes();
}

// For a word of the command line that may have been meant as many scenes.
std::string other_meaning_of(const std::string& input, Code failure) {
  const fs::path path(input);
  if (std::error_code absent; fs::is_directory(path, absent))
    return fmt::format(" (for all scenes in it, write a pattern such as {})",
                       (path / "*.ply").string());
  const std::string lower = lower_case(input);
  const bool may_be_list = lower.ends_with(".txt") ||
                           (lower.ends_with(".csv") && failure == code::kUnsupportedFormat) ||
                           (lower.ends_with(".json") && format_of(lower) == nullptr);
  return may_be_list ? " (a list of scenes is JSON Lines, and its name ends in .jsonl)" : "";
}

// As the listener of its jobs, it keeps their messages for the result.
class SceneRun : public JobListener {
 public:
  SceneRun(const PlannedScene& scene, Turn turn, const OutFolder& out, GpuPool::Lease& device)
      : scene_(scene), settings_(*scene.settings), turn_(turn), out_(out), device_(device) {
    result_.flags = settings_.flags;
    result_.host = host_name();
    result_.source = scene.sources[0];
    result_.more_inputs.assign(scene.inputs.begin() + 1, scene.inputs.end());
  }

  void begin(Stage stage) override {
    if (std::exchange(is_reading_, stage == Stage::kRead) &&
        InputFiles(scene_.inputs).state != input_state_)
      throw Error(code::kInputChanged, fmt::to_string(fmt::join(scene_.inputs, ", ")),
                  "it changed while it was read", "run again once nothing writes it");
  }

  // The result holds the job's report.
  [[nodiscard]] bool wants_gpu_times() const override { return true; }

  void warn(const Diagnostic& warning) override {
    std::ranges::move(warning.each_message(), std::back_inserter(result_.warnings));
    fold_into(warnings_, warning);
  }

  void print(const std::string& text) override { result_.printed += text; }

  // Some files may be new to us, since only their writer knows their names.
  void before_commit(const std::vector<Sink*>& files) override {
    std::vector<std::string> endings;
    for (const Sink* sink : files) {
      const std::string ending = sink->name().substr(file("").size());
      if (!claimed_.contains(ending)) endings.push_back(ending);
    }
    if (!endings.empty()) claim_files(endings);
    for (Sink* sink : files) {
      sink->close();
      const std::string ending = sink->name().substr(file("").size());
      refuse_if_edited(ending, sink->pending_path());
      new_stamps_[ending] = stamp_of(sink->pending_path()).value_or(FileStamp());
    }
    append_claim();
  }

  std::optional<Result> run(JobListener& listener) {
    try {
      const Journal& journal = journal_.emplace(out_.journal(scene_.name), scene_.name);
      if (!journal.try_lock()) {
        if (turn_ == Turn::kShared) return std::nullopt;
        listener.note(fmt::format("waiting for the worker that has {}", scene_.name));
        journal.lock();
      }
      return run_locked(journal);
    } catch (const Error& error) {
      fail(error.code(), error.what());
      return result_;
    }
  }

 private:
  // What it throws stays out of the journal.
  std::optional<Result> run_locked(const Journal& journal) {
    result_.journal_inode = journal.inode();
    input_state_ = InputFiles(scene_.inputs).state;
    result_.key = scene_.task() + digest_of(input_state_);
    const std::optional<Result> earlier = journal.last();
    if (earlier && is_complete(*earlier)) return skipped(*earlier);
    if (settings_.job.kind == Job::Kind::kPublish)
      expendable_ = expendable_files(file(""), "", settings_.job.page);
    if (earlier) {
      // It may be what killed the last run, so the other scenes go first.
      if (earlier->status == Status::kUnfinished && turn_ == Turn::kShared) return std::nullopt;
      inherit(*earlier);
    }
    if (result_.owned.empty()) journal.clear();

    const Clock::time_point start = Clock::now();
    try {
      if (!settings_.error.empty()) throw Error(code::kBadUsage, scene_.line, settings_.error);
      claim_files(settings_.endings());
      make_files();
    } catch (const std::exception& error) {
      const auto* ours = dynamic_cast<const Error*>(&error);
      const Code failure = ours != nullptr ? ours->code() : code::kInternalError;
      fail(failure,
           error.what() + (scene_.line.empty() ? other_meaning_of(scene_.inputs[0], failure) : ""));
      if (turn_ == Turn::kShared && might_succeed_alone(failure)) return std::nullopt;
      // Without locks, another worker may have finished it under our hands.
      if (const auto last = journal.last(); last && is_complete(*last)) return skipped(*last);
    }
    result_.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    for (const Diagnostic& one : warnings_)
      result_.diagnostics.push_back(
          {std::string(one.code.name), 1 + one.repeats.size(), one.message().command});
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
    last.input = scene_.inputs[0];
    last.more_inputs = result_.more_inputs;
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
      if (!is_there(file(ending))) continue;
      result_.owned.insert(ending);
      if (last.as_written.contains(ending)) result_.as_written[ending] = last.as_written.at(ending);
    }
    if (last.journal_inode != result_.journal_inode) adopt_copies();
    const bool has_nothing_to_lose = std::ranges::all_of(
        result_.owned, [&](const std::string& ending) { return may_replace(ending); });
    if (last.source == result_.source || has_nothing_to_lose || scene_.is_named_by_user ||
        !is_there(out_.real() / last.source))
      return;
    throw Error(code::kOutputExists, scene_.inputs[0],
                fmt::format("{} was made from another input, {}; pass -w to replace it, or give "
                            "--out another folder",
                            file(*result_.owned.begin()), last.input));
  }

  // Copying a folder may give all its files new times. Only their sizes then tell of a change.
  void adopt_copies() {
    const auto has_its_time = [&](const auto& file) {
      return std::ranges::count(file.second,
                                out_.stamp(scene_.name + file.first).value_or(FileStamp())) > 0;
    };
    if (std::ranges::any_of(result_.as_written, has_its_time)) return;
    for (auto& [ending, stamps] : result_.as_written) {
      const std::optional<FileStamp> now = out_.stamp(scene_.name + ending);
      if (now && std::ranges::count(stamps, now->bytes, &FileStamp::bytes) > 0) stamps = {*now};
    }
  }

  [[nodiscard]] bool may_replace(const std::string& ending) const {
    return settings_.job.overwrite || std::ranges::count(expendable_, file(ending)) > 0;
  }

  // The journal owns the files before they appear, so that the run after a kill may replace them.
  void claim_files(const std::vector<std::string>& endings) {
    for (const std::string& ending : endings) {
      if (may_replace(ending) || result_.owned.contains(ending) || !is_there(file(ending)))
        continue;
      throw Error(code::kOutputExists, file(ending),
                  "the file already exists, and no batch wrote it; pass -w to overwrite it");
    }
    claimed_.insert(endings.begin(), endings.end());
    append_claim();
    journal_->sync();
  }

  void append_claim() const {
    Result claim = result_;
    claim.owned.insert(claimed_.begin(), claimed_.end());
    for (const auto& [ending, stamp] : new_stamps_) claim.as_written[ending].push_back(stamp);
    journal_->append(claim);
  }

  // A file that was copied, touched or cut short has another stamp too, but nothing is lost if its
  // replacement has all its bytes.
  void refuse_if_edited(const std::string& ending, const std::string& replacement) const {
    const std::optional<FileStamp> now = stamp_of(file(ending));
    const auto known = result_.as_written.find(ending);
    if (may_replace(ending) || !now || known == result_.as_written.end()) return;
    // No two reports are the same, since they hold times.
    const auto is_unchanged = [&](const FileStamp& written) {
      return ending.ends_with(kReportFormat) ? written.bytes == now->bytes : written == *now;
    };
    if (std::ranges::any_of(known->second, is_unchanged) || is_start_of(file(ending), replacement))
      return;
    throw Error(code::kOutputExists, file(ending), "this file has changed since a batch wrote it",
                "pass -w to replace it, or move it away first");
  }

  void make_files() {
    // A job removes the folders that it made if it fails, and this one is shared.
    std::error_code shown_by_job;
    fs::create_directories(fs::path(file("")).parent_path(), shown_by_job);
    const Report report = settings_.has(kPreviewFormat)
                              ? run_with_preview(main_job(), preview_job(), out_.file(""), *this)
                              : run_job(main_job(), *this);
    if (!report.device.is_cuda) device_.retire_if_broken();
    result_.report = to_json(report);
    result_.splats = report.splats_kept;
    warn_of_older_files();
    result_.status = Status::kDone;
  }

  void warn_of_older_files() {
    for (const std::string& ending : result_.owned) {
      // The job itself warns of a mesh.
      if (claimed_.contains(ending) || ending.ends_with(kMeshSuffix)) continue;
      // It may have removed the file, or left a page that the user has made their own.
      if (!is_there(file(ending)) || ending.ends_with(kSitePage)) continue;
      warn({code::kStaleFile, file(ending), "this file is from an earlier batch",
            "ask for it again, or delete it"});
    }
  }

  [[nodiscard]] Job main_job() const {
    Job job = settings_.job;
    // The actions are for the merged scene.
    if (scene_.inputs.size() > 1) job.actions = std::exchange(job.inputs.at(0).actions, {});
    job.inputs.resize(scene_.inputs.size());
    for (size_t i = 0; i < job.inputs.size(); ++i) job.inputs[i].path = scene_.inputs[i];
    job.device = device_.request();
    job.overwrite = true;
    if (job.kind == Job::Kind::kPublish) job.outputs = {file("")};
    for (const Format* format : settings_.outputs()) job.outputs.push_back(file(format->ending()));
    if (settings_.has(kReportFormat)) job.report_path = file(fmt::format(".{}", kReportFormat));
    return job;
  }

  [[nodiscard]] Job preview_job() const {
    Job job;
    job.kind = Job::Kind::kPreview;
    for (const Format* format : settings_.outputs()) {
      if (format->needs == Format::Needs::kVoxels) job.shown_voxels = file(format->ending());
      if (format->open != nullptr && job.inputs.empty()) job.inputs = {{file(format->ending())}};
    }
    job.outputs = {file(fmt::format(".{}", kPreviewFormat))};
    job.seed = settings_.job.fills.needs_seed() ? settings_.job.seed : std::nullopt;
    job.least_area = settings_.job.least_area;
    job.fills.walk = settings_.job.fills.walk;
    job.device.kind = DeviceRequest::Kind::kCpu;
    job.threads = settings_.job.threads;
    job.simd = settings_.job.simd;
    job.overwrite = true;
    return job;
  }

  // A false alarm costs only a second try. Under --strict, a GPU that was full is an error too.
  [[nodiscard]] bool might_succeed_alone(Code failure) {
    return device_.retire_if_broken() || failure == code::kOutOfMemory ||
           failure == code::kGpuNotUsed;
  }

  // A job that fails may have written some too, as publish does for a scene that is not walkable.
  void note_files() {
    for (const auto& [ending, written] : new_stamps_) {
      const std::optional<FileStamp> now = out_.stamp(scene_.name + ending);
      if (!now || (result_.status != Status::kDone && now != written)) continue;
      result_.as_written[ending] = {result_.outputs[ending] = *now};
      result_.owned.insert(ending);
    }
  }

  void fail(Code failure, const std::string& message) {
    result_.status = Status::kFailed;
    result_.error = message;
    result_.error_code = failure.name;
  }

  [[nodiscard]] std::string file(const std::string& ending) const {
    return out_.file(scene_.name + ending);
  }

  const PlannedScene& scene_;
  const Settings& settings_;
  Turn turn_;
  const OutFolder& out_;
  GpuPool::Lease& device_;
  std::optional<Journal> journal_;
  std::string input_state_;
  bool is_reading_ = false;
  std::vector<Diagnostic> warnings_;
  std::map<std::string, FileStamp> new_stamps_;  // of the files that wait for their names
  Result result_{scene_.name, scene_.inputs[0]};
  std::set<std::string> claimed_;
  std::vector<std::string> expendable_;
};

}  // namespace

std::optional<Result> run_scene(const PlannedScene& scene, Turn turn, const OutFolder& out,
                                GpuPool& gpus, JobListener& listener) {
  GpuPool::Lease device(gpus);
  return SceneRun(scene, turn, out, device).run(listener);
}

}  // namespace splatkiln::batch
