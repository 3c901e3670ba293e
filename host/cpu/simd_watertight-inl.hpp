// SIMD version of core/watertight.hpp. No include guard: kernels_simd.cpp includes it per target,
// after simd_density-inl.hpp and simd_fog-inl.hpp.

HWY_BEFORE_NAMESPACE();
namespace splatkiln::cpu::HWY_NAMESPACE {

// The better of the two chains that start with one axis. The others follow it in cyclic order.
template <int kFirst>
HWY_INLINE LayerVec best_on_face(const Chains& chains, float peak, LayerVec nearest,
                                 LayerVec next_middle, LayerVec last_middle) {
  const Layer d;
  const auto half = hn::Set(d, chains.half_side);
  const auto first_fall = hn::Mul(nearest, hn::Set(d, chains.first_weight[kFirst]));
  const auto on_face = hn::NegMulAdd(first_fall, first_fall, hn::Set(d, peak));
  const auto next = hn::NegMulAdd(hn::Set(d, chains.second_slope[kFirst][0]), nearest, next_middle);
  const auto last = hn::NegMulAdd(hn::Set(d, chains.second_slope[kFirst][1]), nearest, last_middle);
  LayerVec best;
#pragma GCC unroll 2
  for (int second = 0; second < 2; ++second) {
    const auto apart = second == 0 ? next : last;
    const auto miss = hn::Sub(apart, hn::Min(hn::Max(apart, hn::Neg(half)), half));
    const auto second_fall = hn::Mul(miss, hn::Set(d, chains.second_weight[kFirst][second]));
    const auto third_apart = hn::NegMulAdd(hn::Set(d, chains.third_slope[kFirst][second]), miss,
                                           second == 0 ? last : next);
    const auto third_fall = hn::Mul(hn::Max(hn::Sub(hn::Abs(third_apart), half), hn::Zero(d)),
                                    hn::Set(d, chains.third_weight[(kFirst + 2 - second) % 3]));
    const auto own =
        hn::NegMulAdd(third_fall, third_fall, hn::NegMulAdd(second_fall, second_fall, on_face));
    best = second == 0 ? own : hn::Max(best, own);
  }
  return best;
}

HWY_INLINE LayerVec watertight_log_densities(const Footprint& splat, const Chains& chains,
                                             LayerVec x, LayerVec y, LayerVec z) {
  const Layer d;
  const auto half = hn::Set(d, 0.5F);
  const auto middle_x = hn::Add(low_face_offsets(d, splat, 0, x), half);
  const auto middle_y = hn::Add(low_face_offsets(d, splat, 1, y), half);
  const auto middle_z = hn::Add(low_face_offsets(d, splat, 2, z), half);
  return hn::Max(
      hn::Max(
          best_on_face<0>(chains, splat.peak, nearest_offsets(d, splat, 0, x), middle_y, middle_z),
          best_on_face<1>(chains, splat.peak, nearest_offsets(d, splat, 1, y), middle_z, middle_x)),
      best_on_face<2>(chains, splat.peak, nearest_offsets(d, splat, 2, z), middle_x, middle_y));
}

inline void add_watertight_to_block(SplatList list, const Float3& corner, BlockDensity& density) {
  const Layer d;
  const hn::RebindToUnsigned<Layer> du;
  const auto half = hn::Set(d, 0.5F);
  for (const uint32_t index : list.indices) {
    const Footprint& splat = list.splats.footprints[index];
    // Copied, or the compiler would have to assume that each store to the sums changes it.
    const Chains chains = list.splats.chains[index];
    const auto first_layer = static_cast<int>(greater(splat.first[2] - corner[2], 0.0F));
    const auto last_layer = static_cast<int>(lesser(splat.last[2] - corner[2], kBlockSide - 1.0F));
    for (size_t lane = 0; lane < kLayerVoxels; lane += hn::Lanes(d)) {
      const auto x = hn::Add(hn::Load(d, &kLayerX[lane]), hn::Set(d, corner[0]));
      const auto y = hn::Add(hn::Load(d, &kLayerY[lane]), hn::Set(d, corner[1]));
      const auto held = hn::RebindMask(du, hn::And(in_box(splat, 0, x), in_box(splat, 1, y)));
      const auto near_x = nearest_offsets(d, splat, 0, x);
      const auto near_y = nearest_offsets(d, splat, 1, y);
      const auto middle_x = hn::Add(low_face_offsets(d, splat, 0, x), half);
      const auto middle_y = hn::Add(low_face_offsets(d, splat, 1, y), half);
      for (int layer = first_layer; layer <= last_layer; ++layer) {
        const auto z = hn::Set(d, corner[2] + static_cast<float>(layer));
        const auto near_z = nearest_offsets(d, splat, 2, z);
        const auto middle_z = hn::Add(low_face_offsets(d, splat, 2, z), half);
        const auto greatest =
            hn::Max(hn::Max(best_on_face<0>(chains, splat.peak, near_x, middle_y, middle_z),
                            best_on_face<1>(chains, splat.peak, near_y, middle_z, middle_x)),
                    best_on_face<2>(chains, splat.peak, near_z, middle_x, middle_y));
        uint32_t* sums = &density.of_voxel[static_cast<size_t>(layer) * kLayerVoxels + lane];
        const auto units = hn::IfThenElseZero(held, to_density_units(d, greatest));
        hn::Store(hn::Add(hn::Load(du, sums), units), du, sums);
      }
    }
  }
  saturate(density);
}

inline void add_to_block(SplatList list, const Float3& corner, BlockDensity& density) {
  (list.splats.chains != nullptr ? add_watertight_to_block : add_standard_to_block)(list, corner,
                                                                                    density);
}

inline void add_watertight_to_voxels(SplatList list, VoxelList& voxels) {
  const Layer d;
  const hn::RebindToUnsigned<Layer> du;
  const hn::RebindToSigned<Layer> di;
  for (size_t first = 0; first < voxels.count; first += hn::Lanes(d)) {
    const auto x = hn::Add(hn::ConvertTo(d, hn::Load(di, &voxels.places[0][first])),
                           hn::Set(d, voxels.corner[0]));
    const auto y = hn::Add(hn::ConvertTo(d, hn::Load(di, &voxels.places[1][first])),
                           hn::Set(d, voxels.corner[1]));
    const auto z = hn::Add(hn::ConvertTo(d, hn::Load(di, &voxels.places[2][first])),
                           hn::Set(d, voxels.corner[2]));
    auto sums = hn::Load(du, &voxels.density[first]);
    for (const uint32_t index : list.indices) {
      const Footprint& splat = list.splats.footprints[index];
      const auto held =
          hn::And(hn::And(in_box(splat, 0, x), in_box(splat, 1, y)), in_box(splat, 2, z));
      const auto greatest = watertight_log_densities(splat, list.splats.chains[index], x, y, z);
      sums = hn::Add(sums,
                     hn::IfThenElseZero(hn::RebindMask(du, held), to_density_units(d, greatest)));
    }
    hn::Store(sums, du, &voxels.density[first]);
  }
}

inline void add_fog_to_voxels(const FogList& fog, VoxelList& voxels) {
  if (fog.list.splats.chains != nullptr) return add_watertight_to_voxels(fog.list, voxels);
  add_standard_fog_to_voxels(fog.packs, voxels);
}

}  // namespace splatkiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
