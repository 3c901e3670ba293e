// .splat: 32 bytes a splat, and no header.
#include <fmt/format.h>

#include "formats/byte_values.hpp"
#include "formats/dialects.hpp"
#include "formats/file_kind.hpp"
#include "formats/format.hpp"
#include "formats/read_limits.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

struct Record {
  Float3 position;
  Float3 scale;
  std::array<uint8_t, 3> colour;
  uint8_t opacity;
  std::array<uint8_t, 4> rotation;
};
static_assert(sizeof(Record) == 32);

std::array<float, 4> unit_rotation(const std::array<uint8_t, 4>& bytes) {
  std::array<double, 4> q{};
  for (size_t i = 0; i < 4; ++i) q[i] = bytes[i] / 255.0 * 2 - 1;
  const double length = std::sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
  std::array<float, 4> rotation{};
  for (size_t i = 0; i < 4; ++i) rotation[i] = static_cast<float>(q[i] / length);
  return rotation;
}

class DotSplatSource : public SplatSource {
 public:
  DotSplatSource(InputFile file, std::vector<Diagnostic> warnings) : file_(std::move(file)) {
    const std::string& path = file_.path();
    description_.warnings = std::move(warnings);
    if (file_.size() % sizeof(Record) != 0) {
      file_.refuse(
          fmt::format("the file is truncated, or no .splat file: its {} bytes are not a multiple "
                      "of 32; copy or export it again",
                      file_.size()));
    }
    description_.name = path;
    description_.format = "splat";
    description_.count = file_.size() / sizeof(Record);
    description_.file_bytes = file_.size();
    description_.info.has_linear_opacity = true;
    check_splat_count(path, description_.count);
  }

  void read(Batch& batch) const override {
    const size_t count = batch.splats.size();
    const std::byte* records =
        file_.read_into(batch.file_buffer, batch.first * sizeof(Record), count * sizeof(Record));
    batch.make_sh_rows(0);
    batch.opacities.resize(count);
    for (size_t i = 0; i < count; ++i) {
      const auto record = load_value<Record>(records, i);
      Splat& splat = batch.splats[i];
      splat.position = record.position;
      splat.rotation = unit_rotation(record.rotation);
      for (size_t axis = 0; axis < 3; ++axis) {
        splat.log_scale[axis] = static_cast<float>(log_of(record.scale[axis]));
        splat.f_dc[axis] = f_dc_[record.colour[axis]];
      }
      batch.set_opacity(i, opacity_.linear[record.opacity], opacity_.logit[record.opacity]);
    }
  }

 private:
  InputFile file_;
  ByteTable f_dc_ = table_of([](double byte) { return f_dc_of_colour(byte / 255); });
  OpacityBytes opacity_;
};

}  // namespace

std::unique_ptr<SplatSource> open_ksplat(const std::string& path);

std::unique_ptr<SplatSource> open_dot_splat(const std::string& path) {
  InputFile file(path);
  const std::string start = file.head(256 * sizeof(Record));
  refuse_unless_binary(path, start.substr(0, kTellingBytes), "a .splat file");
  std::vector<Diagnostic> warnings;
  if (recognize({.dot_splat_start = start}, path, warnings).has(Dialect::kKsplat))
    return open_ksplat(path);
  return std::make_unique<DotSplatSource>(std::move(file), std::move(warnings));
}

}  // namespace splatkiln
