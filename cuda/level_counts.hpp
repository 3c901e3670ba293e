#pragma once

#include "core/portable.hpp"

namespace splatkiln::cuda {

// What a child cube adds to the rasterizer's next level. One scan sums all four.
struct alignas(16) LevelCounts {
  uint32_t solid;
  uint32_t open;
  uint32_t segments;
  uint32_t extra_pieces;  // of a block's list, after the first

  SPLATKILN_HD LevelCounts operator+(const LevelCounts& other) const {
    return {solid + other.solid, open + other.open, segments + other.segments,
            extra_pieces + other.extra_pieces};
  }
  SPLATKILN_HD LevelCounts operator-(const LevelCounts& other) const {
    return {solid - other.solid, open - other.open, segments - other.segments,
            extra_pieces - other.extra_pieces};
  }
};

}  // namespace splatkiln::cuda
