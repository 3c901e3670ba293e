// Pieces are deflated separately. Each ends on a whole byte and without a final block, so together
// they form one deflate stream (RFC 1951), which gets gzip's header and trailer (RFC 1952).
#include "formats/spz/gzip_writer.hpp"

#include <zlib.h>

#include "core/parallel.hpp"

namespace splatkiln {
namespace {

std::vector<uint8_t> deflated(std::span<const uint8_t> bytes, int level, int strategy) {
  // zlib's bound leaves out the empty block that a flush adds.
  constexpr size_t kFlushBytes = 16;
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, strategy) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> ender(&stream, deflateEnd);
  std::vector<uint8_t> packed(deflateBound(&stream, bytes.size()) + kFlushBytes);
  stream.next_in = const_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = packed.data();
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_SYNC_FLUSH);
  return {packed.data(), stream.next_out};
}

// The search for repeats takes two thirds of the time, and in noisy bytes it finds none. A sample
// shows whether it saves 2%.
int strategy_for(const GzipPart& piece) {
  const std::span<const uint8_t> sample =
      piece.bytes.first(lesser<size_t>(piece.bytes.size(), 16384));
  const size_t with_search = deflated(sample, piece.level, Z_DEFAULT_STRATEGY).size();
  const size_t without = deflated(sample, piece.level, Z_HUFFMAN_ONLY).size();
  return with_search * 100 < without * 98 ? Z_DEFAULT_STRATEGY : Z_HUFFMAN_ONLY;
}

}  // namespace

void write_gzip(std::span<const GzipPart> parts, Sink& file, const ProgressShare& progress) {
  constexpr size_t kPieceBytes = size_t{1} << 19;
  // The signature, "deflate", no flags, no time, no hint at the level, and "Unix".
  static constexpr std::array<uint8_t, 10> kGzipHeader{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
  static constexpr std::array<uint8_t, 2> kEmptyFinalBlock{3, 0};

  std::vector<GzipPart> pieces;
  uint64_t plain_bytes = 0;
  for (const auto& [bytes, level] : parts) {
    for (size_t first = 0; first < bytes.size(); first += kPieceBytes)
      pieces.push_back({bytes.subspan(first, lesser(kPieceBytes, bytes.size() - first)), level});
    plain_bytes += bytes.size();
  }
  std::vector<std::vector<uint8_t>> packed(pieces.size());
  std::vector<uLong> checksums(pieces.size());
  parallel_for(pieces.size(), [&](size_t i) {
    const auto& [bytes, level] = pieces[i];
    packed[i] = deflated(bytes, level, strategy_for(pieces[i]));
    checksums[i] = crc32_z(0, bytes.data(), bytes.size());
    progress.advance(bytes.size(), plain_bytes);
  });

  uint64_t offset = file.write(0, std::span<const uint8_t>(kGzipHeader));
  uLong checksum = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    offset = file.write(offset, std::span(packed[i]));
    checksum = crc32_combine(checksum, checksums[i], static_cast<z_off_t>(pieces[i].bytes.size()));
  }
  offset = file.write(offset, std::span<const uint8_t>(kEmptyFinalBlock));
  const std::array trailer{static_cast<uint32_t>(checksum), static_cast<uint32_t>(plain_bytes)};
  file.write(offset, std::span<const uint32_t>(trailer));
}

}  // namespace splatkiln
