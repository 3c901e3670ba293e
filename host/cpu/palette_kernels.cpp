#include "cpu/palette_kernels.hpp"

#include <numeric>

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#include <sys/auxv.h>
#endif

namespace splatkiln::cpu {
namespace {

using Words = std::array<int32_t, ShPoint::kWords>;

// Compilers vectorize this for the instruction set of the function that it is inlined into.
inline void keep_least(const PointTile& tile, size_t number, const PointTile::Lanes& dots,
                       PointTile::Lanes& least) {
#pragma GCC unroll 1
  for (size_t lane = 0; lane < kSearchLanes; ++lane) {
    const int32_t score = (tile.squares[lane] - 2 * dots[lane]) * (1 << kTileNumberBits) +
                          static_cast<int32_t>(number);
    least[lane] = lesser(least[lane], score);
  }
}

}  // namespace

void PointTile::set(size_t lane, const ShPoint& point) {
  const auto own = bits_as<Words>(point);
  for (size_t word = 0; word < own.size(); ++word) words[word][lane] = own[word];
  squares[lane] = sh_dot(point, point);
  sums[lane] = std::accumulate(point.values.begin(), point.values.end(), 0);
}

void score_tiles_portable(const ShPoint& point, std::span<const PointTile> tiles,
                          PointTile::Lanes& least) {
  least.fill(INT32_MAX);
  for (size_t number = 0; number < tiles.size(); ++number) {
    PointTile::Lanes dots{};
    for (size_t lane = 0; lane < kSearchLanes; ++lane) {
      Words words{};
      for (size_t word = 0; word < words.size(); ++word)
        words[word] = tiles[number].words[word][lane];
      dots[lane] = sh_dot(point, bits_as<ShPoint>(words));
    }
    keep_least(tiles[number], number, dots, least);
  }
}

// NOLINTBEGIN(portability-simd-intrinsics,modernize-avoid-c-arrays): std::array drops a vector
// type's attributes
#if defined(__x86_64__)

// x86 multiplies unsigned bytes by signed ones. Here the point's signs move to the entries. Since
// no value is -128, a sum of two products fits 16 bits.
[[gnu::target("avx2")]] void score_tiles_avx2(const ShPoint& point,
                                              std::span<const PointTile> tiles,
                                              PointTile::Lanes& least) {
  const auto words = bits_as<Words>(point);
  ShPoint absolute{};
  for (size_t i = 0; i < ShPoint::kSize; ++i)
    absolute.values[i] = static_cast<int8_t>(std::abs(point.values[i]));
  const auto absolute_words = bits_as<Words>(absolute);
  const __m256i ones = _mm256_set1_epi16(1);
  PointTile::Lanes best{};
  best.fill(INT32_MAX);
  for (size_t number = 0; number < tiles.size(); ++number) {
    __m256i sums[2]{};
#pragma GCC unroll 12
    for (size_t word = 0; word < words.size(); ++word) {
      const auto* halves = reinterpret_cast<const __m256i*>(tiles[number].words[word].data());
      for (int half = 0; half < 2; ++half) {
        const __m256i pairs =
            _mm256_maddubs_epi16(_mm256_set1_epi32(absolute_words[word]),
                                 _mm256_sign_epi8(halves[half], _mm256_set1_epi32(words[word])));
        sums[half] = _mm256_add_epi32(sums[half], _mm256_madd_epi16(pairs, ones));
      }
    }
    PointTile::Lanes dots;
    memcpy(&dots, sums, sizeof(dots));
    keep_least(tiles[number], number, dots, best);
  }
  least = best;
}

// With VNNI, the point is made unsigned by adding 128, and the sum starts below zero by as much as
// that adds.
constexpr int32_t kAdd128ToEachByte = static_cast<int32_t>(0x80808080);

[[gnu::target("avx2,avxvnni")]] void score_tiles_avx_vnni(const ShPoint& point,
                                                          std::span<const PointTile> tiles,
                                                          PointTile::Lanes& least) {
  auto words = bits_as<Words>(point);
  for (int32_t& word : words) word ^= kAdd128ToEachByte;
  PointTile::Lanes best{};
  best.fill(INT32_MAX);
  for (size_t number = 0; number < tiles.size(); ++number) {
    const auto* value_sums = reinterpret_cast<const __m256i*>(tiles[number].sums.data());
    __m256i sums[2];
    for (int half = 0; half < 2; ++half)
      sums[half] = _mm256_mullo_epi32(value_sums[half], _mm256_set1_epi32(-128));
#pragma GCC unroll 12
    for (size_t word = 0; word < words.size(); ++word) {
      const auto* halves = reinterpret_cast<const __m256i*>(tiles[number].words[word].data());
      for (int half = 0; half < 2; ++half)
        sums[half] =
            _mm256_dpbusd_avx_epi32(sums[half], _mm256_set1_epi32(words[word]), halves[half]);
    }
    PointTile::Lanes dots;
    memcpy(&dots, sums, sizeof(dots));
    keep_least(tiles[number], number, dots, best);
  }
  least = best;
}

[[gnu::target("avx512f,avx512vnni")]] void score_tiles_avx512_vnni(const ShPoint& point,
                                                                   std::span<const PointTile> tiles,
                                                                   PointTile::Lanes& least) {
  auto words = bits_as<Words>(point);
  for (int32_t& word : words) word ^= kAdd128ToEachByte;
  PointTile::Lanes best{};
  best.fill(INT32_MAX);
  for (size_t number = 0; number < tiles.size(); ++number) {
    __m512i sum =
        _mm512_mullo_epi32(_mm512_load_si512(tiles[number].sums.data()), _mm512_set1_epi32(-128));
#pragma GCC unroll 12
    for (size_t word = 0; word < words.size(); ++word) {
      sum = _mm512_dpbusd_epi32(sum, _mm512_set1_epi32(words[word]),
                                _mm512_load_si512(tiles[number].words[word].data()));
    }
    PointTile::Lanes dots;
    memcpy(&dots, &sum, sizeof(dots));
    keep_least(tiles[number], number, dots, best);
  }
  least = best;
}

ScoreTiles* fastest_score_tiles(std::string_view kernels) {
  if (kernels == "avx512" && __builtin_cpu_supports("avx512vnni")) return score_tiles_avx512_vnni;
  // clang 14's __builtin_cpu_supports doesn't know AVX-VNNI.
  std::array<unsigned, 4> features{};
  __get_cpuid_count(7, 1, features.data(), &features[1], &features[2], &features[3]);
  return (features[0] & bit_AVXVNNI) != 0 ? score_tiles_avx_vnni : score_tiles_avx2;
}

#elif defined(__aarch64__)

void score_tiles_neon(const ShPoint& point, std::span<const PointTile> tiles,
                      PointTile::Lanes& least) {
  const auto words = bits_as<Words>(point);
  least.fill(INT32_MAX);
  for (size_t number = 0; number < tiles.size(); ++number) {
    PointTile::Lanes dots;
    for (size_t first = 0; first < kSearchLanes; first += 4) {
      // Each has two partial sums for each of two lanes.
      int32x4_t low = vdupq_n_s32(0);
      int32x4_t high = low;
      for (size_t word = 0; word < words.size(); ++word) {
        const int8x16_t own = vreinterpretq_s8_s32(vdupq_n_s32(words[word]));
        const int8x16_t four = vreinterpretq_s8_s32(vld1q_s32(&tiles[number].words[word][first]));
        low = vpadalq_s16(low, vmull_s8(vget_low_s8(four), vget_low_s8(own)));
        high = vpadalq_s16(high, vmull_high_s8(four, own));
      }
      vst1q_s32(&dots[first], vpaddq_s32(low, high));
    }
    keep_least(tiles[number], number, dots, least);
  }
}

// clang before 16 offers the dot product only to a whole file that is built for it.
#if defined(__ARM_FEATURE_DOTPROD)
#define SPLATKILN_NEON_DOT
#elif !defined(__clang__) || __clang_major__ >= 16
#define SPLATKILN_NEON_DOT [[gnu::target("arch=armv8.2-a+dotprod")]]
#endif
#ifdef SPLATKILN_NEON_DOT
SPLATKILN_NEON_DOT void score_tiles_neon_dot(const ShPoint& point, std::span<const PointTile> tiles,
                                             PointTile::Lanes& least) {
  const auto words = bits_as<Words>(point);
  least.fill(INT32_MAX);
  for (size_t number = 0; number < tiles.size(); ++number) {
    PointTile::Lanes dots;
    for (size_t first = 0; first < kSearchLanes; first += 4) {
      int32x4_t sum = vdupq_n_s32(0);
      for (size_t word = 0; word < words.size(); ++word) {
        sum = vdotq_s32(sum, vreinterpretq_s8_s32(vld1q_s32(&tiles[number].words[word][first])),
                        vreinterpretq_s8_s32(vdupq_n_s32(words[word])));
      }
      vst1q_s32(&dots[first], sum);
    }
    keep_least(tiles[number], number, dots, least);
  }
}
#endif

ScoreTiles* fastest_score_tiles(std::string_view /*kernels*/) {
#ifdef SPLATKILN_NEON_DOT
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) return score_tiles_neon_dot;
#endif
  return score_tiles_neon;
}

#endif
// NOLINTEND(portability-simd-intrinsics,modernize-avoid-c-arrays)

}  // namespace splatkiln::cpu
