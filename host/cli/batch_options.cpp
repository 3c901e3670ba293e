#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

#include "batch/plan.hpp"
#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

using enum OptionGroup::Role;

constexpr int kMostScenesAtOnce = 256;

std::optional<size_t> digits(std::string_view text) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

void take_shard(Command& command, const Value& value) {
  BatchOptions& batch = command.batch;
  const std::string lower = lower_case(value.text);
  const size_t slash = lower.find('/');
  batch.shard_index = digits(lower.substr(0, slash));
  batch.shard_count = slash == std::string::npos ? std::nullopt : digits(lower.substr(slash + 1));
  if (lower == "auto") return;
  if ((batch.shard_index || lower.starts_with("auto/")) &&
      batch.shard_index.value_or(0) < batch.shard_count.value_or(0))
    return;
  value.refuse("I/N with I from 0 to N - 1, such as 0/4; or auto, or auto/N");
}

std::vector<std::string> parse_formats(const Value& value) {
  const std::vector<std::string> asked = fields_of(lower_case(value.text));
  std::vector<std::string> formats;
  size_t known = 0;
  for (const std::string_view format : batch::formats()) {
    const auto times = static_cast<size_t>(std::count(asked.begin(), asked.end(), format));
    if (times > 0) formats.emplace_back(format);
    known += times;
  }
  if (formats.empty() || known < asked.size()) {
    value.refuse(fmt::format("a list with commas, from {}", fmt::join(batch::formats(), ", ")));
  }
  const auto can_be_previewed = [](const std::string& name) {
    const Format* format = output_format_named(name);
    return format != nullptr && !format->is_picture() && !format->is_page();
  };
  if (std::ranges::count(formats, batch::kPreviewFormat) > 0 &&
      std::ranges::none_of(formats, can_be_previewed))
    value.refuse("also a scene or voxel.json, from which the preview is drawn");
  return formats;
}

}  // namespace

std::vector<OptionGroup> batch_options() {
  return {
      {{.explained = kBatch},
       {{"formats", "LIST", "what to write, with commas, from {}",
         [](Command& c, const Value& v) { c.batch.formats = parse_formats(v); },
         [](const Command& c) {
           return fmt::format("{} ({})", fmt::join(batch::formats(), ", "),
                              fmt::join(c.batch.formats, ","));
         }},
        {"publish", "", "publish each scene to DIR/NAME instead",
         [](Command& c, const Value& v) { c.batch.publishes = v.is_on; }}}},
      {{.explained = kBatch, .role = kRun},
       {{"out", "DIR", "where the outputs go, named after their inputs",
         [](Command& c, const Value& v) { c.job.outputs.push_back(v.text); }},
        {"shard", "I/N|auto",
         "take part I (from 0) of N; auto asks Slurm or AWS Batch, and auto/N Kubernetes",
         take_shard},
        {"jobs", "N", "scenes at once (2 for each GPU, or 2 on the CPU)",
         [](Command& c, const Value& v) {
           c.batch.scenes_at_once = static_cast<size_t>(parse_count(v, 1, kMostScenesAtOnce));
         }},
        {"summary", "DIR", "print a table of all workers' results, and write DIR/summary.html",
         [](Command& c, const Value& v) { c.batch.summary_folder = v.text; }}}},
  };
}

}  // namespace splatkiln::cli
