#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace splatkiln {

enum class Stage {
  kRead,
  kDeviceStart,
  kEdit,
  kDecimate,
  kPalette,
  kSort,
  kPack,
  kRasterize,
  kCleanup,
  kOctree,
  kFill,
  kCarve,
  kWalk,
  kMesh,
  kPreview,
  kRender,
  kCompare,
  kWrite
};

// These are also keys of the report.
inline constexpr auto kStageNames = std::to_array<std::string_view>(
    {"read", "device_start", "edit", "decimate", "palette", "sort", "pack", "rasterize", "cleanup",
     "octree", "fill", "carve", "walk", "mesh", "preview", "render", "compare", "write"});

constexpr std::string_view stage_name(Stage stage) {
  return kStageNames[static_cast<size_t>(stage)];
}

// What a GPU did during a stage. The times are the GPU's own, and 0 unless they were wanted.
struct GpuUse {
  double kernel_seconds = 0;
  double transfer_seconds = 0;
  uint64_t peak_memory_bytes = 0;

  // One after the other.
  GpuUse operator+(const GpuUse& other) const {
    return {kernel_seconds + other.kernel_seconds, transfer_seconds + other.transfer_seconds,
            std::max(peak_memory_bytes, other.peak_memory_bytes)};
  }
};

// Hears how a job advances. The base class ignores it all.
class Progress {
 public:
  virtual ~Progress() = default;

  // Also ends the stage before.
  virtual void begin(Stage /*stage*/) {}

  // Another `share` of the current stage is done. Any thread may call it.
  virtual void advance(double /*share*/) {}

  // Timing a GPU's work costs two events a launch and a wait a stage, so it is done only on demand.
  [[nodiscard]] virtual bool wants_gpu_times() const { return false; }

  // At the end of each stage that ran on a GPU.
  virtual void used_gpu(const GpuUse& /*use*/) {}
};

}  // namespace splatkiln
