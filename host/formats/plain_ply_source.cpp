#include <algorithm>
#include <limits>

#include "formats/ply_names.hpp"
#include "formats/ply_source.hpp"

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
  PlainPlySource(InputFile file, PlyHeader header) : PlySource(std::move(file), std::move(header)) {
    refuse_other_kinds();
    for (size_t i = 0; i < kSplatFloats; ++i) {
      columns_[i] = i == kThicknessColumn ? vertex_.find(kSplatColumns[i])
                                          : &property(vertex_, kSplatColumns[i]);
    }
    if (columns_[kThicknessColumn] == nullptr) description_.info.mode = RenderMode::k2dgs;
    harmonics_ = find_harmonics(vertex_);
    for (const PlyProperty& column : vertex_.properties) {
      if (column.name.starts_with(kShPrefix) ||
          std::find(columns_.begin(), columns_.end(), &column) != columns_.end()) {
        continue;
      }
      extras_.push_back(&column);
      description_.info.extra_columns.push_back({column.name, extra_type(column.type)});
    }
  }

  void read(Batch& batch) const override {
    const std::byte* rows = read_rows(vertex_, batch.first, batch.splats.size(), batch.file_buffer);
    if (std::all_of(columns_.begin(), columns_.end(), is_native_float)) {
      copy_splats(rows, batch.splats);
    } else {
      convert_splats(rows, batch.splats);
    }

    const size_t count = batch.splats.size();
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
  void refuse_other_kinds() const {
    if (vertex_.find("scale_0") == nullptr && vertex_.find("rot_0") == nullptr) {
      file_.refuse(
          "this is a point cloud, not a splat scene: it has no scale_0 or rot_0 column; use the "
          "PLY that the trainer wrote");
    }
    if (vertex_.find("opacity_linear") != nullptr) {
      file_.refuse(
          "splatkiln doesn't read an opacity_linear column; export the scene with opacity as a "
          "logit");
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
  std::vector<const PlyProperty*> harmonics_;
  std::vector<const PlyProperty*> extras_;
};

}  // namespace

std::unique_ptr<SplatSource> open_plain_ply(InputFile file, PlyHeader header) {
  return std::make_unique<PlainPlySource>(std::move(file), std::move(header));
}

}  // namespace splatkiln
