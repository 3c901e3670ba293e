// The inner loop of the palette's search. Highway 1.0 has no dot product of bytes, so unlike the
// other kernels this one is written for each instruction set.
#pragma once

#include <span>
#include <string_view>

#include "core/palette_search.hpp"

namespace splatkiln::cpu {

// Sixteen entries or centres side by side, four values of each to a word.
struct alignas(64) PointTile {
  using Lanes = std::array<int32_t, kSearchLanes>;

  std::array<Lanes, ShPoint::kWords> words;
  Lanes squares;  // of each one's length
  Lanes sums;     // of each one's values

  void set(size_t lane, const ShPoint& point);
};

// A score is 256 times a squared distance less the point's own squared length, plus a tile's
// number.
inline constexpr int kTileNumberBits = 8;

// Gives each lane's least score over at most 256 tiles.
using ScoreTiles = void(const ShPoint& point, std::span<const PointTile> tiles,
                        PointTile::Lanes& least);

ScoreTiles score_tiles_portable;
#if defined(__x86_64__)
ScoreTiles score_tiles_avx2, score_tiles_avx_vnni, score_tiles_avx512_vnni;
#elif defined(__aarch64__)
ScoreTiles score_tiles_neon, score_tiles_neon_dot;
#endif

// The fastest that this processor has, among those that belong with the kernels of this name.
ScoreTiles* fastest_score_tiles(std::string_view kernels);

}  // namespace splatkiln::cpu
