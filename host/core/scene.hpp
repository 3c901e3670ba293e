#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/host_array.hpp"
#include "core/splat.hpp"

namespace splatkiln {

enum class RenderMode { kDefault, kMip, k2dgs };

// A per-splat column that means nothing to us, but that a plain PLY output keeps.
struct ExtraColumn {
  enum class Type { kFloat, kInt, kUint };

  std::string name;
  Type type = Type::kFloat;
};

struct SceneInfo {
  int sh_degree = 0;
  RenderMode mode = RenderMode::kDefault;
  std::vector<std::string> comments;
  std::vector<ExtraColumn> extra_columns;
};

// Valid splats only. The arrays after `splats` hold one row a splat, and are filled only for the
// outputs that need them.
struct Scene {
  SceneInfo info;
  HostArray<Splat> splats;
  HostArray<uint8_t> sh_bytes;  // quantized while reading: they don't depend on the order
  HostArray<float> sh_floats;
  HostArray<uint32_t> extras;  // the bits of each value, in its column's type
};

// Rows of floats that may lie apart, such as the f_rest columns in the rows of a file.
struct FloatRows {
  const float* data = nullptr;
  size_t stride = 0;
  size_t width = 0;
  size_t count = 0;

  [[nodiscard]] std::span<const float> row(size_t index) const {
    return {data + index * stride, width};
  }
};

// A few thousand consecutive splats on their way from a source to a scene. One thread reuses it.
struct Batch {
  // Set by the caller.
  uint64_t first = 0;  // a multiple of 256
  std::span<Splat> splats;
  bool wants_extras = false;

  // Set by the source; `sh` points into one of the buffers below.
  FloatRows sh;
  std::vector<double> extras;

  std::vector<float> file_buffer;
  std::vector<float> sh_buffer;
};

// A file or a generator whose size is known and checked, but whose splats are not yet read.
class SplatSource {
 public:
  struct Description {
    std::string name;
    uint64_t count = 0;
    uint64_t file_bytes = 0;
    SceneInfo info;
    std::vector<std::string> warnings;
  };

  virtual ~SplatSource() = default;

  [[nodiscard]] const Description& description() const { return description_; }

  // Fills `batch`, broken splats included. Several threads may call it at once.
  virtual void read(Batch& batch) const = 0;

 protected:
  Description description_;
};

}  // namespace splatkiln
