#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/encodings.hpp"
#include "core/quantize.hpp"
#include "formats/ply/ply_names.hpp"
#include "formats/ply/ply_source.hpp"

namespace splatkiln {
namespace {

bool is_native_float(const PlyProperty* column) {
  return column != nullptr && column->type == PlyType::kFloat && !column->big_endian;
}

ExtraColumn::Type extra_type(PlyType type) {
  switch (type) {
    case PlyType::kInt8:
    case PlyType::kInt16:
    case PlyType::kInt32: return ExtraColumn::Type::kInt;
    case PlyType::kUint8:
    case PlyType::kUint16:
    case PlyType::kUint32: return ExtraColumn::Type::kUint;
    default: return ExtraColumn::Type::kFloat;
  }
}

class PlainPlySource : public PlySource {
 public:
  PlainPlySource(InputFile file, PlyHeader header, Recognized dialects,
                 const std::vector<Diagnostic>& warnings)
      : PlySource(std::move(file), std::move(header)) {
    std::ranges::copy(warnings, std::back_inserter(description_.warnings));
    if (dialects.has(Dialect::kFilter3d)) filter_ = vertex_.find(kFilter3dColumn);
    find_splat_columns();
    harmonics_ = find_harmonics(vertex_);
    for (const PlyProperty& column : vertex_.properties) {
      if (!is_extra_name(column.name) || &column == filter_ ||
          std::find(columns_.begin(), columns_.end(), &column) != columns_.end())
        continue;
      extras_.push_back(&column);
      description_.info.extra_columns.push_back({column.name, extra_type(column.type)});
    }
    check_sample();
  }

  void read(Batch& batch) const override {
    const std::byte* rows = read_splats(batch.first, batch.splats, batch.file_buffer);
    const size_t count = batch.splats.size();
    if (has_plain_colours_) turn_colours_into_f_dc(batch.splats);
    if (description_.info.has_linear_opacity) turn_opacities_into_logits(batch);
    if (filter_ != nullptr) apply_filter(rows, batch);
    if (description_.info.has_exact_positions) keep_positions(rows, batch);
    if (harmonics_lie_in_order()) {
      batch.sh = {&batch.file_buffer[harmonics_[0]->offset / sizeof(float)],
                  vertex_.row_bytes / sizeof(float), harmonics_.size(), count};
    } else {
      convert(rows, count, harmonics_, batch.sh_buffer);
      batch.sh = {batch.sh_buffer.data(), harmonics_.size(), harmonics_.size(), count};
    }
    if (batch.wants_extras) convert(rows, count, extras_, batch.extras);
  }

 private:
  // With the numbers that the columns hold. Returns the rows.
  const std::byte* read_splats(uint64_t first, std::span<Splat> splats,
                               std::vector<float>& buffer) const {
    const std::byte* rows = body_.read_rows(vertex_, first, splats.size(), buffer);
    if (std::all_of(columns_.begin(), columns_.end(), is_native_float)) {
      copy_splats(rows, splats);
    } else {
      convert_splats(rows, splats);
    }
    return rows;
  }

  // From three places, since files are often sorted.
  void check_sample() {
    constexpr uint64_t kRows = 64;
    const uint64_t step = ceil_div(ceil_div(vertex_.count, 3), kChunkSplats) * kChunkSplats;
    std::vector<Splat> splats;
    std::vector<double> halves;
    std::vector<float> buffer;
    for (uint64_t first = 0; first < vertex_.count; first += step) {
      const size_t count = std::min(kRows, vertex_.count - first);
      splats.resize(splats.size() + count);
      const std::byte* rows = read_splats(first, std::span(splats).last(count), buffer);
      for (const PlyProperty& column : vertex_.properties) {
        const bool is_wanted = column.meaning == PlyMeaning::kHalf && column.name.size() > 1;
        for (size_t i = 0; is_wanted && i < count; ++i)
          halves.push_back(column.value_in(rows + i * vertex_.row_bytes));
      }
    }
    for (Splat& splat : splats) {
      if (description_.info.has_linear_opacity)
        splat.opacity_logit = logit_of_opacity(splat.opacity_logit);
    }
    recognize({.ply_sample = splats, .ply_halves = halves}, description_.name,
              description_.warnings);
  }

  // Mip-Splatting's 3D filter widens a splat, and fades it so that its integral stays the same.
  void apply_filter(const std::byte* rows, Batch& batch) const {
    const size_t axes = columns_[kThicknessColumn] == nullptr ? 2 : 3;
    for (size_t i = 0; i < batch.splats.size(); ++i, rows += vertex_.row_bytes) {
      const double width = filter_->value_in(rows);
      if (width == 0) continue;
      Splat& splat = batch.splats[i];
      double opacity =
          batch.opacities.empty() ? opacity_of_logit(splat.opacity_logit) : batch.opacities[i];
      for (size_t axis = 0; axis < axes; ++axis) {
        const double sigma = portable_exp(splat.log_scale[axis]);
        const double widened = std::sqrt(sigma * sigma + width * width);
        // A broken scale stays broken.
        if (splat.log_scale[axis] < 200)
          splat.log_scale[axis] = static_cast<float>(log_of(widened));
        opacity *= sigma / widened;
      }
      splat.opacity_logit = logit_of_opacity(static_cast<float>(opacity));
      if (!batch.opacities.empty()) batch.opacities[i] = static_cast<float>(opacity);
    }
  }

  void find_splat_columns() {
    SceneInfo& info = description_.info;
    std::array<std::string_view, kSplatFloats> names = kSplatColumns;
    if (vertex_.find(kLinearOpacityName) != nullptr) {
      names[kOpacityColumn] = kLinearOpacityName;
      info.has_linear_opacity = info.opacity_may_exceed_one = true;
    }
    has_plain_colours_ =
        vertex_.find("red") != nullptr &&
        std::none_of(names.begin() + kFirstColourColumn, names.end(),
                     [&](std::string_view name) { return vertex_.find(name) != nullptr; });
    if (has_plain_colours_)
      std::copy_n(std::array{"red", "green", "blue"}.begin(), 3,
                  names.begin() + kFirstColourColumn);
    for (size_t i = 0; i < kSplatFloats; ++i) {
      columns_[i] = i == kThicknessColumn ? vertex_.find(names[i]) : &property(vertex_, names[i]);
      if (i < 3 && columns_[i]->type != PlyType::kFloat &&
          columns_[i]->meaning != PlyMeaning::kHalf)
        info.has_exact_positions = true;
    }
    if (columns_[kOpacityColumn]->meaning == PlyMeaning::kByteFraction) {
      info.has_linear_opacity = true;
      info.opacity_may_exceed_one = false;
    }
    if (columns_[kThicknessColumn] == nullptr) info.mode = RenderMode::k2dgs;
  }

  void turn_colours_into_f_dc(std::span<Splat> splats) const {
    // Trained colours overshoot 1, but not by this much.
    constexpr double kBrightest = 16;
    for (size_t channel = 0; channel < 3; ++channel) {
      const PlyProperty& column = *columns_[kFirstColourColumn + channel];
      const double white = column.type >= PlyType::kFloat    ? 1
                           : column.type == PlyType::kUint16 ? 65535
                                                             : 255;
      for (Splat& splat : splats) {
        const double colour = splat.f_dc[channel] / white;
        if (colour > kBrightest && std::isfinite(colour)) {
          file_.refuse(
              fmt::format("column '{}' holds {}, where its type makes white {}, so its range is "
                          "unclear; save the colours as uchar, or as floats from 0 to 1",
                          column.name, splat.f_dc[channel], white));
        }
        splat.f_dc[channel] = static_cast<float>(f_dc_of_colour(colour));
      }
    }
  }

  static void turn_opacities_into_logits(Batch& batch) {
    batch.opacities.resize(batch.splats.size());
    for (size_t i = 0; i < batch.splats.size(); ++i) {
      const float linear = batch.splats[i].opacity_logit;
      batch.set_opacity(i, linear, logit_of_opacity(linear));
    }
  }

  void keep_positions(const std::byte* rows, Batch& batch) const {
    batch.positions.resize(batch.splats.size());
    for (Double3& position : batch.positions) {
      position = {columns_[0]->value_in(rows), columns_[1]->value_in(rows),
                  columns_[2]->value_in(rows)};
      rows += vertex_.row_bytes;
    }
  }

  // True for every trainer's files, whose harmonics are then used where they lie.
  [[nodiscard]] bool harmonics_lie_in_order() const {
    if (harmonics_.empty()) return false;
    size_t offset = harmonics_[0]->offset;
    if (offset % sizeof(float) != 0 || vertex_.row_bytes % sizeof(float) != 0) return false;
    return std::all_of(harmonics_.begin(), harmonics_.end(), [&](const PlyProperty* column) {
      return is_native_float(column) &&
             column->offset == std::exchange(offset, offset + sizeof(float));
    });
  }

  void copy_splats(const std::byte* rows, std::span<Splat> splats) const {
    std::array<size_t, kSplatFloats> offsets{};
    for (size_t i = 0; i < kSplatFloats; ++i) offsets[i] = columns_[i]->offset;
    const size_t row_bytes = vertex_.row_bytes;
    for (Splat& splat : splats) {
      auto* floats = reinterpret_cast<std::byte*>(&splat);
#pragma GCC unroll 14
      for (size_t i = 0; i < kSplatFloats; ++i) {
        memcpy(floats + i * sizeof(float), rows + offsets[i], sizeof(float));
      }
      rows += row_bytes;
    }
  }

  void convert_splats(const std::byte* rows, std::span<Splat> splats) const {
    for (Splat& splat : splats) {
      std::array<float, kSplatFloats> floats{};
      for (size_t i = 0; i < kSplatFloats; ++i) {
        floats[i] = columns_[i] == nullptr ? -std::numeric_limits<float>::infinity()
                                           : static_cast<float>(columns_[i]->value_in(rows));
      }
      splat = bits_as<Splat>(floats);
      rows += vertex_.row_bytes;
    }
  }

  template <class T>
  void convert(const std::byte* rows, size_t count, const std::vector<const PlyProperty*>& columns,
               std::vector<T>& values) const {
    values.resize(count * columns.size());
    T* next = values.data();
    for (size_t row = 0; row < count; ++row, rows += vertex_.row_bytes) {
      for (const PlyProperty* column : columns) *next++ = static_cast<T>(column->value_in(rows));
    }
  }

  std::array<const PlyProperty*, kSplatFloats> columns_{};
  const PlyProperty* filter_ = nullptr;
  bool has_plain_colours_ = false;  // red, green and blue in place of f_dc
  std::vector<const PlyProperty*> harmonics_;
  std::vector<const PlyProperty*> extras_;
};

}  // namespace

std::unique_ptr<SplatSource> open_plain_ply(InputFile file, PlyHeader header, Recognized dialects,
                                            const std::vector<Diagnostic>& warnings) {
  return std::make_unique<PlainPlySource>(std::move(file), std::move(header), dialects, warnings);
}

}  // namespace splatkiln
