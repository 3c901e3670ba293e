#include "device/device_cost.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "core/exp_log.hpp"
#include "device/started_gpu.hpp"

namespace splatkiln {
namespace {

// What a GPU must be able to save. Neither is measured: the first is twice the 0.2 s that a start
// is usually taken to cost, and the second allows for a job's launches and waits.
constexpr double kColdStartSeconds = 0.4;
constexpr double kWarmStartSeconds = 0.02;

// The CPU's rates, on one thread.
constexpr double kMortonSecondsPerSplat = 170e-9;
constexpr double kKdSecondsPerSplat = 660e-9;
constexpr double kPaletteSecondsPerSplat = 5e-6;
constexpr double kMergeSecondsPerSplat = 900e-9;  // the rounds alone, down to a quarter
constexpr double kVoxelSecondsPerSplat = 400e-9;
constexpr double kVoxelSecondsPerBlock = 180e-9;
constexpr double kWatertightFactor = 1.6;
// To compress on a GPU, the host must still copy the splats and write the words.
constexpr double kSavedShareOfCompressing = 0.5;

constexpr double kFewestBlocks = 3;
// Large splats mostly lie inside what others have made solid, where nothing is visited.
constexpr double kMostBlocks = 1000;
constexpr size_t kSamples = 4096;

// The rasterizer's work follows surfaces, so this is the blocks on three faces of its 3-sigma box.
double blocks_visited(const Splat& splat, double voxel_size) {
  Double3 sides{};
  for (int axis = 0; axis < 3; ++axis)
    sides[axis] = 1 + 6 * portable_exp(splat.log_scale[axis]) / (kBlockSide * voxel_size);
  return std::min(sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0], kMostBlocks);
}

double voxel_seconds_per_splat(double blocks, VoxelModel model) {
  return (kVoxelSecondsPerSplat + blocks * kVoxelSecondsPerBlock) *
         (model == VoxelModel::kWatertight ? kWatertightFactor : 1);
}

double on_all_threads(double seconds_per_splat, uint64_t splats, size_t threads) {
  return seconds_per_splat * static_cast<double>(splats) / static_cast<double>(threads);
}

}  // namespace

double seconds_saved_by_gpu(const Workload& workload, size_t threads) {
  const auto& tasks = workload.tasks;
  double seconds = 0;
  if (tasks[Workload::kMortonOrder]) seconds += kSavedShareOfCompressing * kMortonSecondsPerSplat;
  if (tasks[Workload::kKdOrder]) seconds += kSavedShareOfCompressing * kKdSecondsPerSplat;
  if (tasks[Workload::kPalette]) seconds += kPaletteSecondsPerSplat;
  if (tasks[Workload::kDecimation]) seconds += kMergeSecondsPerSplat;
  // Where a job has both models, the watertight one only seals a few walls.
  if (workload.voxelizes()) {
    seconds += voxel_seconds_per_splat(kFewestBlocks, tasks[Workload::kStandardVoxels]
                                                          ? VoxelModel::kStandard
                                                          : VoxelModel::kWatertight);
  }
  return on_all_threads(seconds, workload.splats, threads);
}

double seconds_saved_on_voxels(std::span<const Splat> splats, const VoxelOptions& options,
                               size_t threads) {
  const size_t samples = std::min(splats.size(), kSamples);
  double mean_blocks = 0;
  for (size_t i = 0; i < samples; ++i) {
    mean_blocks += blocks_visited(splats[i * splats.size() / samples], options.size) /
                   static_cast<double>(samples);
  }
  return on_all_threads(voxel_seconds_per_splat(mean_blocks, options.model), splats.size(),
                        threads);
}

bool is_worth_starting_gpu(int number, double seconds_saved) {
  const char* const given = std::getenv("SPLATKILN_GPU_START_SECONDS");
  double cold = kColdStartSeconds;
  if (given != nullptr && *given != '\0') {
    const std::string_view text = given;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), cold);
    if (error != std::errc() || end != text.end() || !(cold >= 0)) {
      throw UsageError(fmt::format(
          "SPLATKILN_GPU_START_SECONDS is '{}'; set it to a number of seconds, such as 0.3", text));
    }
  }
  return cold == 0 || seconds_saved > (has_idle_gpu(number) ? kWarmStartSeconds : cold);
}

}  // namespace splatkiln
