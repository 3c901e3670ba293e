#include "pipeline/compress_scene.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "formats/ply_writer.hpp"

namespace splatkiln {
namespace {

CompressedPlyWriter writer_with_harmonics(const Scene& scene, const Ordering& order,
                                          const ByteSink& sink, Progress& progress) {
  progress.begin(Stage::kWrite);
  if (!scene.view().is_only_on_device()) {
    CompressedPlyWriter writer(scene, sink);
    writer.write_harmonics(order.rows.span(), progress);
    return writer;
  }
  CompressedPlyWriter writer(scene.info, order.rows.size(), sink);
  scene.on_device->send_harmonics(
      order, std::bind_front(&CompressedPlyWriter::write_ordered_harmonics, &writer), progress);
  return writer;
}

}  // namespace

Chunking compress_scene(Scene& scene, std::optional<SplatOrder> kind,
                        std::span<const ByteSink> sinks, Device& device, Progress& progress,
                        std::span<PackedSplat> words) {
  // Each run asks the scene anew, since its splats may come to the host when a GPU fails.
  Chunking made;
  device.run(progress, [&](Backend& backend) {
    made.order = kind ? backend.sort(scene.view(), *kind, progress)
                      : Ordering{numbers_below(scene.view().size())};
  });
  // The harmonics are most of the file, so they go first: the disk takes them while we pack.
  std::vector<CompressedPlyWriter> writers;
  for (const ByteSink& sink : sinks) {
    device.run(progress, [&](Backend& /*backend*/) {
      writers.push_back(writer_with_harmonics(scene, made.order, sink, progress));
    });
  }
  scene.sh_bytes = {};

  const PackedSink write_packed = [&](size_t first, std::span<const PackedSplat> packed) {
    for (const CompressedPlyWriter& writer : writers) writer.write_packed(first, packed);
    if (!words.empty()) std::copy(packed.begin(), packed.end(), &words[first]);
  };
  device.run(progress, [&](Backend& backend) {
    made.chunks = backend.pack(scene.view(), made.order, write_packed, progress);
  });
  made.order.on_device = nullptr;
  progress.begin(Stage::kWrite);
  for (const CompressedPlyWriter& writer : writers) writer.write_chunks(made.chunks.span());
  return made;
}

}  // namespace splatkiln
