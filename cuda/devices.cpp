#include "cuda/devices.hpp"

#include <fmt/format.h>

#include "cuda/runtime.hpp"

namespace splatkiln::cuda {
namespace {

int count_gpus() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "asking for the driver's version");
  if (version == 0) throw DeviceError("no NVIDIA driver is installed");
  // A driver runs the machine code of any CUDA version with the same major number. It may refuse
  // newer PTX, which only a launch shows.
  if (version / 1000 < CUDART_VERSION / 1000) {
    throw DeviceError(
        fmt::format("the NVIDIA driver is for CUDA {}, and this build needs one for {}",
                    version / 1000, CUDART_VERSION / 1000));
  }
  int count = 0;
  check(cudaGetDeviceCount(&count), "looking for GPUs");
  return count;
}

Gpu properties_of(int number) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, number), "asking for a GPU's properties");
  return {properties.name, 10 * properties.major + properties.minor, properties.totalGlobalMem};
}

}  // namespace

bool is_built() { return true; }

std::vector<Gpu> find_gpus() {
  std::vector<Gpu> gpus(count_gpus());
  for (size_t number = 0; number < gpus.size(); ++number)
    gpus[number] = properties_of(static_cast<int>(number));
  return gpus;
}

Gpu find_gpu(int number) {
  const int count = count_gpus();
  if (number >= 0 && number < count) return properties_of(number);
  throw DeviceError(
      fmt::format("there is no such GPU among the {} here, which are numbered from 0", count));
}

}  // namespace splatkiln::cuda
