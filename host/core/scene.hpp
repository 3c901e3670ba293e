#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/host_array.hpp"
#include "core/sog_notes.hpp"
#include "core/splat_view.hpp"

namespace splatkiln {

enum class RenderMode { kDefault, kMip, k2dgs };

// A per-splat column that means nothing to us, but that a plain PLY output keeps.
struct ExtraColumn {
  enum class Type { kFloat, kInt, kUint };

  std::string name;
  Type type = Type::kFloat;

  bool operator==(const ExtraColumn&) const = default;

  // Between a value and the 32 bits that a scene and a PLY output hold.
  [[nodiscard]] uint32_t bits_of(double value) const {
    return type == Type::kFloat ? bits_as<uint32_t>(static_cast<float>(value))
                                : static_cast<uint32_t>(static_cast<int64_t>(value));
  }
  [[nodiscard]] double value_of(uint32_t bits) const {
    if (type == Type::kFloat) return bits_as<float>(bits);
    return type == Type::kInt ? static_cast<double>(bits_as<int32_t>(bits)) : bits;
  }
};

struct SceneInfo {
  int sh_degree = 0;
  RenderMode mode = RenderMode::kDefault;
  std::vector<std::string> comments;
  std::vector<ExtraColumn> extra_columns;
  SogNotes sog;
  // Values that a Splat holds only rounded, and that batches therefore also carry as they are.
  bool has_linear_opacity = false;
  bool has_exact_positions = false;
  bool opacity_may_exceed_one = false;
  // Those above 1 come from decimation, and must not just be clamped; see edit/high_opacity.hpp.
  bool has_merged_opacities = false;

  // The number of extra columns if there is none of this name.
  [[nodiscard]] size_t extra_named(const std::string& name) const;
};

// The arrays after `splats` hold one row a splat, and are filled only for the work that needs them.
struct Scene {
  SceneInfo info;
  HostArray<Splat> splats;
  HostArray<uint8_t> sh_bytes;  // quantized while reading: they don't depend on the order
  HostArray<float> sh_errors;   // how far those bytes are from the floats
  HostArray<float> sh_floats;
  HostArray<uint32_t> extras;  // the bits of each value, in its column's type
  HostArray<float> opacities;
  HostArray<Double3> positions;
  // A copy of `splats`. A trainer's arrays on a GPU are here alone, and the arrays above are empty.
  std::unique_ptr<DeviceSplats> on_device;

  [[nodiscard]] SplatView view() const { return {splats.span(), on_device.get()}; }
  void free_float_columns() {
    sh_floats = {};
    extras = {};
    opacities = {};
  }
};

// Rows of floats that may lie apart, such as the f_rest columns in the rows of a file.
struct FloatRows {
  float* data = nullptr;
  size_t stride = 0;
  size_t width = 0;
  size_t count = 0;

  [[nodiscard]] std::span<float> row(size_t index) const { return {data + index * stride, width}; }
};

// Why a splat is dropped; the first that applies counts. These are also keys of the report.
inline constexpr std::array<std::string_view, 6> kFaultNames{"position", "rotation", "scale",
                                                             "opacity",  "colour",   "harmonics"};
using FaultCounts = std::array<uint64_t, kFaultNames.size()>;

uint64_t total_of(const FaultCounts& counts);
void add_to(FaultCounts& sum, const FaultCounts& more);

// Up to 1,024 consecutive splats on their way from a source to a scene. One thread reuses it.
struct Batch {
  // Set by the caller.
  uint64_t first = 0;  // a multiple of 256
  std::span<Splat> splats;
  bool wants_extras = false;

  // Set by the source, a row a splat; it gets the vectors empty. `sh` points into a buffer below.
  FloatRows sh;
  std::vector<double> extras;
  std::vector<float> opacities;    // if the scene has_linear_opacity
  std::vector<Double3> positions;  // if it has_exact_positions

  // Set by whoever drops broken splats.
  FaultCounts dropped{};

  std::vector<float> file_buffer;
  std::vector<float> sh_buffer;
  std::vector<float> spare_sh_buffer;

  // Points `sh` at rows in sh_buffer, which are yet to be filled.
  void make_sh_rows(int degree);

  // For a source whose opacity is not a logit. `opacities` must have its size.
  void set_opacity(size_t row, float linear, float logit) {
    opacities[row] = linear;
    splats[row].opacity_logit = logit;
  }

  // Removes the other rows, and keeps the order.
  template <class Keeps>
  void keep_rows(const Keeps& keeps) {
    size_t kept = 0;
    for (size_t row = 0; row < splats.size(); ++row) {
      if (!keeps(row)) continue;
      if (kept != row) move_row(row, kept);
      ++kept;
    }
    truncate(kept);
  }

 private:
  void move_row(size_t from, size_t to);
  void truncate(size_t count);
};

// A file or a generator whose size is known and checked, but whose splats are not yet read.
class SplatSource {
 public:
  struct Description {
    std::string name;
    std::string format;  // as --info states it
    uint64_t count = 0;
    std::vector<uint64_t> level_counts;  // of a streamed scene, finest first
    size_t level = 0;                    // the one that is read
    uint64_t file_bytes = 0;
    uint64_t prepared_bytes = 0;     // the memory that prepare() takes
    int stored_sh_degree = 0;        // may be above the scene's
    bool is_in_world_frame = false;  // else in the PLY frame
    bool is_compressed_ply = false;
    SceneInfo info;
    std::vector<Diagnostic> warnings;
  };

  virtual ~SplatSource() = default;

  [[nodiscard]] const Description& description() const { return description_; }

  // Unpacks what cannot be read piecemeal. It comes before read(), and may be called again.
  virtual void prepare() {}

  // Fills `batch`, broken splats included. Several threads may call it at once.
  virtual void read(Batch& batch) const = 0;

 protected:
  Description description_;
};

}  // namespace splatkiln
