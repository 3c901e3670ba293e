// The renderer's inner loop: blends splats into a tile of the picture, from front to back. There is
// a version for each instruction set, and all give the same bits.
#pragma once

#include <algorithm>
#include <span>

#include "cpu/kernels.hpp"

namespace splatkiln::render {

// A splat as the camera sees it: an ellipse in the picture. For a pixel that is (dx, dy) from its
// centre, u = u_per_x * dx + u_per_y * dy and v = v_per_y * dy. The rim is where u² + v² = 1.
struct Sprite {
  float x;  // a pixel's centre has whole coordinates
  float y;
  float u_per_x;
  float u_per_y;
  float v_per_y;
  float opacity;  // at its centre; at most 1
  float core;     // the share of the radius within which it has that opacity; usually 0
  Float3 colour;
  // The first and the last pixels of the picture that it can change.
  uint16_t left;
  uint16_t top;
  uint16_t right;
  uint16_t bottom;
};

// As in the viewer, a splat adds nothing to a pixel where its alpha is lower.
inline constexpr float kLeastAlpha = 1.0F / 255;
// A pixel is finished once it lets less than this share of the light through.
inline constexpr float kLeastLight = 1e-3F;

// The viewer's Gaussian is lowered so that it reaches 0 at the rim. With t = 1 - u² - v², it is
// (exp(4t) - 1) / (exp(4) - 1). These are the factors of t^6 to t^1 that match it within 0.0001.
inline constexpr std::array<float, 6> kFalloffTerms{0.92355694F,  -1.37191659F, 1.41032248F,
                                                    -0.25918164F, 0.22691989F,  0.07029893F};

// 4 x 4 pixels, row by row. Every instruction set's vectors divide it evenly.
struct alignas(64) PixelBlock {
  static constexpr int kSide = 4;
  static constexpr int kPixels = kSide * kSide;

  std::array<std::array<float, kPixels>, 3> colour;  // the sum so far, by channel
  std::array<float, kPixels> light;                  // the share that still gets through
};

// 8 x 8 blocks, row by row: 16 KiB, which fit the first-level cache. A mask has a bit for each.
struct Tile {
  static constexpr int kBlocksAcross = 8;
  static constexpr int kSide = kBlocksAcross * PixelBlock::kSide;

  // The blocks that meet this rectangle of the picture, which must meet the tile.
  [[nodiscard]] uint64_t blocks_in(int first_x, int first_y, int last_x, int last_y) const {
    const auto block = [](int pixel) { return clamped(pixel, 0, kSide - 1) / PixelBlock::kSide; };
    constexpr uint64_t kFirstColumn = 0x0101010101010101;
    const uint64_t columns = (2U << block(last_x - left)) - (1U << block(first_x - left));
    const uint64_t rows = (uint64_t{256} << kBlocksAcross * block(last_y - top)) -
                          (uint64_t{1} << kBlocksAcross * block(first_y - top));
    return columns * kFirstColumn & rows;
  }
  [[nodiscard]] uint64_t open_blocks_under(const Sprite& sprite) const {
    return open & blocks_in(sprite.left, sprite.top, sprite.right, sprite.bottom);
  }
  [[nodiscard]] int left_of(int block) const {
    return left + block % kBlocksAcross * PixelBlock::kSide;
  }
  [[nodiscard]] int top_of(int block) const {
    return top + block / kBlocksAcross * PixelBlock::kSide;
  }

  std::array<PixelBlock, size_t{kBlocksAcross} * kBlocksAcross> blocks;
  uint64_t open;  // the blocks with a pixel that is not finished
  int left;
  int top;
};

// The sprites come nearest first, and each one's rectangle meets the tile.
using Blend = void(std::span<const Sprite* const> sprites, Tile& tile);

// Plain loops, which define what the others must give.
Blend blend_portable;

// The version for the instruction set of these kernels.
Blend* blend_for(const cpu::Kernels& kernels);

}  // namespace splatkiln::render
