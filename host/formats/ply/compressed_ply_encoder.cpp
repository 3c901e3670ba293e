// From a scene to a compressed PLY: sorts, packs, and measures what the file loses.
#include "analysis/splat_differences.hpp"
#include "core/parallel.hpp"
#include "core/unpack.hpp"
#include "formats/byte_values.hpp"
#include "formats/loss_warnings.hpp"
#include "formats/ply/ply_writer.hpp"

namespace splatkiln {
namespace {

CompressedPlyWriter writer_with_harmonics(const WriteTask& task, const Ordering& order) {
  const Scene& scene = task.scene;
  task.progress.begin(Stage::kWrite);
  if (!scene.view().is_only_on_device()) {
    CompressedPlyWriter writer(scene, task.file);
    writer.write_harmonics(order.rows.span(), task.progress);
    return writer;
  }
  CompressedPlyWriter writer(scene.info, order.rows.size(), task.file);
  scene.on_device->send_harmonics(
      order, std::bind_front(&CompressedPlyWriter::write_ordered_harmonics, &writer),
      task.progress);
  return writer;
}

// `packed` and `chunks` are in the file's order.
SplatErrors measure_errors(const WriteTask& task, std::span<const uint32_t> order,
                           std::span<const PackedSplat> packed,
                           std::span<const ChunkRanges> chunks) {
  Scene& scene = task.scene;
  task.progress.begin(Stage::kCompare);
  const ByteTable logits = OpacityBytes().logit;
  SplatDifferences differences(order.size());
  parallel_pieces(order.size(), 4096, [&](size_t begin, size_t end) {
    for (size_t place = begin; place < end; ++place) {
      fetch_early(&scene.splats[order[std::min(place + 16, end - 1)]]);
      const Splat stored = unpack_splat(packed[place], chunks[place / kChunkSplats], logits);
      differences.set(place, scene.splats[order[place]], exact_position(scene, order[place]),
                      stored, position_of(stored));
    }
  });
  if (task.is_last) return std::move(differences).summarize(std::move(scene.sh_errors));
  HostArray<float> sh_errors(scene.sh_errors.size());
  std::copy_n(scene.sh_errors.data(), sh_errors.size(), sh_errors.data());
  return std::move(differences).summarize(std::move(sh_errors));
}

}  // namespace

Written write_compressed_ply(const WriteTask& task) {
  Scene& scene = task.scene;
  const SplatOrder kind = task.options.order.value_or(SplatOrder::kMorton);
  Ordering order;
  task.on_device([&](Backend& backend) {
    order = task.options.keeps_order ? Ordering{numbers_below(scene.view().size())}
                                     : backend.sort(scene.view(), kind, task.progress);
  });
  // The harmonics are most of the file, so they go first: the disk takes them while we pack.
  std::optional<CompressedPlyWriter> writer;
  task.on_device([&](Backend& /*backend*/) { writer.emplace(writer_with_harmonics(task, order)); });
  if (task.is_last) scene.sh_bytes = {};

  HostArray<PackedSplat> measured(task.measures_errors ? order.rows.size() : 0);
  const PackedSink write_packed = [&](size_t first, std::span<const PackedSplat> packed) {
    writer->write_packed(first, packed);
    if (task.measures_errors) std::copy(packed.begin(), packed.end(), &measured[first]);
  };
  HostArray<ChunkRanges> chunks;
  task.on_device([&](Backend& backend) {
    chunks = backend.pack(scene.view(), order, write_packed, task.progress);
  });
  order.on_device = nullptr;
  task.progress.begin(Stage::kWrite);
  writer->write_chunks(chunks.span());
  task.on_device([&](Backend& /*backend*/) {
    warn_of_coarse_chunks(scene.view(), order.rows.span(), chunks.span(), task.file.name(),
                          task.warn);
  });

  Written written{task.options.keeps_order ? "input" : kOrderNames[static_cast<size_t>(kind)]};
  if (task.measures_errors)
    written.errors = measure_errors(task, order.rows.span(), measured.span(), chunks.span());
  return written;
}

}  // namespace splatkiln
