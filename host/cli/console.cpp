#include "cli/console.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/file_descriptor.hpp"

namespace splatkiln::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr size_t kBarWidth = 30;

}  // namespace

Console::Console(std::FILE* stream, const Style& style)
    : stream_(stream), style_(style), next_update_(Clock::now() + style.interval) {}

void Console::begin(Stage stage) {
  stage_ = stage;
  done_ = 0;
  // A bar must not go on naming the stage before.
  if (const std::lock_guard lock(mutex_); bar_is_shown_) next_update_ = Clock::now();
  show_progress_if_due();
}

void Console::advance(double share) {
  if (style_.quiet) return;
  done_ += share;
  show_progress_if_due();
}

void Console::show_progress_if_due() {
  const Clock::time_point now = Clock::now();
  Clock::time_point due = next_update_;
  if (style_.quiet || now < due ||
      !next_update_.compare_exchange_strong(due, now + style_.interval)) {
    return;
  }
  const double done = std::min(1.0, done_.load());
  if (!style_.is_terminal) {
    return print_line(fmt::format("{}: {:.0f}%", stage_name(stage_), 100 * done));
  }
  const std::string filled(static_cast<size_t>(done * kBarWidth), '#');
  const std::string bar = fmt::format("{}{:<12} [{:-<{}}] {:3.0f}%", kEraseLine, stage_name(stage_),
                                      filled, kBarWidth, 100 * done);
  const std::lock_guard lock(mutex_);
  std::fputs(bar.c_str(), stream_);
  bar_is_shown_ = true;
}

// A closed or full stream must not fail the job, so the result of fputs is ignored.
void Console::print_line(const std::string& line) {
  const std::lock_guard lock(mutex_);
  const char* erase = std::exchange(bar_is_shown_, false) ? kEraseLine : "";
  std::fputs((erase + on_one_line(line) + '\n').c_str(), stream_);
}

void Console::device_chosen(const DeviceChoice& choice) {
  note("device: " + choice.description + (choice.reason.empty() ? "" : "; " + choice.reason));
}

void Console::note(const std::string& message) {
  if (!style_.quiet) print_line(message);
}

void Console::detail(const std::string& message) {
  if (style_.verbose) note(message);
}

// A full disk behind stdout must not pass for success.
void Console::print(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(bar_is_shown_, false)) std::fputs(kEraseLine, stream_);
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  throw Error(code::kCannotWrite, "", "cannot write to the standard output: " + error_text(),
              "send it elsewhere");
}

void Console::warn(const Diagnostic& warning) {
  if (!style_.verbose) return warn(warning.message().command);
  for (const std::string& message : warning.each_message()) warn(message);
}

void Console::warn(const std::string& message) { print_line("warning: " + message); }

void Console::fail(const std::string& message) { print_line("error: " + message); }

void Console::summarize(const Report& report) {
  if (style_.quiet) return;
  for (size_t stage = 0; stage < kStageNames.size(); ++stage) {
    if (const auto& seconds = report.stage_seconds[stage])
      detail(fmt::format("{} took {:.3f} s", kStageNames[stage], *seconds));
  }
  size_t parts = 0;
  uint64_t part_bytes = 0;
  for (const Report::Output& output : report.outputs) {
    if (!output.is_part)
      print_line(fmt::format("wrote {} ({})", output.path, size_text(output.bytes)));
    if (const auto written = report.written.find(output.path);
        written != report.written.end() && written->second.leaves > 0) {
      print_line(fmt::format("  splats by level: {}; leaves: {}",
                             fmt::join(written->second.level_counts, ", "),
                             written->second.leaves));
    }
    parts += output.is_part ? 1 : 0;
    part_bytes += output.is_part ? output.bytes : 0;
  }
  if (parts > 0)
    print_line(
        fmt::format("wrote {} more files that go with that ({})", parts, size_text(part_bytes)));
  // A job on voxels reads none.
  const std::string splats =
      report.splats_read == 0
          ? ""
          : fmt::format(": {} splat{}", report.splats_kept, report.splats_kept == 1 ? "" : "s");
  print_line(fmt::format("done{} in {:.2f} s, peak memory {}", splats, report.total_seconds,
                         size_text(report.peak_memory_bytes)));
  std::fputs(advice_.c_str(), stream_);
}

}  // namespace splatkiln::cli
