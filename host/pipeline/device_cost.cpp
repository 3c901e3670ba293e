#include "pipeline/device_cost.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "core/parallel.hpp"
#include "pipeline/started_gpu.hpp"

namespace splatkiln {
namespace {

constexpr double kColdStartSeconds = 0.5;
constexpr double kWarmStartSeconds = 0.003;

// Seconds a splat: on one thread of the CPU, and on a GPU with its transfers.
struct Rate {
  double cpu;
  double gpu;
};
constexpr std::array<Rate, Workload::kTaskCount> kRates{
    {{50e-9, 8e-9}, {300e-9, 20e-9}, {200e-9, 8e-9}, {400e-9, 10e-9}}};

constexpr double kSecondsPerBlock = 50e-9;
constexpr double kWatertightFactor = 2;

double speed_of_threads() { return std::pow(static_cast<double>(thread_count()), 0.8); }

// About the blocks on the surface of its 3-sigma box, which is what the rasterizer visits.
double blocks_visited(const Splat& splat, double voxel_size) {
  Double3 sides{};
  for (int axis = 0; axis < 3; ++axis)
    sides[axis] =
        1 + 6 * std::exp(std::min(splat.log_scale[axis], 80.0F)) / (kBlockSide * voxel_size);
  return std::min<double>(sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0], 1e4);
}

}  // namespace

double seconds_saved_by_gpu(const Workload& workload) {
  double seconds = 0;
  for (size_t task = 0; task < kRates.size(); ++task) {
    if (workload.tasks[task]) seconds += kRates[task].cpu / speed_of_threads() - kRates[task].gpu;
  }
  return seconds * static_cast<double>(workload.splats);
}

double seconds_saved_on_voxels(std::span<const Splat> splats, const VoxelOptions& options) {
  const size_t samples = std::min<size_t>(splats.size(), 4096);
  double blocks = 0;
  for (size_t i = 0; i < samples; ++i)
    blocks += blocks_visited(splats[i * splats.size() / samples], options.size);
  blocks *= static_cast<double>(splats.size()) / static_cast<double>(std::max<size_t>(samples, 1));
  const double factor = options.model == VoxelModel::kWatertight ? kWatertightFactor : 1;
  return seconds_saved_by_gpu(Workload{splats.size()}.add(options.model)) +
         factor * blocks * kSecondsPerBlock / speed_of_threads();
}

bool is_worth_starting_gpu(int number, double seconds_saved) {
  const char* const given = std::getenv("SPLATKILN_GPU_START_SECONDS");
  double cold = kColdStartSeconds;
  if (given != nullptr && *given != '\0') {
    const std::string_view text = given;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), cold);
    if (error != std::errc() || end != text.end() || !(cold >= 0)) {
      throw Error(fmt::format(
          "SPLATKILN_GPU_START_SECONDS is '{}'; set it to a number of seconds, such as 0.3", text));
    }
  }
  return cold == 0 || seconds_saved > (has_idle_gpu(number) ? kWarmStartSeconds : cold);
}

}  // namespace splatkiln
