#pragma once

#include <string>

#include "cuda/stream.cuh"

namespace splatkiln::cuda {

// Shows a stage in NVIDIA's profilers.
class ProfilerRange {
 public:
  explicit ProfilerRange(Stage stage) { nvtxRangePushA(std::string(stage_name(stage)).c_str()); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() { nvtxRangePop(); }
};

// For a stage that has begun. The GPU may still be at the work when this returns.
inline void run_in_stage(Stream& stream, Stage stage, Progress& progress,
                         const std::function<void()>& work) {
  const auto turn = stream.take_turn();
  const ProfilerRange range(stage);
  stream.set_timing(progress.wants_gpu_times());
  work();
  progress.used_gpu(stream.take_use());
}

inline void run_stage(Stream& stream, Stage stage, Progress& progress,
                      const std::function<void()>& work) {
  progress.begin(stage);
  run_in_stage(stream, stage, progress, work);
}

}  // namespace splatkiln::cuda
