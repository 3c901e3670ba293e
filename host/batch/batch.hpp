// Many scenes in one process.
#pragma once

#include <numeric>

#include "batch/plan.hpp"
#include "batch/shard.hpp"

namespace splatkiln::batch {

struct Request {
  std::vector<std::string> sources;  // manifests, patterns and scene files
  std::string out;
  ReadFlags read_flags;
  Shard shard;
  DeviceRequest device;
  bool takes_all_gpus = true;  // in place of the device's
  size_t scenes_at_once = 0;   // 0 for two on each GPU, or on the CPU
};

// How many scenes have each status.
struct Tally {
  std::array<size_t, kStatusNames.size()> counts{};

  void add(Status status) { ++counts[static_cast<size_t>(status)]; }
  [[nodiscard]] size_t of(Status status) const { return counts[static_cast<size_t>(status)]; }
  [[nodiscard]] size_t total() const { return std::accumulate(counts.begin(), counts.end(), 0UL); }
  [[nodiscard]] bool is_all_well() const {
    return of(Status::kFailed) + of(Status::kUnfinished) == 0;
  }
  // Such as "200 scenes: 5 failed, 195 done".
  [[nodiscard]] std::string text() const;
};

// Hears of each scene once, one at a time: its result, how many have ended, and how many will.
using TakeResult = std::function<void(const Result&, size_t ended, size_t total)>;

// Throws an Error if the batch cannot start or go on. Any thread may call `listener`.
Tally run_batch(const Request& request, const TakeResult& take, JobListener& listener);

}  // namespace splatkiln::batch
