#include <cmath>

#include "render/blend.hpp"

namespace splatkiln::render {
namespace {

float alpha_at(const Sprite& sprite, int x, int y) {
  const float dx = static_cast<float>(x) - sprite.x;
  const float dy = static_cast<float>(y) - sprite.y;
  const float u = std::fma(dx, sprite.u_per_x, dy * sprite.u_per_y);
  const float v = dy * sprite.v_per_y;
  float t = std::max(std::fma(-u, u, std::fma(-v, v, 1.0F)), 0.0F);
  if (sprite.core > 0) {
    const float beyond = std::max(std::sqrt(1 - t) - sprite.core, 0.0F) * (1 / (1 - sprite.core));
    t = std::fma(-beyond, beyond, 1.0F);
  }
  float series = kFalloffTerms[0];
  for (const float term : std::span(kFalloffTerms).subspan(1)) series = std::fma(series, t, term);
  return series * (t * sprite.opacity);
}

}  // namespace

void blend_portable(std::span<const Sprite* const> sprites, Tile& tile) {
  for (const Sprite* sprite : sprites) {
    for (uint64_t blocks = tile.open_blocks_under(*sprite); blocks != 0; blocks &= blocks - 1) {
      const int index = lowest_bit(blocks);
      PixelBlock& block = tile.blocks[index];
      for (int i = 0; i < PixelBlock::kPixels; ++i) {
        if (block.light[i] < kLeastLight) continue;
        const float alpha = alpha_at(*sprite, tile.left_of(index) + i % PixelBlock::kSide,
                                     tile.top_of(index) + i / PixelBlock::kSide);
        if (alpha < kLeastAlpha) continue;
        const float share = alpha * block.light[i];
        for (int channel = 0; channel < 3; ++channel) {
          float& sum = block.colour[channel][i];
          sum = std::fma(share, sprite->colour[channel], sum);
        }
        block.light[i] -= share;
      }
      if (std::ranges::max(block.light) < kLeastLight) tile.open &= ~(uint64_t{1} << index);
    }
  }
}

}  // namespace splatkiln::render
