#pragma once

#include "formats/format.hpp"

namespace splatkiln {

// Writes the header at once. The three parts have fixed places, so they may follow in any order.
class CompressedPlyWriter {
 public:
  CompressedPlyWriter(const SceneInfo& info, size_t count, Sink& sink);
  CompressedPlyWriter(const Scene& scene, Sink& sink);

  void write_chunks(std::span<const ChunkRanges> chunks) const;
  // A PackedSink.
  void write_packed(size_t first, std::span<const PackedSplat> packed) const;
  // Needs a scene with its sh_bytes.
  void write_harmonics(std::span<const uint32_t> order, Progress& progress) const;
  // In its place: a piece of the bytes that are already in order.
  void write_ordered_harmonics(size_t first_byte, std::span<const uint8_t> bytes) const;

 private:
  Sink& sink_;
  int sh_degree_;
  const uint8_t* sh_bytes_ = nullptr;
  uint64_t chunks_offset_;
  uint64_t packed_offset_;
  uint64_t harmonics_offset_;
};

// Needs the scene with all its columns.
void write_plain_ply(const Scene& scene, PlyLayout layout, Sink& sink, Progress& progress);

}  // namespace splatkiln
