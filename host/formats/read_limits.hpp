// What a reader refuses before it allocates. docs/formats.md lists these.
#pragma once

#include <cstdint>
#include <string_view>

namespace splatkiln {

// Parsed JSON can take 60 times its size. A meta.json has 15 kB, and may come out of a small ZIP.
inline constexpr uint64_t kMaxJsonBytes = uint64_t{2} << 20;
// A lod-meta.json has about 0.7 MB for a million splats.
inline constexpr uint64_t kMaxStreamedJsonBytes = uint64_t{128} << 20;

// Far beyond the tree of any lod-meta.json. Nothing reads JSON by recursion.
inline constexpr size_t kMaxJsonDepth = size_t{1} << 17;

// Throws an Error about a damaged file. `reason` is the cause and the way out.
[[noreturn]] void refuse_file(std::string_view name, std::string_view reason);

// From 1 to kMaxSplats.
void check_splat_count(std::string_view name, uint64_t count);

// Refuses JSON that is too deep, or whose parsed form might not fit the memory. It comes before
// parsing, since nlohmann's parser ends the process if the memory runs out.
void check_json_limits(std::string_view name, std::string_view text);

// Real scenes shrink less than 20 times. A few bytes that unpack to gigabytes are damage or malice.
void check_unpacked_size(std::string_view name, uint64_t packed_bytes, uint64_t unpacked_bytes);

}  // namespace splatkiln
