// The search for a splat's nearest palette entry. Back ends run it in their own ways; this file
// defines its result.
//
// Consecutive entries are alike, so they form cells of equal size, each with a centre. The cells
// are dealt out to 16 lanes, and a splat finds the nearest centre in each. It then tries the
// entries in the nearest of those cells, and keeps its own entry unless one is nearer.
#pragma once

#include "core/splat.hpp"

namespace splatkiln {

// A splat's harmonics or an entry, in steps from -127 to 127, and padded with zeros. Distances are
// then whole numbers, and the same on every device.
struct alignas(16) ShPoint {
  static constexpr size_t kSize = 48;
  static constexpr size_t kWords = kSize / 4;
  static constexpr int kLargest = 127;

  std::array<int8_t, kSize> values;
};
static_assert(sh_per_splat(kMaxShDegree) <= ShPoint::kSize);

SPLATKILN_HD inline int32_t sh_dot(const ShPoint& a, const ShPoint& b) {
  int32_t sum = 0;
#ifdef __CUDA_ARCH__
  const auto a_words = bits_as<std::array<int, ShPoint::kWords>>(a);
  const auto b_words = bits_as<std::array<int, ShPoint::kWords>>(b);
  for (size_t i = 0; i < ShPoint::kWords; ++i) sum = __dp4a(a_words[i], b_words[i], sum);
#else
  for (size_t i = 0; i < ShPoint::kSize; ++i) sum += a.values[i] * b.values[i];
#endif
  return sum;
}

// Squared.
SPLATKILN_HD inline uint32_t sh_distance(const ShPoint& a, const ShPoint& b) {
#ifdef __CUDA_ARCH__
  return static_cast<uint32_t>(sh_dot(a, a) + sh_dot(b, b) - 2 * sh_dot(a, b));
#else
  int32_t sum = 0;
  for (size_t i = 0; i < ShPoint::kSize; ++i) {
    const auto difference = static_cast<int16_t>(a.values[i] - b.values[i]);
    sum += difference * difference;
  }
  return static_cast<uint32_t>(sum);
#endif
}

// An entry or a centre, and its squared distance. The least is the nearest, and the first of
// equals.
struct ShMatch {
  uint64_t bits;

  SPLATKILN_HD static ShMatch of(uint32_t distance, uint32_t index) {
    return {uint64_t{distance} << 32 | index};
  }
  [[nodiscard]] SPLATKILN_HD uint32_t distance() const { return static_cast<uint32_t>(bits >> 32); }
  [[nodiscard]] SPLATKILN_HD uint32_t index() const { return static_cast<uint32_t>(bits); }
  SPLATKILN_HD bool operator<(ShMatch other) const { return bits < other.bits; }
};

inline constexpr uint32_t kSearchLanes = 16;

// A splat tries about 2,048 centres and entries, whatever the palette's size. So the time grows
// only with the number of splats, and a palette of up to 1,792 entries is searched in full.
struct SearchPlan {
  uint32_t entries;
  uint32_t cell_size;    // a multiple of kSearchLanes
  uint32_t cells;        // too; the last entry is repeated to fill them
  uint32_t cells_tried;  // at most kSearchLanes

  static SearchPlan for_entries(uint32_t entries) {
    constexpr uint32_t kTried = 2048;
    const auto whole_lanes = [](size_t count) {
      return static_cast<uint32_t>(ceil_div(count, kSearchLanes) * kSearchLanes);
    };
    const auto with_cells_of = [&](uint32_t size) {
      const uint32_t count = whole_lanes(ceil_div(entries, size));
      return SearchPlan{entries, size, count,
                        count > kTried / 2 ? 0 : lesser(kSearchLanes, (kTried - count) / size)};
    };
    for (uint32_t size = lesser(whole_lanes(ceil_div(entries, kSearchLanes)), 112U);
         size >= 64 || size * kSearchLanes >= entries; size -= kSearchLanes) {
      if (with_cells_of(size).cells_tried == kSearchLanes) return with_cells_of(size);
    }
    return with_cells_of(whole_lanes(ceil_div(entries, kTried / 2)));
  }

  [[nodiscard]] SPLATKILN_HD uint32_t entry_at(uint32_t cell, uint32_t place) const {
    return lesser(cell * cell_size + place, entries - 1);
  }
};

// What one search reads and changes, in a Machine's memory.
template <template <class> class Span>
struct SearchArrays {
  SearchPlan plan;
  Span<const ShPoint> centres;
  Span<const ShPoint> entries;
  Span<const ShPoint> points;
  Span<const uint32_t> order;  // of the points, with similar ones together
  Span<ShMatch> matches;  // of each point; a nearer entry, or an equal earlier one, replaces it
};

}  // namespace splatkiln
