// Decides cubes and voxels from the Taylor models of fog_model.hpp.
#pragma once

#include <vector>

#include "cpu/kernels.hpp"

namespace splatkiln::cpu {

// Guesses from a few splats whether the list is long and mostly passes is_fog. The answer changes
// only the speed.
bool is_mostly_fog(SplatList list, const Float3& corner, float cube_side, float side);

// Takes any splats, fog or not. It keeps its buffers between cubes, so each thread needs its own.
class FogRasterizer {
 public:
  using LeafMasks = std::array<uint64_t, 8>;

  explicit FogRasterizer(const Kernels& kernels) : kernels_(kernels) {}

  // Tightens the bounds on the list's sum, in those octants of `side` voxels that they leave open.
  void narrow(SplatList list, const Float3& corner, float side, OctantBounds& bounds);

  // The masks of the blocks in the eight leaves of a cube of 16 x 16 x 16 voxels.
  std::array<LeafMasks, 8> rasterize(SplatList list, const Float3& corner);

 private:
  using OctantModels = std::array<FogModel, 8>;

  // Some of the fog, with models of its own, so that its exact sum can take their place.
  struct Group {
    FogList splats;
    OctantModels of_octant;
    OctantModels of_block;  // in the current leaf
  };

  void split(SplatList list, const Float3& corner, float cube_side, float side);
  OctantModels model(const Float3& corner, float side, uint32_t wanted, OctantModels Group::*kept);
  OctantBounds bound_others(const Float3& corner, float side);

  LeafMasks rasterize_leaf(const Float3& corner, uint32_t leaf, const FogModel& fog);
  void open_block(const Float3& corner, uint32_t block);
  [[nodiscard]] uint32_t blocks_worth_a_model(const FogModel& fog) const;
  void settle_voxels(const OctantModels& to_come, uint32_t own_models, LeafMasks& masks);

  const Kernels& kernels_;
  Footprints footprints_{};
  std::vector<uint32_t> fog_;
  std::vector<FogPack> packs_;
  std::vector<Group> groups_;
  std::vector<std::pair<double, const Group*>> by_error_;
  std::vector<uint32_t> others_;
  std::vector<uint8_t> reached_;  // by the others
  std::vector<uint32_t> in_block_;
  VoxelList open_{};  // the current leaf's undecided voxels
};

}  // namespace splatkiln::cpu
