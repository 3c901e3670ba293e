// SIMD versions of blend_portable.cpp. Lanes are the pixels of a block. Highway compiles this file
// once for each instruction set, as it does cpu/kernels_simd.cpp.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

#include "render/blend.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/blend_simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#if HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace splatkiln::render::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Pixels = hn::CappedTag<float, PixelBlock::kPixels>;
using PixelVec = hn::Vec<Pixels>;

alignas(64) constexpr std::array<float, PixelBlock::kPixels> kColumnOfPixel{0, 1, 2, 3, 0, 1, 2, 3,
                                                                            0, 1, 2, 3, 0, 1, 2, 3};
alignas(64) constexpr std::array<float, PixelBlock::kPixels> kRowOfPixel{0, 0, 0, 0, 1, 1, 1, 1,
                                                                         2, 2, 2, 2, 3, 3, 3, 3};

template <bool kHasCore>
HWY_INLINE PixelVec alphas_at(const Sprite& sprite, PixelVec x, PixelVec y) {
  const Pixels d;
  const auto one = hn::Set(d, 1);
  const auto dx = hn::Sub(x, hn::Set(d, sprite.x));
  const auto dy = hn::Sub(y, hn::Set(d, sprite.y));
  const auto u =
      hn::MulAdd(dx, hn::Set(d, sprite.u_per_x), hn::Mul(dy, hn::Set(d, sprite.u_per_y)));
  const auto v = hn::Mul(dy, hn::Set(d, sprite.v_per_y));
  auto t = hn::Max(hn::NegMulAdd(u, u, hn::NegMulAdd(v, v, one)), hn::Zero(d));
  if constexpr (kHasCore) {
    const auto outside = hn::Sub(hn::Sqrt(hn::Sub(one, t)), hn::Set(d, sprite.core));
    const auto beyond = hn::Mul(hn::Max(outside, hn::Zero(d)), hn::Set(d, 1 / (1 - sprite.core)));
    t = hn::NegMulAdd(beyond, beyond, one);
  }
  auto series = hn::Set(d, kFalloffTerms[0]);
  for (size_t i = 1; i < kFalloffTerms.size(); ++i)
    series = hn::MulAdd(series, t, hn::Set(d, kFalloffTerms[i]));
  return hn::Mul(series, hn::Mul(t, hn::Set(d, sprite.opacity)));
}

// The sprite is a copy, so that the compiler need not read it again after each store.
template <bool kHasCore>
HWY_INLINE void blend_sprite(const Sprite sprite, uint64_t blocks, Tile& tile) {
  const Pixels d;
  const auto least_light = hn::Set(d, kLeastLight);
  uint64_t finished = 0;
  for (; blocks != 0; blocks &= blocks - 1) {
    const int index = lowest_bit(blocks);
    PixelBlock& block = tile.blocks[index];
    const auto left = hn::Set(d, static_cast<float>(tile.left_of(index)));
    const auto top = hn::Set(d, static_cast<float>(tile.top_of(index)));
    auto most_light = hn::Zero(d);
    for (size_t i = 0; i < PixelBlock::kPixels; i += hn::Lanes(d)) {
      const auto alpha = alphas_at<kHasCore>(sprite, hn::Add(left, hn::Load(d, &kColumnOfPixel[i])),
                                             hn::Add(top, hn::Load(d, &kRowOfPixel[i])));
      auto light = hn::Load(d, &block.light[i]);
      const auto is_skipped =
          hn::Or(hn::Lt(alpha, hn::Set(d, kLeastAlpha)), hn::Lt(light, least_light));
      const auto share = hn::IfThenZeroElse(is_skipped, hn::Mul(alpha, light));
      for (size_t channel = 0; channel < 3; ++channel) {
        float* sum = &block.colour[channel][i];
        hn::Store(hn::MulAdd(share, hn::Set(d, sprite.colour[channel]), hn::Load(d, sum)), d, sum);
      }
      light = hn::Sub(light, share);
      hn::Store(light, d, &block.light[i]);
      most_light = hn::Max(most_light, light);
    }
    finished |= uint64_t{hn::AllTrue(d, hn::Lt(most_light, least_light))} << index;
  }
  tile.open &= ~finished;
}

void blend(std::span<const Sprite* const> sprites, Tile& tile) {
  for (const Sprite* sprite : sprites) {
    const uint64_t blocks = tile.open_blocks_under(*sprite);
    if (blocks == 0) continue;
    if (sprite->core > 0) {
      blend_sprite<true>(*sprite, blocks, tile);
    } else {
      blend_sprite<false>(*sprite, blocks, tile);
    }
  }
}

}  // namespace splatkiln::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace splatkiln::render {

Blend* blend_for([[maybe_unused]] const cpu::Kernels& kernels) {
#if HWY_TARGETS & HWY_AVX3
  if (kernels.name == "avx512") return N_AVX3::blend;
#endif
#if HWY_TARGETS & HWY_AVX2
  if (kernels.name == "avx2") return N_AVX2::blend;
#endif
#if HWY_TARGETS & HWY_NEON
  if (kernels.name == "neon") return N_NEON::blend;
#endif
  return blend_portable;
}

}  // namespace splatkiln::render
#endif
