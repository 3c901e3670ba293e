#include <fmt/format.h>

#include <algorithm>

#include "core/unpack.hpp"
#include "formats/byte_values.hpp"
#include "formats/ply/ply_names.hpp"
#include "formats/ply/ply_source.hpp"

namespace splatkiln {
namespace {

constexpr size_t kFirstColourRange = ChunkRanges::min_index(kFirstColourChannel);

class CompressedPlySource : public PlySource {
 public:
  CompressedPlySource(InputFile file, PlyHeader header)
      : PlySource(std::move(file), std::move(header)),
        chunk_(element("chunk")),
        sh_(header_.find("sh")) {
    description_.is_compressed_ply = true;
    require_rows(chunk_, ceil_div(vertex_.count, kChunkSplats));
    const bool has_colours =
        std::any_of(kChunkColumns.begin() + kFirstColourRange, kChunkColumns.end(),
                    [&](std::string_view name) { return chunk_.find(name) != nullptr; });
    for (size_t i = 0; i < (has_colours ? kChunkColumns.size() : kFirstColourRange); ++i) {
      ranges_.push_back(&property(chunk_, kChunkColumns[i]));
    }
    for (const std::string_view name : kPackedColumns) words_.push_back(&property(vertex_, name));
    require_type(words_, PlyType::kUint32, "uint");
    if (sh_ != nullptr && !sh_->properties.empty()) {
      require_rows(*sh_, vertex_.count);
      harmonics_ = find_harmonics(*sh_);
      require_type(harmonics_, PlyType::kUint8, "uchar");
    }
    description_.info.has_linear_opacity = true;
  }

  void read(Batch& batch) const override {
    const size_t count = batch.splats.size();
    const std::vector<ChunkRanges> chunks = read_chunks(batch);
    batch.opacities.resize(count);
    const std::byte* row = body_.read_rows(vertex_, batch.first, count, batch.file_buffer);
    for (size_t i = 0; i < count; ++i, row += vertex_.row_bytes) {
      const auto word = [&](size_t k) { return static_cast<uint32_t>(words_[k]->value_in(row)); };
      const PackedSplat packed{word(0), word(1), word(2), word(3)};
      batch.splats[i] = unpack_splat(packed, chunks[i / kChunkSplats], opacity_.logit);
      batch.opacities[i] = opacity_.linear[packed.colour & 0xff];
    }

    batch.make_sh_rows(description_.info.sh_degree);
    if (harmonics_.empty()) return;
    row = body_.read_rows(*sh_, batch.first, count, batch.file_buffer);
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

  std::vector<ChunkRanges> read_chunks(Batch& batch) const {
    // Without colour ranges, a colour's fraction is the colour itself.
    ChunkRanges unit_colours{};
    std::fill(unit_colours.values.end() - 3, unit_colours.values.end(), 1.0F);
    std::vector<ChunkRanges> chunks(ceil_div(batch.splats.size(), kChunkSplats), unit_colours);
    const std::byte* row =
        body_.read_rows(chunk_, batch.first / kChunkSplats, chunks.size(), batch.file_buffer);
    for (ChunkRanges& chunk : chunks) {
      for (size_t i = 0; i < ranges_.size(); ++i) {
        chunk.values[i] = static_cast<float>(ranges_[i]->value_in(row));
      }
      row += chunk_.row_bytes;
    }
    return chunks;
  }

  const PlyElement& chunk_;
  const PlyElement* sh_;
  std::vector<const PlyProperty*> ranges_;
  std::vector<const PlyProperty*> words_;
  std::vector<const PlyProperty*> harmonics_;
  OpacityBytes opacity_;
  ByteTable sh_of_byte_ = table_of(unpack_sh);
};

}  // namespace

std::unique_ptr<SplatSource> open_compressed_ply(InputFile file, PlyHeader header) {
  return std::make_unique<CompressedPlySource>(std::move(file), std::move(header));
}

}  // namespace splatkiln
