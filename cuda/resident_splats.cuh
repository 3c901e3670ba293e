// Splats that stay on the GPU from stage to stage.
#pragma once

#include <set>

#include "cuda/backend.hpp"
#include "cuda/splat_reader.cuh"
#include "cuda/stream.cuh"

namespace splatkiln::cuda {

// The side of DeviceSplats that the stages see.
class Resident {
 public:
  virtual ~Resident() = default;

  // None if they don't lie with this stream, or no longer do.
  [[nodiscard]] virtual std::optional<SplatReader> reader_on(const Stream& stream) const = 0;
};

struct ResidentRows : DeviceRows {
  const Stream* stream = nullptr;
  DeviceArray<uint32_t> rows;
};

std::optional<SplatReader> resident_reader(const Stream& stream, SplatView splats);

// Rows [first, first + count) of an order, uploaded into `storage` unless they are on the GPU.
DeviceSpan<const uint32_t> rows_on_device(Stream& stream, const Ordering& order, size_t first,
                                          size_t count, DeviceArray<uint32_t>& storage);

HostArray<Splat> download_rows(Stream& stream, const SplatReader& splats,
                               std::span<const uint32_t> rows);

// The copies that one stream holds of scenes on the host. Each call needs the stream's turn.
class Uploads {
 public:
  explicit Uploads(Stream& stream) : stream_(stream) {}

  // See GpuBackend::reserve.
  std::unique_ptr<UploadedSplats> reserve(size_t splats);

  // Frees them all, so that stages read from the host again. False if there were none.
  bool evict();

 private:
  class Copy;

  Stream& stream_;
  std::set<DeviceArray<Splat>*> held_;
};

// trainer_arrays.cu: see GpuBackend. Both need the stream's turn.
BorrowedSplats borrow_arrays(Stream& stream, int gpu, const StridedSplats<const float*>& given);
void download_arrays(Stream& stream, int gpu, const StridedSplats<const float*>& given,
                     Scene& scene);

}  // namespace splatkiln::cuda
