#include "formats/read_limits.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/splat.hpp"
#include "core/system_limits.hpp"
#include "core/text.hpp"

namespace splatkiln {

void refuse_file(std::string_view name, std::string_view reason) {
  throw Error(code::kBadInput, std::string(name), std::string(reason));
}

void check_splat_count(std::string_view name, uint64_t count) {
  if (count == 0) refuse_file(name, "the file holds no splats; export the scene again");
  if (count <= kMaxSplats) return;
  refuse_file(name, fmt::format("{} splats are too many: the limit is {}; split the scene", count,
                                kMaxSplats));
}

void check_json_limits(std::string_view name, std::string_view text) {
  size_t depth = 0;
  uint64_t marks = 0;
  bool is_in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      i += letter == '\\' ? 1 : 0;
      continue;
    }
    const bool opens = letter == '[' || letter == '{';
    marks += opens || letter == ',' || letter == ':' ? 1 : 0;
    depth -= depth > 0 && (letter == ']' || letter == '}') ? 1 : 0;
    if (opens && ++depth > kMaxJsonDepth) {
      refuse_file(name, fmt::format("its JSON is nested too deeply: the limit is {} levels; check "
                                    "that this is the right file",
                                    kMaxJsonDepth));
    }
  }
  constexpr uint64_t kMostBytesForAMark = 96;
  const uint64_t needed = marks * kMostBytesForAMark + 3 * text.size();
  // Most files are too small to be worth asking the system.
  if (needed < (uint64_t{16} << 20) || needed <= available_memory_bytes()) return;
  throw LimitError(code::kOutOfMemory, std::string(name),
                   fmt::format("its JSON may need {} of memory, and {} are left", size_text(needed),
                               size_text(available_memory_bytes())),
                   "allow the job more");
}

void check_unpacked_size(std::string_view name, uint64_t packed_bytes, uint64_t unpacked_bytes) {
  constexpr uint64_t kAlwaysAllowed = uint64_t{64} << 20;
  constexpr uint64_t kGreatestRatio = 200;
  if (unpacked_bytes <= kAlwaysAllowed + kGreatestRatio * packed_bytes) return;
  refuse_file(name,
              fmt::format("its {} declare {} unpacked, which is too large: the limit is 64 MiB "
                          "and {} times the packed size; the file is truncated or damaged, so copy "
                          "or export it again",
                          size_text(packed_bytes), size_text(unpacked_bytes), kGreatestRatio));
}

}  // namespace splatkiln
