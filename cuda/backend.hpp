// All that the rest of the program sees of CUDA. Each function throws a DeviceError that names
// the cause if there is no usable GPU. Any call but is_built() starts the NVIDIA driver.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "core/error.hpp"
#include "core/scene.hpp"
#include "core/strided_splats.hpp"

namespace splatkiln::cuda {

struct Gpu {
  std::string name;
  int architecture = 0;  // 90 for sm_90
  uint64_t memory_bytes = 0;
};

// A copy of a scene's splats, which grows while the file is read.
class UploadedSplats : public DeviceSplats {
 public:
  // `splats` are all so far. They must stay where they are, and those already sent as they are.
  virtual void extend_to(std::span<const Splat> splats, Progress& progress) = 0;
};

// A trainer's arrays, worked on where they lie.
struct BorrowedSplats {
  std::unique_ptr<DeviceSplats> valid;  // null if all are broken
  FaultCounts dropped{};
  uint64_t clipped = 0;  // valid, with a coefficient beyond kFarBeyondShLimit
};

// What a job may use of a GPU.
struct JobLimits {
  uint64_t memory_budget = 0;  // in bytes; 0 for nearly all that is free
  // The caller's cudaStream_t, which then gets all the work.
  std::optional<void*> stream = std::nullopt;
};

// Several threads may use it; their stages take turns.
class GpuBackend : public Backend {
 public:
  // Waits for the stream, and keeps the pinned buffers and a part of the pool for the next job. All
  // that the job got from the back end must be destroyed by then.
  virtual void end_job() = 0;
  virtual void begin_job(const JobLimits& limits) = 0;
  // Whether the program has called cudaDeviceReset since. Then it may not even be destroyed.
  [[nodiscard]] virtual bool was_reset() const = 0;

  // Whether a stage of another thread is running, which any call would wait for.
  virtual bool is_busy() = 0;

  // Room for this many splats. Null if they would crowd out the work, which then takes them from
  // the host, a slab at a time.
  virtual std::unique_ptr<UploadedSplats> reserve(size_t splats) = 0;

  // The arrays hold the GPU's addresses, each with `first` at 0. Throws a UsageError if one
  // lies in other memory.
  virtual BorrowedSplats borrow(const StridedSplats<const float*>& arrays, Progress& progress) = 0;
  // Fills the scene's splats and sh_floats, with the broken ones.
  virtual void copy_to_host(const StridedSplats<const float*>& arrays, Scene& scene,
                            Progress& progress) = 0;
};

// False in a build without the CUDA toolkit.
bool is_built();

std::vector<Gpu> find_gpus();

// Its first job has begun.
std::unique_ptr<GpuBackend> make_backend(int gpu, const JobLimits& limits);

}  // namespace splatkiln::cuda
