#include "formats/read_limits.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/splat.hpp"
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
