#pragma once

#include "core/progress_share.hpp"
#include "io/outputs.hpp"

namespace splatkiln {

struct GzipPart {
  std::span<const uint8_t> bytes;
  int level;  // zlib's, from 1 to 9
};

// Writes the parts, one after the other, as a single gzip member, since some readers stop after the
// first. All threads compress, and the bytes don't depend on their number.
void write_gzip(std::span<const GzipPart> parts, Sink& file, const ProgressShare& progress);

}  // namespace splatkiln
