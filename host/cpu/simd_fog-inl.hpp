// SIMD versions of add_to_fog_model (fog_model.cpp explains each step) and of voxel_density.
// Lanes are splats. No include guard: kernels_simd.cpp includes it per target, after
// simd_density-inl.hpp.

HWY_BEFORE_NAMESPACE();
namespace splatkiln::cpu::HWY_NAMESPACE {

using Fog = hn::CappedTag<float, kFogLanes>;
using FogVec = hn::Vec<Fog>;
using FogVec3 = std::array<FogVec, 3>;

HWY_INLINE FogVec all(float value) { return hn::Set(Fog(), value); }

HWY_INLINE FogVec dots(const FogVec3& a, const FogVec3& b) {
  return hn::MulAdd(a[2], b[2], hn::MulAdd(a[1], b[1], a[0] * b[0]));
}

// A pack's splats from one lane on, as many as a vector holds.
struct FogSplats {
  const FogPack& pack;
  size_t lane;

  [[nodiscard]] HWY_INLINE FogVec load(const FogLanes& field) const {
    return hn::Load(Fog(), &field[lane]);
  }
  [[nodiscard]] HWY_INLINE FogVec3 axis(int i) const {
    return {load(pack.axes[i][0]), load(pack.axes[i][1]), load(pack.axes[i][2])};
  }
  // The components of the three scaled axes along grid axis i.
  [[nodiscard]] HWY_INLINE FogVec3 column(int i) const {
    return {load(pack.axes[0][i]), load(pack.axes[1][i]), load(pack.axes[2][i])};
  }
  [[nodiscard]] HWY_INLINE FogVec low_face_offset(int i, float voxel) const {
    return (all(voxel) - load(pack.centre[i])) - load(pack.centre_fraction[i]);
  }
  [[nodiscard]] HWY_INLINE FogVec3 along(const FogVec3& offset) const {
    return {dots(axis(0), offset), dots(axis(1), offset), dots(axis(2), offset)};
  }
  [[nodiscard]] HWY_INLINE FogVec log_density(const FogVec3& along) const {
    const auto& [u, v, w] = along;
    return hn::NegMulAdd(w, w, hn::NegMulAdd(v, v, hn::NegMulAdd(u, u, load(pack.peak))));
  }
  [[nodiscard]] HWY_INLINE FogVec3 slope(const FogVec3& along) const {
    const auto scale = all(-2 * kLn2);
    return {dots(column(0), along) * scale, dots(column(1), along) * scale,
            dots(column(2), along) * scale};
  }
};

// FogShape, and along each axis what the octants in each half of the cube have in common.
struct FogShapes {
  HWY_INLINE FogShapes(const FogSplats& splats, const Float3& corner, float side)
      : radius(all(side * 0.5F) + splats.load(splats.pack.margin)) {
    auto sharpness = all(0);
    FogVec3 reach;
#pragma GCC unroll 3
    for (int i = 0; i < 3; ++i) {
#pragma GCC unroll 3
      for (int j = i; j < 3; ++j) {
        hessian[i][j] = hessian[j][i] = dots(splats.column(i), splats.column(j)) * all(-2 * kLn2);
      }
      drift[i] =
          (hn::Abs(hessian[i][0]) + hn::Abs(hessian[i][1]) + hn::Abs(hessian[i][2])) * radius;
      reach[i] =
          hn::Abs(all(corner[i] + side) - splats.load(splats.pack.centre[i])) + all(side + 3);
      sharpness = hn::Max(sharpness, dots(splats.axis(i), splats.axis(i)));
      for (int half = 0; half < 2; ++half) {
        const float first = corner[i] + static_cast<float>(half) * side;
        length[i][half] = hn::Min(all(first + (side - 1)), splats.load(splats.pack.last[i])) -
                          hn::Max(all(first), splats.load(splats.pack.first[i]));
        middle[i][half] = splats.low_face_offset(i, first) + all(side * 0.5F);
      }
    }
    curvature = sharpness * all(2 * kLn2);
    float_error = hn::MulAdd(hn::Sqrt(sharpness * dots(reach, reach)),
                             all(kFogFloatErrorPerDistance), all(kFogFloatError));
  }

  FogVec radius;
  std::array<FogVec3, 3> hessian;
  FogVec3 drift;
  FogVec curvature;
  FogVec float_error;
  std::array<std::array<FogVec, 2>, 3> length;  // of the splat's box within the half
  std::array<std::array<FogVec, 2>, 3> middle;
};

HWY_INLINE FogVec unrounded_units(FogVec log2_density) {
  FogVec power;
  const auto mantissa = exp2_factors(Fog(), hn::Max(log2_density, all(kLeastFogLog)), power);
  return mantissa * power;
}

HWY_INLINE FogVec remainder_factor(FogVec squared_slope, FogVec curvature) {
  return hn::Max(squared_slope * squared_slope, all(6) * curvature * curvature);
}

using FogTerms = std::array<FogVec, kFogTerms>;

HWY_INLINE void add_derivatives(FogVec value, const FogVec3& slope,
                                const std::array<FogVec3, 3>& hessian, FogTerms& terms) {
  const FogVec3 first{value * slope[0], value * slope[1], value * slope[2]};
  size_t term = 1;
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    terms[term++] += first[i];
#pragma GCC unroll 3
    for (int j = i; j < 3; ++j) {
      const auto second = hn::MulAdd(first[i], slope[j], value * hessian[i][j]);
      terms[term++] += second;
#pragma GCC unroll 3
      for (int k = j; k < 3; ++k) {
        FogVec& sum = terms[term++];
        sum = hn::MulAdd(
            second, slope[k],
            hn::MulAdd(first[i], hessian[j][k], hn::MulAdd(first[j], hessian[i][k], sum)));
      }
    }
  }
}

// What is known of the splats in one octant.
struct FogTangents {
  FogVec shortest;
  FogVec log2_density;
  FogVec3 slope;
  FogVec3 stray;
  FogVec value;
  FogVec greatest;
};

template <bool kWatertight>
HWY_INLINE void find_tangents(const FogSplats& splats, const FogShapes& shape, float side,
                              uint32_t octant, FogTangents& tangents) {
  auto shortest = all(side - 1);
  FogVec3 middle;
  FogVec3 pull;
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    shortest = hn::Min(shortest, shape.length[axis][octant_half(octant, axis)]);
    middle[axis] = shape.middle[axis][octant_half(octant, axis)];
    pull[axis] = hn::Neg(middle[axis]);
  }
  if (kWatertight) pull = splats.slope(splats.along(middle));
  FogVec3& stray = tangents.stray;
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    const auto is_one_face =
        hn::Ge(hn::Abs(pull[axis]), kWatertight ? shape.drift[axis] : all(side * 0.5F));
    middle[axis] += hn::IfThenElseZero(is_one_face, hn::CopySignToAbs(all(0.5F), pull[axis]));
    stray[axis] = hn::IfThenZeroElse(is_one_face, all(0.5F));
    if (kWatertight) stray[axis] += splats.load(splats.pack.margin);
  }

  const FogVec3 along = splats.along(middle);
  tangents.shortest = shortest;
  tangents.log2_density = splats.log_density(along);
  tangents.slope = splats.slope(along);
}

HWY_INLINE void find_values(const FogShapes& shape, FogTangents& tangents) {
  const auto& [x, y, z] = tangents.slope;
  tangents.value = unrounded_units(tangents.log2_density);
  tangents.greatest = unrounded_units(hn::MulAdd(
      hn::Abs(x) + hn::Abs(y) + hn::Abs(z), shape.radius * all(1 / kLn2), tangents.log2_density));
}

HWY_INLINE void add_terms(const FogShapes& shape, const FogTangents& tangents, float side,
                          FogTerms& terms) {
  const auto& [shortest, log2_density, slope, stray, value, greatest] = tangents;
  const auto adds = hn::And(hn::Ge(shortest, all(0)), hn::Ge(greatest, all(kRoundsToZero)));
  terms[kRoundingError] += hn::IfThenElseZero(adds, all(0.5F));

  auto relative = shape.float_error;
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    relative = hn::MulAdd(stray[axis], hn::Abs(slope[axis]) + shape.drift[axis], relative);
  }

  const float r = corner_distance(side);
  const auto squared_slope = dots(slope, slope);
  const auto end_slope = hn::Sqrt(squared_slope) + shape.curvature * all(r);
  const auto quartic =
      hn::MulAdd(all(4) * value, remainder_factor(squared_slope, shape.curvature),
                 greatest * remainder_factor(end_slope * end_slope, shape.curvature)) *
      all(1.0F / 120);

  const auto fits = hn::And(hn::And(adds, hn::Eq(shortest, all(side - 1))),
                            hn::Lt(quartic * all(2 * r * r * r * r), greatest));
  const auto half =
      hn::IfThenElseZero(adds, greatest * hn::MulAdd(shape.float_error, all(0.5F), all(0.5F)));
  terms[0] += hn::IfThenElse(fits, value, half);
  add_derivatives(hn::IfThenElseZero(fits, value), slope, shape.hessian, terms);
  terms[kFlatError] += hn::IfThenElse(fits, greatest * relative, half);
  terms[kQuarticError] += hn::IfThenElseZero(fits, quartic);
}

template <bool kWatertight>
void model_packs(std::span<const FogPack> packs, const Float3& corner, float side, uint32_t wanted,
                 std::array<FogModelLanes, 8>& models) {
  std::array<uint32_t, 8> octants{};
  size_t count = 0;
  for (; wanted != 0; wanted &= wanted - 1)
    octants[count++] = static_cast<uint32_t>(lowest_bit(wanted));
  for (size_t lane = 0; lane < kFogLanes; lane += hn::Lanes(Fog())) {
    std::array<FogTerms, 8> sums;
    for (size_t i = 0; i < count; ++i) sums[i] = {};
    for (const FogPack& pack : packs) {
      const FogSplats splats{pack, lane};
      const FogShapes shape(splats, corner, side);
      // Each step waits for the one before. In short loops the processor overlaps several octants.
      std::array<FogTangents, 8> tangents;
      for (size_t i = 0; i < count; ++i)
        find_tangents<kWatertight>(splats, shape, side, octants[i], tangents[i]);
      for (size_t i = 0; i < count; ++i) find_values(shape, tangents[i]);
      for (size_t i = 0; i < count; ++i) add_terms(shape, tangents[i], side, sums[i]);
    }
    for (size_t i = 0; i < count; ++i) {
      for (size_t term = 0; term < kFogTerms; ++term) {
        hn::StoreU(sums[i][term], Fog(), &models[octants[i]][term][lane]);
      }
    }
  }
}

inline void model_fog(const FogList& fog, const Float3& corner, float side, uint32_t wanted,
                      std::array<FogModelLanes, 8>& models) {
  (fog.list.splats.chains != nullptr ? model_packs<true>
                                     : model_packs<false>)(fog.packs, corner, side, wanted, models);
}

// nearest_offset for each of a leaf's places along an axis, or kBeyondFog outside the splat's box.
HWY_INLINE void tabulate_offsets(const FogSplats& splats, int axis, float corner,
                                 std::array<FogVec, kLeafSide>& offsets) {
#pragma GCC unroll 8
  for (uint32_t place = 0; place < kLeafSide; ++place) {
    const float voxel = corner + static_cast<float>(place);
    const auto to_low_face = splats.low_face_offset(axis, voxel);
    const auto held = hn::And(hn::Ge(all(voxel), splats.load(splats.pack.first[axis])),
                              hn::Le(all(voxel), splats.load(splats.pack.last[axis])));
    offsets[place] = hn::IfThenElse(
        held, hn::Min(hn::Max(to_low_face, all(0)), to_low_face + all(1)), all(kBeyondFog));
  }
}

inline void add_standard_fog_to_voxels(std::span<const FogPack> packs, VoxelList& voxels) {
  const Fog d;
  const hn::RebindToUnsigned<Fog> du;
  const size_t count = voxels.count;
  const auto& [x, y, z] = voxels.places;
  // Each addend holds the bits of kUnitRounder, which are taken out of the whole sum at the end.
  std::array<hn::Vec<decltype(du)>, VoxelList::kCapacity> sums;
  for (size_t i = 0; i < count; ++i) sums[i] = hn::Zero(du);
  for (const FogPack& pack : packs) {
    for (size_t lane = 0; lane < kFogLanes; lane += hn::Lanes(d)) {
      const FogSplats splats{pack, lane};
      std::array<std::array<FogVec, kLeafSide>, 3> offsets;
#pragma GCC unroll 3
      for (int axis = 0; axis < 3; ++axis)
        tabulate_offsets(splats, axis, voxels.corner[axis], offsets[axis]);
      for (size_t i = 0; i < count; ++i) {
        const auto log2_density = splats.log_density(
            splats.along({offsets[0][x[i]], offsets[1][y[i]], offsets[2][z[i]]}));
        FogVec power;
        const auto mantissa = exp2_factors(d, hn::Max(log2_density, all(kNoDensity)), power);
        sums[i] += hn::BitCast(du, hn::MulAdd(mantissa, power, all(kUnitRounder)));
      }
    }
  }
  const uint32_t rounders =
      static_cast<uint32_t>(packs.size() * kFogLanes) * bits_as<uint32_t>(kUnitRounder);
  for (size_t i = 0; i < count; ++i) {
    voxels.density[i] += hn::GetLane(hn::SumOfLanes(du, sums[i])) - rounders;
  }
}

}  // namespace splatkiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
