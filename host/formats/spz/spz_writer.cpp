// SPZ 4, with a zstd stream for each attribute, and SPZ 3, with one gzip stream around all.
#include <zstd.h>

#include "core/parallel.hpp"
#include "formats/format.hpp"
#include "formats/spz/gzip_writer.hpp"
#include "formats/spz/spz_losses.hpp"

namespace splatkiln::spz {
namespace {

// On captures, these settings come within about 5% of the size at zstd's level 12 and zlib's 6, in
// a fraction of the time. Only the harmonics have enough repeats to reward a longer search.
int zlib_level(size_t attribute) { return attribute == kHarmonics ? 4 : 1; }

void tune_zstd(ZSTD_CCtx* context, size_t attribute) {
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, attribute == kHarmonics ? 6 : 5);
  if (attribute != kHarmonics) return;
  // These bytes take few values, so short repeats are chance, while whole rows recur from far back.
  // 8 MiB is the largest window that all decoders should take (RFC 8878).
  ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 23);
  ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 20);
}

// One frame that states its size, which is what every reader accepts. It is fed in pieces, so that
// the job shows progress and can be cancelled.
HostArray<uint8_t> zstd_frame(std::span<const uint8_t> bytes, size_t attribute,
                              const std::function<void(size_t)>& advance) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  tune_zstd(context.get(), attribute);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), bytes.size());
  HostArray<uint8_t> frame(ZSTD_compressBound(bytes.size()));
  ZSTD_outBuffer out{frame.data(), frame.size(), 0};
  for (ZSTD_inBuffer in{bytes.data(), 0, 0}; in.pos < bytes.size();) {
    const size_t start = in.pos;
    in.size = lesser(start + kPieceBytes, bytes.size());
    const ZSTD_EndDirective mode = in.size == bytes.size() ? ZSTD_e_end : ZSTD_e_continue;
    // With room for the worst case, only memory can be lacking.
    if (ZSTD_isError(ZSTD_compressStream2(context.get(), &out, &in, mode)) != 0)
      throw std::bad_alloc();
    advance(in.pos - start);
  }
  frame.truncate(out.pos);
  return frame;
}

void write_version_4(Header header, const Arrays& arrays, Sink& file,
                     const ProgressShare& progress) {
  header.streams = header.sh_degree > 0 ? kAttributes : kHarmonics;
  uint64_t plain_bytes = 0;
  for (size_t i = 0; i < kAttributes; ++i) plain_bytes += arrays[i].size();
  std::vector<HostArray<uint8_t>> frames(header.streams);
  parallel_for(frames.size(), [&](size_t turn) {
    // The harmonics take longest, so they start first.
    const size_t i = (turn + kHarmonics) % frames.size();
    frames[i] =
        zstd_frame(arrays[i], i, [&](size_t bytes) { progress.advance(bytes, plain_bytes); });
  });

  std::vector<StreamSizes> table(frames.size());
  for (size_t i = 0; i < frames.size(); ++i) table[i] = {frames[i].size(), arrays[i].size()};
  const std::array<uint32_t, 4> table_offset_and_padding{kLongHeaderBytes};
  uint64_t offset = file.write(0, std::span(&header, 1));
  offset = file.write(offset, std::span<const uint32_t>(table_offset_and_padding));
  offset = file.write(offset, std::span(table));
  for (const HostArray<uint8_t>& frame : frames) offset = file.write(offset, frame.span());
}

void write_version_3(const Header& header, const Arrays& arrays, Sink& file,
                     const ProgressShare& progress) {
  const auto header_bytes = bits_as<std::array<uint8_t, sizeof(Header)>>(header);
  std::vector<GzipPart> parts{{header_bytes, 1}};
  for (size_t i = 0; i < kAttributes; ++i) parts.push_back({arrays[i], zlib_level(i)});
  write_gzip(parts, file, progress);
}

}  // namespace
}  // namespace splatkiln::spz

namespace splatkiln {

Written write_spz(const WriteTask& task) {
  const Scene& scene = task.scene;
  const spz::Header header{
      .magic = {'N', 'G', 'S', 'P'},
      .version = static_cast<uint32_t>(task.options.spz_version),
      .count = static_cast<uint32_t>(scene.splats.size()),
      .sh_degree = static_cast<uint8_t>(scene.info.sh_degree),
      .fraction_bits = spz::kFractionBits,
      .flags = scene.info.mode == RenderMode::kMip ? spz::kAntialiasedFlag : uint8_t{0},
      .streams = 0};
  const ProgressShare whole_stage(task.progress);
  task.progress.begin(Stage::kPack);
  spz::Arrays arrays(header);
  const spz::Misfits misfits = spz::quantize(scene, arrays, whole_stage);
  spz::check_positions(scene, misfits, task.file.name());
  spz::warn_of_losses(scene, misfits, task.file.name(), task.warn);

  task.progress.begin(Stage::kWrite);
  if (header.version == 4) {
    spz::write_version_4(header, arrays, task.file, whole_stage);
  } else {
    spz::write_version_3(header, arrays, task.file, whole_stage);
  }
  if (!task.measures_errors) return {};
  task.progress.begin(Stage::kCompare);
  return {.errors = spz::measure_errors(scene, arrays)};
}

}  // namespace splatkiln
