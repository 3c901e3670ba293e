// Decodes as the reference does: in doubles, with one rounding to float.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/exp_log.hpp"
#include "core/quantize.hpp"
#include "formats/ply_names.hpp"
#include "formats/ply_source.hpp"

namespace splatkiln {
namespace {

constexpr size_t kFirstColourColumn = ChunkRanges::min_index(kFirstColourChannel);

double fraction(uint32_t word, int shift, uint32_t top) {
  return static_cast<double>(word >> shift & top) / top;
}

double mix(const ChunkRanges& ranges, int channel, double fraction) {
  return ranges.min(channel) * (1 - fraction) + ranges.max(channel) * fraction;
}

Float3 unpack_three(uint32_t word, const ChunkRanges& ranges, int first_channel) {
  return {static_cast<float>(mix(ranges, first_channel, fraction(word, 21, 2047))),
          static_cast<float>(mix(ranges, first_channel + 1, fraction(word, 11, 1023))),
          static_cast<float>(mix(ranges, first_channel + 2, fraction(word, 0, 2047)))};
}

std::array<float, 4> unpack_rotation(uint32_t word) {
  const uint32_t largest = word >> 30;
  std::array<float, 4> rotation{};
  double squares = 0;
  for (uint32_t i = 0; i < 3; ++i) {
    const double component =
        (fraction(word, 20 - 10 * static_cast<int>(i), 1023) - 0.5) * (1 / kHalfSqrt2);
    rotation[i < largest ? i : i + 1] = static_cast<float>(component);
    squares += component * component;
  }
  rotation[largest] = static_cast<float>(std::sqrt(std::max(0.0, 1 - squares)));
  return rotation;
}

class CompressedPlySource : public PlySource {
 public:
  CompressedPlySource(InputFile file, PlyHeader header)
      : PlySource(std::move(file), std::move(header)),
        chunk_(element("chunk")),
        sh_(header_.find("sh")) {
    require_rows(chunk_, ceil_div(vertex_.count, kChunkSplats));
    const bool has_colours =
        std::any_of(kChunkColumns.begin() + kFirstColourColumn, kChunkColumns.end(),
                    [&](std::string_view name) { return chunk_.find(name) != nullptr; });
    for (size_t i = 0; i < (has_colours ? kChunkColumns.size() : kFirstColourColumn); ++i) {
      ranges_.push_back(&property(chunk_, kChunkColumns[i]));
    }
    for (const std::string_view name : kPackedColumns) words_.push_back(&property(vertex_, name));
    require_type(words_, PlyType::kUint32, "uint");
    if (sh_ != nullptr && !sh_->properties.empty()) {
      require_rows(*sh_, vertex_.count);
      harmonics_ = find_harmonics(*sh_);
      require_type(harmonics_, PlyType::kUint8, "uchar");
    }
    make_tables();
  }

  void read(Batch& batch) const override {
    const size_t count = batch.splats.size();
    const std::vector<ChunkRanges> chunks = read_chunks(batch);
    const std::byte* row = read_rows(vertex_, batch.first, count, batch.file_buffer);
    for (size_t i = 0; i < count; ++i, row += vertex_.row_bytes) {
      const auto word = [&](size_t k) { return static_cast<uint32_t>(words_[k]->value_in(row)); };
      batch.splats[i] = unpack({word(0), word(1), word(2), word(3)}, chunks[i / kChunkSplats]);
    }

    batch.sh_buffer.resize(count * harmonics_.size());
    batch.sh = {batch.sh_buffer.data(), harmonics_.size(), harmonics_.size(), count};
    if (harmonics_.empty()) return;
    row = read_rows(*sh_, batch.first, count, batch.file_buffer);
    float* next = batch.sh_buffer.data();
    for (size_t i = 0; i < count; ++i, row += sh_->row_bytes) {
      for (const PlyProperty* column : harmonics_) {
        *next++ = sh_of_byte_[static_cast<uint8_t>(row[column->offset])];
      }
    }
  }

 private:
  void require_rows(const PlyElement& element, uint64_t expected) const {
    if (element.count == expected) return;
    file_.refuse(fmt::format(
        "the header declares {} '{}' rows, where {} are expected for {} splats; export the scene "
        "again",
        element.count, element.name, expected, vertex_.count));
  }

  void require_type(const std::vector<const PlyProperty*>& columns, PlyType type,
                    std::string_view type_name) const {
    for (const PlyProperty* column : columns) {
      if (column->type == type) continue;
      file_.refuse(fmt::format("in a compressed PLY, '{}' must be a {}; export the scene again",
                               column->name, type_name));
    }
  }

  void make_tables() {
    for (size_t byte = 1; byte < 255; ++byte) {
      const double opacity = static_cast<float>(static_cast<double>(byte) / 255);
      logit_of_byte_[byte] = static_cast<float>(portable_log(opacity / (1 - opacity)));
      sh_of_byte_[byte] = static_cast<float>(((static_cast<double>(byte) + 0.5) / 256 - 0.5) * 8);
    }
    logit_of_byte_.front() = -std::numeric_limits<float>::infinity();
    logit_of_byte_.back() = std::numeric_limits<float>::infinity();
    sh_of_byte_.front() = -4;
    sh_of_byte_.back() = 4;
  }

  std::vector<ChunkRanges> read_chunks(Batch& batch) const {
    // Without colour ranges, a colour's fraction is the colour itself.
    ChunkRanges unit_colours{};
    std::fill(unit_colours.values.end() - 3, unit_colours.values.end(), 1.0F);
    std::vector<ChunkRanges> chunks(ceil_div(batch.splats.size(), kChunkSplats), unit_colours);
    const std::byte* row =
        read_rows(chunk_, batch.first / kChunkSplats, chunks.size(), batch.file_buffer);
    for (ChunkRanges& chunk : chunks) {
      for (size_t i = 0; i < ranges_.size(); ++i) {
        chunk.values[i] = static_cast<float>(ranges_[i]->value_in(row));
      }
      row += chunk_.row_bytes;
    }
    return chunks;
  }

  [[nodiscard]] Splat unpack(const PackedSplat& packed, const ChunkRanges& ranges) const {
    Float3 f_dc{};
    for (int i = 0; i < 3; ++i) {
      const double colour =
          mix(ranges, kFirstColourChannel + i, fraction(packed.colour, 24 - 8 * i, 255));
      f_dc[i] = static_cast<float>((colour - 0.5) / kShC0);
    }
    return {unpack_three(packed.position, ranges, 0), unpack_rotation(packed.rotation),
            unpack_three(packed.scale, ranges, kFirstScaleChannel),
            logit_of_byte_[packed.colour & 0xff], f_dc};
  }

  const PlyElement& chunk_;
  const PlyElement* sh_;
  std::vector<const PlyProperty*> ranges_;
  std::vector<const PlyProperty*> words_;
  std::vector<const PlyProperty*> harmonics_;
  std::array<float, 256> logit_of_byte_{};
  std::array<float, 256> sh_of_byte_{};
};

}  // namespace

std::unique_ptr<SplatSource> open_compressed_ply(InputFile file, PlyHeader header) {
  return std::make_unique<CompressedPlySource>(std::move(file), std::move(header));
}

}  // namespace splatkiln
