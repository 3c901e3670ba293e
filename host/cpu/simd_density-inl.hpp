// SIMD versions of core/density.hpp. No include guard: kernels_simd.cpp includes it per target.
// Lanes are the octants of a cube or the voxels of a block, so a splat is broadcast, not gathered.

HWY_BEFORE_NAMESPACE();
namespace splatkiln::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE hn::Vec<D> low_face_offsets(D d, const Footprint& splat, int axis, hn::Vec<D> voxels) {
  return hn::Sub(hn::Sub(voxels, hn::Set(d, splat.centre[axis])),
                 hn::Set(d, splat.centre_fraction[axis]));
}

template <class D>
HWY_INLINE hn::Vec<D> nearest_offsets(D d, const Footprint& splat, int axis, hn::Vec<D> voxels) {
  const auto to_low_face = low_face_offsets(d, splat, axis, voxels);
  return hn::Min(hn::Max(to_low_face, hn::Zero(d)), hn::Add(to_low_face, hn::Set(d, 1)));
}

// Splits kSolidDensity * 2^bounded into the returned mantissa and a power of two.
template <class D>
HWY_INLINE hn::Vec<D> exp2_factors(D d, hn::Vec<D> bounded, hn::Vec<D>& power) {
  const hn::RebindToUnsigned<D> du;
  const auto rounded = hn::Add(bounded, hn::Set(d, kExponentRounder));
  const auto f = hn::Sub(bounded, hn::Sub(rounded, hn::Set(d, kExponentRounder)));
  auto mantissa = hn::MulAdd(hn::Set(d, kExp2Term4), f, hn::Set(d, kExp2Term3));
  mantissa = hn::MulAdd(mantissa, f, hn::Set(d, kExp2Term2));
  mantissa = hn::MulAdd(mantissa, f, hn::Set(d, kExp2Term1));
  power = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(du, rounded)));
  return hn::MulAdd(mantissa, f, hn::Set(d, kExp2Term0));
}

template <class D>
HWY_INLINE hn::Vec<hn::RebindToUnsigned<D>> to_density_units(D d, hn::Vec<D> log2_density) {
  const hn::RebindToUnsigned<D> du;
  const auto bounded = hn::Min(hn::Max(log2_density, hn::Set(d, kNoDensity)), hn::Zero(d));
  hn::Vec<D> power;
  const auto mantissa = exp2_factors(d, bounded, power);
  const auto rounder = hn::Set(d, kUnitRounder);
  return hn::BitCast(du, hn::Xor(hn::MulAdd(mantissa, power, rounder), rounder));
}

// The bits of a mask, lane 0 lowest.
template <class D>
HWY_INLINE uint32_t mask_bits(D d, hn::Mask<D> mask) {
  std::array<uint8_t, 8> bytes{};
  hn::StoreMaskBits(d, mask, bytes.data());
  return bytes[0] | uint32_t{bytes[1]} << 8;
}

using Octants = hn::CappedTag<float, 8>;
using OctantVec = hn::Vec<Octants>;

// One grid axis of density_bounds. `shortest` keeps the least length of the splat's box in the
// octant: negative where they don't meet, and the octant's own where the box covers it.
HWY_INLINE void offset_interval(const Footprint& splat, int axis, OctantVec corners, float length,
                                OctantVec& shortest, OctantVec& middle, OctantVec& radius) {
  const Octants d;
  const auto first = hn::Max(corners, hn::Set(d, splat.first[axis]));
  const auto last = hn::Min(hn::Add(corners, hn::Set(d, length)), hn::Set(d, splat.last[axis]));
  shortest = hn::Min(shortest, hn::Sub(last, first));
  if (splat.margin != 0) {
    const auto half = hn::MulAdd(hn::Sub(last, first), hn::Set(d, 0.5F), hn::Set(d, 0.5F));
    middle = hn::Add(low_face_offsets(d, splat, axis, first), half);
    radius = hn::Add(half, hn::Set(d, splat.margin));
    return;
  }
  const auto low = nearest_offsets(d, splat, axis, first);
  const auto high = nearest_offsets(d, splat, axis, last);
  middle = hn::Mul(hn::Add(low, high), hn::Set(d, 0.5F));
  radius =
      hn::MulAdd(hn::Max(hn::Neg(low), high), hn::Set(d, kOffsetMargin), hn::Sub(high, middle));
}

inline OctantBounds bound_octants(SplatList list, const Float3& corner, float side,
                                  uint8_t* reached, OctantBounds* each) {
  constexpr size_t kAhead = 12;
  alignas(32) static constexpr std::array<std::array<float, 8>, 3> kHalves{
      {{0, 1, 0, 1, 0, 1, 0, 1}, {0, 0, 1, 1, 0, 0, 1, 1}, {0, 0, 0, 0, 1, 1, 1, 1}}};
  const Octants d;
  const hn::RebindToUnsigned<Octants> du;
  const size_t count = list.indices.size();
  const float length = side - 1;
  OctantBounds sums;
  for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
    const auto sides = hn::Set(d, side);
    const auto x = hn::MulAdd(hn::Load(d, &kHalves[0][lane]), sides, hn::Set(d, corner[0]));
    const auto y = hn::MulAdd(hn::Load(d, &kHalves[1][lane]), sides, hn::Set(d, corner[1]));
    const auto z = hn::MulAdd(hn::Load(d, &kHalves[2][lane]), sides, hn::Set(d, corner[2]));
    auto least_sum = hn::Zero(du);
    auto greatest_sum = hn::Zero(du);
    for (size_t i = 0; i < count; ++i) {
      fetch_early(&list.splats.footprints[list.indices[std::min(i + kAhead, count - 1)]]);
      const Footprint& splat = list.splats.footprints[list.indices[i]];
      auto shortest = hn::Set(d, length);
      OctantVec middle_x, middle_y, middle_z, radius_x, radius_y, radius_z;
      offset_interval(splat, 0, x, length, shortest, middle_x, radius_x);
      offset_interval(splat, 1, y, length, shortest, middle_y, radius_y);
      offset_interval(splat, 2, z, length, shortest, middle_z, radius_z);

      const auto inner = hn::Set(d, greater(side * 0.5F - 1, 0.0F) + splat.margin);
      auto log_greatest = hn::Set(d, splat.peak);
      auto log_least = log_greatest;
#pragma GCC unroll 3
      for (const Float3& axis : splat.axes) {
        const auto ax = hn::Set(d, axis[0]);
        const auto ay = hn::Set(d, axis[1]);
        const auto az = hn::Set(d, axis[2]);
        const auto distance =
            hn::Abs(hn::MulAdd(az, middle_z, hn::MulAdd(ay, middle_y, hn::Mul(ax, middle_x))));
        const auto reach =
            hn::MulAdd(hn::Abs(az), radius_z,
                       hn::MulAdd(hn::Abs(ay), radius_y, hn::Mul(hn::Abs(ax), radius_x)));
        const auto nearest = hn::Max(hn::Sub(distance, reach), hn::Zero(d));
        const auto farthest =
            hn::Add(distance,
                    splat.margin == 0
                        ? reach
                        : hn::MulAdd(hn::Abs(az), inner,
                                     hn::MulAdd(hn::Abs(ay), inner, hn::Mul(hn::Abs(ax), inner))));
        log_greatest = hn::NegMulAdd(nearest, nearest, log_greatest);
        log_least = hn::NegMulAdd(farthest, farthest, log_least);
      }
      const auto greatest =
          hn::IfThenElseZero(hn::RebindMask(du, hn::Ge(shortest, hn::Zero(d))),
                             to_density_units(d, hn::Add(log_greatest, hn::Set(d, kLogMargin))));
      const auto least =
          hn::IfThenElseZero(hn::RebindMask(du, hn::Eq(shortest, hn::Set(d, length))),
                             to_density_units(d, hn::Sub(log_least, hn::Set(d, kLogMargin))));

      least_sum = hn::Min(hn::Add(least_sum, least), hn::Set(du, kSolidDensity));
      greatest_sum = hn::Min(hn::Add(greatest_sum, greatest), hn::Set(du, kSolidDensity));
      const uint32_t bits = mask_bits(du, hn::Ne(greatest, hn::Zero(du))) << lane;
      reached[i] = static_cast<uint8_t>(lane == 0 ? bits : bits | reached[i]);
      if (each != nullptr) {
        hn::StoreU(least, du, &each[i].least[lane]);
        hn::StoreU(greatest, du, &each[i].greatest[lane]);
      }
    }
    hn::StoreU(least_sum, du, &sums.least[lane]);
    hn::StoreU(greatest_sum, du, &sums.greatest[lane]);
  }
  return sums;
}

// Lanes of one 4 x 4 layer of a block.
using Layer = hn::CappedTag<float, 16>;
using LayerVec = hn::Vec<Layer>;
inline constexpr size_t kLayerVoxels = 16;

HWY_INLINE hn::Mask<Layer> in_box(const Footprint& splat, int axis, LayerVec voxels) {
  return hn::And(hn::Ge(voxels, hn::Set(Layer(), splat.first[axis])),
                 hn::Le(voxels, hn::Set(Layer(), splat.last[axis])));
}

alignas(64) inline constexpr std::array<float, kLayerVoxels> kLayerX{0, 1, 2, 3, 0, 1, 2, 3,
                                                                     0, 1, 2, 3, 0, 1, 2, 3};
alignas(64) inline constexpr std::array<float, kLayerVoxels> kLayerY{0, 0, 0, 0, 1, 1, 1, 1,
                                                                     2, 2, 2, 2, 3, 3, 3, 3};

HWY_INLINE void saturate(BlockDensity& density) {
  const hn::RebindToUnsigned<Layer> du;
  for (size_t voxel = 0; voxel < kBlockVoxels; voxel += hn::Lanes(du)) {
    uint32_t* sums = &density.of_voxel[voxel];
    hn::Store(hn::Min(hn::Load(du, sums), hn::Set(du, kSolidDensity)), du, sums);
  }
}

inline void add_standard_to_block(SplatList list, const Float3& corner, BlockDensity& density) {
  const Layer d;
  const hn::RebindToUnsigned<Layer> du;
  const auto no_density = hn::Set(d, kNoDensity);
  for (const uint32_t index : list.indices) {
    const Footprint& splat = list.splats.footprints[index];
    // kLayerX starts with 0, 1, 2, 3, so it also serves as the z offsets of the four layers.
    const auto z = hn::Add(hn::Load(d, kLayerX.data()), hn::Set(d, corner[2]));
    alignas(64) std::array<float, kLayerVoxels> z_offsets;
    alignas(64) std::array<float, kLayerVoxels> z_peaks;
    hn::Store(nearest_offsets(d, splat, 2, z), d, z_offsets.data());
    hn::Store(hn::IfThenElse(in_box(splat, 2, z), hn::Set(d, splat.peak), no_density), d,
              z_peaks.data());

#pragma GCC unroll 2
    for (size_t lane = 0; lane < kLayerVoxels; lane += hn::Lanes(d)) {
      const auto x = hn::Add(hn::Load(d, &kLayerX[lane]), hn::Set(d, corner[0]));
      const auto y = hn::Add(hn::Load(d, &kLayerY[lane]), hn::Set(d, corner[1]));
      const auto peaks = hn::IfThenElse(hn::And(in_box(splat, 0, x), in_box(splat, 1, y)),
                                        hn::Set(d, splat.peak), no_density);
      const auto dx = nearest_offsets(d, splat, 0, x);
      const auto dy = nearest_offsets(d, splat, 1, y);
      const auto& [a, b, c] = splat.axes;
      const auto flat_a = hn::MulAdd(hn::Set(d, a[1]), dy, hn::Mul(hn::Set(d, a[0]), dx));
      const auto flat_b = hn::MulAdd(hn::Set(d, b[1]), dy, hn::Mul(hn::Set(d, b[0]), dx));
      const auto flat_c = hn::MulAdd(hn::Set(d, c[1]), dy, hn::Mul(hn::Set(d, c[0]), dx));
#pragma GCC unroll 4
      for (size_t layer = 0; layer < kBlockSide; ++layer) {
        const auto dz = hn::Set(d, z_offsets[layer]);
        const auto along_a = hn::MulAdd(hn::Set(d, a[2]), dz, flat_a);
        const auto along_b = hn::MulAdd(hn::Set(d, b[2]), dz, flat_b);
        const auto along_c = hn::MulAdd(hn::Set(d, c[2]), dz, flat_c);
        auto log2_density = hn::Min(peaks, hn::Set(d, z_peaks[layer]));
        log2_density = hn::NegMulAdd(along_a, along_a, log2_density);
        log2_density = hn::NegMulAdd(along_b, along_b, log2_density);
        log2_density = hn::NegMulAdd(along_c, along_c, log2_density);
        uint32_t* sums = &density.of_voxel[layer * kLayerVoxels + lane];
        hn::Store(hn::Add(hn::Load(du, sums), to_density_units(d, log2_density)), du, sums);
      }
    }
  }
  saturate(density);
}

inline uint64_t at_least(const BlockDensity& density, uint32_t units) {
  // Signed, because that comparison is one instruction everywhere.
  const hn::RebindToSigned<Layer> di;
  const hn::RebindToUnsigned<Layer> du;
  const auto below = hn::Set(di, static_cast<int32_t>(units) - 1);
  uint64_t mask = 0;
  for (size_t voxel = 0; voxel < kBlockVoxels; voxel += hn::Lanes(di)) {
    const auto sums = hn::BitCast(di, hn::Load(du, &density.of_voxel[voxel]));
    mask |= uint64_t{mask_bits(di, hn::Gt(sums, below))} << voxel;
  }
  return mask;
}

}  // namespace splatkiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
