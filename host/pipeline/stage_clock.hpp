#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include "pipeline/report.hpp"

namespace splatkiln {

// Times the stages into a report, and passes their progress on.
class StageClock : public Progress {
 public:
  StageClock(Report& report, Progress& next) : report_(report), next_(next) {}

  // For a report that will be written.
  void time_the_gpu() { times_gpu_ = true; }
  [[nodiscard]] bool wants_gpu_times() const override {
    return times_gpu_ || next_.wants_gpu_times();
  }

  void begin(Stage stage) override {
    update_report();
    stage_ = stage;
    next_.begin(stage);
  }

  void advance(double share) override { next_.advance(share); }

  void used_gpu(const GpuUse& use) override {
    std::optional<GpuUse>& sum = report_.gpu_use[static_cast<size_t>(stage_.value())];
    sum = sum.value_or(GpuUse{}) + use;
    next_.used_gpu(use);
  }

  void update_report() {
    const Clock::time_point now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    report_.total_seconds += seconds;
    if (!stage_) return;
    std::optional<double>& sum = report_.stage_seconds[static_cast<size_t>(*stage_)];
    sum = sum.value_or(0) + seconds;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Report& report_;
  Progress& next_;
  bool times_gpu_ = false;
  std::optional<Stage> stage_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace splatkiln
