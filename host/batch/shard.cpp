#include "batch/shard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <queue>

#include "core/error.hpp"

namespace splatkiln::batch {
namespace {

[[noreturn]] void refuse_auto(std::string_view reason) {
  throw UsageError(fmt::format("--shard auto: {}", reason));
}

std::optional<size_t> number_in(const Environment& environment, const char* variable) {
  const char* value = environment(variable);
  if (value == nullptr || *value == '\0') return std::nullopt;
  const std::string_view text = value;
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end()) return number;
  refuse_auto(fmt::format("{} is '{}', not a whole number; pass --shard I/N", variable, text));
}

// Only evenly spaced task numbers tell a task its place.
std::optional<Shard> place_in_slurm_array(const Environment& environment, size_t task) {
  const auto count = number_in(environment, "SLURM_ARRAY_TASK_COUNT");
  const auto first = number_in(environment, "SLURM_ARRAY_TASK_MIN");
  const auto last = number_in(environment, "SLURM_ARRAY_TASK_MAX");
  const size_t step = number_in(environment, "SLURM_ARRAY_TASK_STEP").value_or(1);
  if (!count) return std::nullopt;
  if (!first || !last) return Shard{task, *count};
  if (*count == 1) return Shard();
  if (step == 0 || *last - *first != (*count - 1) * step || task < *first ||
      (task - *first) % step != 0)
    return std::nullopt;
  return Shard{(task - *first) / step, *count};
}

Shard find_shard(const Environment& environment, std::optional<size_t> count) {
  if (const auto task = number_in(environment, "SLURM_ARRAY_TASK_ID")) {
    const std::optional<Shard> place = place_in_slurm_array(environment, *task);
    if (place && place->count == count.value_or(place->count)) return *place;
    if (count) return {*task, *count};
    refuse_auto(
        "this Slurm array is no range of evenly spaced tasks; submit one such as --array=0-3, or "
        "pass --shard auto/N to take each task's number as its shard of N");
  }
  if (const auto index = number_in(environment, "AWS_BATCH_JOB_ARRAY_INDEX")) {
    if (!count) count = number_in(environment, "AWS_BATCH_JOB_ARRAY_SIZE");
    if (count) return {*index, *count};
    refuse_auto("AWS_BATCH_JOB_ARRAY_SIZE is not set; pass --shard auto/N, with the array's size");
  }
  if (const auto index = number_in(environment, "JOB_COMPLETION_INDEX")) {
    if (count) return {*index, *count};
    refuse_auto(
        "Kubernetes tells a pod its index, but not how many there are; pass --shard auto/N, with "
        "the Job's completions as N");
  }
  refuse_auto(
      "none of SLURM_ARRAY_TASK_ID, JOB_COMPLETION_INDEX and AWS_BATCH_JOB_ARRAY_INDEX is set; "
      "submit the job as an array, or pass --shard I/N");
}

}  // namespace

Shard scheduled_shard(const Environment& environment, std::optional<size_t> count) {
  const Shard shard = find_shard(environment, count);
  if (shard.index < shard.count) return shard;
  refuse_auto(
      fmt::format("this is task {}, but there are {} shards, numbered from 0; give the "
                  "array as many tasks as there are shards",
                  shard.index, shard.count));
}

// From the largest scene down, each goes to the shard that has least.
std::vector<size_t> share_of(std::span<const Load> loads, const Shard& shard) {
  std::vector<size_t> order(loads.size());
  std::iota(order.begin(), order.end(), size_t{0});
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return std::pair(loads[b].bytes, loads[a].name) < std::pair(loads[a].bytes, loads[b].name);
  });
  using BytesAndShard = std::pair<uint64_t, size_t>;
  std::priority_queue<BytesAndShard, std::vector<BytesAndShard>, std::greater<>> totals;
  for (size_t i = 0; i < std::min(shard.count, loads.size()); ++i) totals.emplace(0, i);
  std::vector<size_t> share;
  for (const size_t scene : order) {
    const auto [bytes, index] = totals.top();
    totals.pop();
    // The one byte spreads empty and missing files too.
    totals.emplace(bytes + loads[scene].bytes + 1, index);
    if (index == shard.index) share.push_back(scene);
  }
  std::sort(share.begin(), share.end());
  return share;
}

}  // namespace splatkiln::batch
