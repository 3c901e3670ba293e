#pragma once

#include "core/backend.hpp"
#include "core/scene.hpp"
#include "formats/output_file.hpp"

namespace splatkiln {

// Writes the header at once. The three parts have fixed places, so they may follow in any order.
class CompressedPlyWriter {
 public:
  CompressedPlyWriter(const Scene& scene, OutputFile& file);

  void write_chunks(std::span<const ChunkRanges> chunks) const;
  // A PackedSink.
  void write_packed(size_t first, std::span<const PackedSplat> packed) const;
  // Needs the scene's sh_bytes.
  void write_harmonics(std::span<const uint32_t> order, Progress& progress) const;

 private:
  const Scene& scene_;
  OutputFile& file_;
  uint64_t chunks_offset_;
  uint64_t packed_offset_;
};

enum class PlyLayout {
  kUsual,
  kLogitOpacity,  // never an opacity_linear column
  kInria,         // the same, in the original trainer's order and with zero normals
};

// Needs the scene with all its columns.
void write_plain_ply(const Scene& scene, PlyLayout layout, OutputFile& file, Progress& progress);

}  // namespace splatkiln
