// .splat: 32 bytes a splat, in the scene's order. Every byte is truncated, not rounded.
#include "core/text.hpp"
#include "formats/byte_values.hpp"
#include "formats/format.hpp"

namespace splatkiln {
namespace {

struct DotSplatRow {
  Float3 position;
  Float3 scale;
  std::array<uint8_t, 4> colour;  // and opacity
  std::array<uint8_t, 4> rotation;
};
static_assert(sizeof(DotSplatRow) == 32);

uint8_t truncated_byte(double value) { return static_cast<uint8_t>(clamped(value, 0.0, 255.0)); }

DotSplatRow dot_splat_row(const Splat& splat, double opacity) {
  DotSplatRow row{splat.position, {}, {}, {}};
  for (size_t i = 0; i < 3; ++i) {
    row.scale[i] = static_cast<float>(portable_exp(splat.log_scale[i]));
    row.colour[i] = truncated_byte((0.5 + splat.f_dc[i] * kShC0) * 255);
  }
  row.colour[3] = truncated_byte(opacity * 255);
  double squares = 0;
  for (const double component : splat.rotation) squares += component * component;
  const double to_byte = 128 / std::sqrt(squares);
  for (size_t i = 0; i < 4; ++i)
    row.rotation[i] = truncated_byte(splat.rotation[i] * to_byte + 128);
  return row;
}

}  // namespace

Written write_dot_splat(const WriteTask& task) {
  const Scene& scene = task.scene;
  if (scene.info.sh_degree > 0) {
    task.warn({code::kShDegreeCut, task.file.name(),
               "a .splat holds no spherical harmonics, so colours will not change with the view",
               phrase("drop them with {} 0 if that is expected", setting::kFilterHarmonics)});
  }
  task.progress.begin(Stage::kWrite);
  task.file.reserve(scene.splats.size() * sizeof(DotSplatRow));
  write_rows(task.file, 0, scene.splats.size(), sizeof(DotSplatRow), task.progress,
             [&](size_t begin, size_t end, std::byte* rows) {
               for (size_t i = begin; i < end; ++i) {
                 const Splat& splat = scene.splats[i];
                 const DotSplatRow row = dot_splat_row(
                     splat, scene.info.has_linear_opacity ? scene.opacities[i]
                                                          : opacity_of_logit(splat.opacity_logit));
                 memcpy(rows + (i - begin) * sizeof(row), &row, sizeof(row));
               }
             });
  return {};
}

}  // namespace splatkiln
