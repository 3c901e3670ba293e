// Highway compiles this file once for each instruction set; the end of it chooses among them.

// Only targets whose MulAdd is fused give the bits of core/. The build needs one plain target too.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

#include <algorithm>
#include <vector>

#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels_simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#if HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR
#include "cpu/simd_compress-inl.hpp"
#include "cpu/simd_density-inl.hpp"
#include "cpu/simd_fog-inl.hpp"
#include "cpu/simd_watertight-inl.hpp"

namespace splatkiln::cpu::HWY_NAMESPACE {

Kernels named(std::string_view name) {
  return {name,         magnitude, quantize_sh_rows, pack_chunk,        bound_octants,
          add_to_block, at_least,  model_fog,        add_fog_to_voxels, fastest_score_tiles(name)};
}

}  // namespace splatkiln::cpu::HWY_NAMESPACE
#endif

#if HWY_ONCE
namespace splatkiln::cpu {
namespace {

// Asks the compiler's runtime, not Highway's: loading libhwy takes 7 ms, a tenth of a whole job.
std::vector<const Kernels*> find_supported_kernels() {
  std::vector<const Kernels*> found;
#if HWY_TARGETS & HWY_AVX3
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    static const Kernels avx512 = N_AVX3::named("avx512");
    found.push_back(&avx512);
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    static const Kernels avx2 = N_AVX2::named("avx2");
    found.push_back(&avx2);
  }
#endif
#if HWY_TARGETS & HWY_NEON
  static const Kernels neon = N_NEON::named("neon");
  found.push_back(&neon);
#endif
  found.push_back(&portable_kernels());
  return found;
}

}  // namespace

std::span<const Kernels* const> supported_kernels() {
  static const std::vector<const Kernels*> supported = find_supported_kernels();
  return supported;
}

}  // namespace splatkiln::cpu
#endif
