#include "batch/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "batch/journal.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln::batch {
namespace {

// Longer names push their row aside, in place of widening all.
constexpr size_t kWidestName = 40;

Result result_of(const std::string& name, const std::string& task, const OutFolder& out) {
  std::optional<Result> result = Journal::last_in(out.journal(name), name);
  if (!result) return {name, "", Status::kUnfinished, "no worker has begun it; run all shards"};
  if (result->status == Status::kUnfinished)
    result->error = "it was cut off, or is still running; run the batch again if it has ended";
  if (result->status != Status::kDone && task.empty()) {
    result->error += fmt::format(" (the latest batch doesn't ask for it; to drop it, delete {})",
                                 out.journal(name).string());
  }
  if (result->status == Status::kDone && !result->key.starts_with(task)) {
    result->status = Status::kUnfinished;
    result->error =
        "its files are from another input, other flags or another version than the latest batch's; "
        "run all shards";
  }
  // Only sizes count here, so that a copy of the folder gives the same summary.
  std::erase_if(result->outputs, [&](const auto& output) {
    const std::optional<FileStamp> stamp = out.stamp(name + output.first);
    if (stamp && stamp->bytes == output.second.bytes) return false;
    if (result->status == Status::kDone) {
      result->status = Status::kUnfinished;
      result->error =
          name + output.first +
          " is missing or has changed; run the batch again, with -w to replace a changed file";
    }
    return true;
  });
  return *result;
}

std::string remark_on(const Result& result) {
  if (!result.error.empty()) return result.error;
  if (result.is_doubtful())
    return fmt::format("doubtful: {}", fmt::join(result.verdict_reasons, "; "));
  return warnings_text(result);
}

}  // namespace

Summary::Summary(const OutFolder& out) {
  for (const auto& [name, task] : out.scenes())
    tally.add(results.emplace_back(result_of(name, task, out)).status);
  if (results.empty())
    refuse_file(out.file(""), "no batch has run here; give --summary the folder that --out named");
  std::ranges::stable_sort(
      results, {}, [](const Result& one) { return std::pair(one.status, !one.is_doubtful()); });
}

std::string Summary::headline() const {
  const auto doubtful = std::ranges::count_if(results, &Result::is_doubtful);
  return tally.text() + (doubtful > 0 ? fmt::format(" ({} of them doubtful)", doubtful) : "");
}

std::string warnings_text(const Result& result) {
  const size_t warnings = result.warnings.size();
  return warnings == 0 ? "" : fmt::format("{} warning{}", warnings, warnings == 1 ? "" : "s");
}

std::array<std::string, 3> figures_of(const Result& result) {
  uint64_t bytes = 0;
  for (const auto& output : result.outputs) bytes += output.second.bytes;
  return {result.splats ? std::to_string(*result.splats) : "", bytes > 0 ? size_text(bytes) : "",
          result.seconds > 0 ? fmt::format("{:.2f} s", result.seconds) : ""};
}

std::string to_table(const Summary& summary) {
  size_t width = 5;
  for (const Result& result : summary.results)
    width = std::max(width, std::min(result.name.size(), kWidestName));
  std::string table;
  const auto add_row = [&](std::string_view status, const std::string& name,
                           const std::array<std::string, 3>& figures, const std::string& remark) {
    std::string row =
        on_one_line(fmt::format("{:<10}  {:<{}}  {:>9}  {:>9}  {:>9}  {}", status, name, width,
                                figures[0], figures[1], figures[2], remark));
    table += row.erase(row.find_last_not_of(' ') + 1) + '\n';
  };
  add_row("status", "scene", {"splats", "written", "time"}, "");
  for (const Result& result : summary.results)
    add_row(status_name(result.status), result.name, figures_of(result), remark_on(result));
  return table + summary.headline() + '\n';
}

}  // namespace splatkiln::batch
