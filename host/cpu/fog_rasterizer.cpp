#include "cpu/fog_rasterizer.hpp"

#include <algorithm>

namespace splatkiln::cpu {
namespace {

// With fewer splats, looking at the models of single voxels costs more than it saves.
constexpr size_t kFewestFogSplats = 32;
constexpr size_t kFogSamples = 8;
// Open voxels are looked at again after each group, so even a short list is cut into this many.
constexpr size_t kFewestFogGroups = 4;
// A block gets a model of its own if that may decide this many voxels. A model costs about as much
// as 6 standard voxels or 2 watertight ones, and an open voxel needs half of the groups on average.
constexpr double kStandardVoxelsPerModel = 12;
constexpr double kWatertightVoxelsPerModel = 4;

// A voxel of a leaf is numbered 64 * block + bit.
int32_t place_in_leaf(uint32_t number, int axis) {
  return static_cast<int32_t>(octant_half(number / kBlockVoxels, axis) * kBlockSide +
                              (number >> 2 * axis & 3));
}

uint32_t number_in_leaf(const VoxelList& voxels, size_t i) {
  uint32_t number = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto place = static_cast<uint32_t>(voxels.places[axis][i]);
    number |= (place & 3) << 2 * axis | (place >> 2) << (6 + axis);
  }
  return number;
}

// The points of the voxels of a leaf or a block, by number.
std::vector<FogPoint> voxel_points(uint32_t side) {
  const double middle = (side - 1) / 2.0;
  std::vector<FogPoint> points(side * side * side);
  for (uint32_t number = 0; number < points.size(); ++number) {
    points[number] =
        fog_point({place_in_leaf(number, 0) - middle, place_in_leaf(number, 1) - middle,
                   place_in_leaf(number, 2) - middle});
  }
  return points;
}

struct LeafGeometry {
  LeafGeometry() {
    for (size_t block = 0; block < 8; ++block) {
      blocks[block] = fog_range(std::span(about_leaf).subspan(block * kBlockVoxels, kBlockVoxels));
    }
  }

  std::vector<FogPoint> about_leaf = voxel_points(kLeafSide);
  std::vector<FogPoint> about_block = voxel_points(kBlockSide);
  std::array<FogRange, 8> blocks{};  // about the leaf's middle
};

const LeafGeometry& leaf_geometry() {
  static const LeafGeometry geometry;
  return geometry;
}

// The error of a leaf's model at the middle of a block.
double typical_error(const FogModel& of_leaf) {
  static const FogPoint middle = fog_point({2, 2, 2});
  return of_leaf.error_at(middle);
}

DensityBounds add_fog(const OctantBounds& others, uint32_t octant, const DensityBounds& fog) {
  return {add_density(others.least[octant], fog.least),
          add_density(others.greatest[octant], fog.greatest)};
}

}  // namespace

bool is_mostly_fog(SplatList list, const Float3& corner, float cube_side, float side) {
  const size_t count = list.indices.size();
  if (count < kFewestFogSplats) return false;
  size_t others = 0;
  for (size_t sample = 0; sample < kFogSamples; ++sample) {
    const uint32_t index = list.indices[(2 * sample + 1) * count / (2 * kFogSamples)];
    others += !is_fog(list.splats.footprints[index], corner, cube_side, side);
    if (2 * others > kFogSamples) return false;
  }
  return true;
}

void FogRasterizer::narrow(SplatList list, const Float3& corner, float side, OctantBounds& bounds) {
  uint32_t open = 0;
  for (uint32_t octant = 0; octant < 8; ++octant) {
    if (bounds.least[octant] < kSolidDensity && bounds.greatest[octant] == kSolidDensity)
      open |= 1U << octant;
  }
  if (open == 0) return;
  split(list, corner, 2 * side, side);
  const OctantModels fog = model(corner, side, open, &Group::of_octant);
  const OctantBounds others = bound_others(corner, side);
  const FogRange range = fog_range_of_octant(side);
  for (; open != 0; open &= open - 1) {
    const auto octant = static_cast<uint32_t>(lowest_bit(open));
    const DensityBounds sum = add_fog(others, octant, fog[octant].within(range));
    bounds.least[octant] = std::max(bounds.least[octant], sum.least);
    bounds.greatest[octant] = sum.greatest;
  }
}

std::array<FogRasterizer::LeafMasks, 8> FogRasterizer::rasterize(SplatList list,
                                                                 const Float3& corner) {
  split(list, corner, 2 * kLeafSide, kBlockSide);
  const OctantModels fog = model(corner, kLeafSide, 0xff, &Group::of_octant);
  std::array<LeafMasks, 8> leaves{};
  for (uint32_t leaf = 0; leaf < 8; ++leaf) {
    leaves[leaf] = rasterize_leaf(octant_corner(corner, kLeafSide, leaf), leaf, fog[leaf]);
  }
  return leaves;
}

// Parts the list into groups of fog and the other splats.
void FogRasterizer::split(SplatList list, const Float3& corner, float cube_side, float side) {
  footprints_ = list.splats;
  fog_.clear();
  others_.clear();
  for (const uint32_t index : list.indices) {
    (is_fog(footprints_.footprints[index], corner, cube_side, side) ? fog_ : others_)
        .push_back(index);
  }
  pack_fog(footprints_.footprints, fog_, packs_);

  const size_t group_size =
      std::min(kMostSplatsPerModel, (packs_.size() / kFewestFogGroups + 1) * kFogLanes);
  groups_.resize(ceil_div(fog_.size(), group_size));
  for (size_t group = 0; group < groups_.size(); ++group) {
    const size_t first = group * group_size;
    const size_t count = std::min(group_size, fog_.size() - first);
    groups_[group].splats = {{footprints_, {&fog_[first], count}},
                             {&packs_[first / kFogLanes], ceil_div(count, kFogLanes)}};
  }
}

// Returns the wanted octants' models of all the fog. Each group keeps its share in `kept`.
FogRasterizer::OctantModels FogRasterizer::model(const Float3& corner, float side, uint32_t wanted,
                                                 OctantModels Group::*kept) {
  OctantModels sums;
  if (wanted == 0) return sums;
  std::array<FogModelLanes, 8> lanes;
  for (Group& group : groups_) {
    kernels_.model_fog(group.splats, corner, side, wanted, lanes);
    for (uint32_t left = wanted; left != 0; left &= left - 1) {
      const int octant = lowest_bit(left);
      (group.*kept)[octant] = FogModel(lanes[octant]);
      sums[octant] += (group.*kept)[octant];
    }
  }
  return sums;
}

OctantBounds FogRasterizer::bound_others(const Float3& corner, float side) {
  reached_.resize(others_.size());
  return kernels_.bound_octants({footprints_, others_}, corner, side, reached_.data(), nullptr);
}

FogRasterizer::LeafMasks FogRasterizer::rasterize_leaf(const Float3& corner, uint32_t leaf,
                                                       const FogModel& fog) {
  LeafMasks masks{};
  open_.corner = corner;
  open_.count = 0;
  const OctantBounds others = bound_others(corner, kBlockSide);
  for (uint32_t block = 0; block < 8; ++block) {
    const DensityBounds sum = add_fog(others, block, fog.within(leaf_geometry().blocks[block]));
    if (sum.least == kSolidDensity) {
      masks[block] = kFullMask;
    } else if (sum.greatest == kSolidDensity) {
      open_block(octant_corner(corner, kBlockSide, block), block);
    }
  }
  OctantModels to_come;  // for each block, the fog that its open voxels' densities still lack
  to_come.fill(fog);
  settle_voxels(to_come, 0, masks);
  if (open_.count == 0) return masks;

  const uint32_t own_models = blocks_worth_a_model(fog);
  if (own_models != 0) {
    const OctantModels own = model(corner, kBlockSide, own_models, &Group::of_block);
    for (uint32_t left = own_models; left != 0; left &= left - 1) {
      to_come[lowest_bit(left)] = own[lowest_bit(left)];
    }
    settle_voxels(to_come, own_models, masks);
  }

  // Each group that is added exactly takes its error out of the bounds, the greatest error first.
  by_error_.clear();
  for (const Group& group : groups_)
    by_error_.emplace_back(typical_error(group.of_octant[leaf]), &group);
  std::sort(by_error_.begin(), by_error_.end());
  while (open_.count != 0 && !by_error_.empty()) {
    const Group& group = *by_error_.back().second;
    by_error_.pop_back();
    kernels_.add_fog_to_voxels(group.splats, open_);
    for (uint32_t block = 0; block < 8; ++block) {
      to_come[block] -=
          (own_models >> block & 1U) != 0 ? group.of_block[block] : group.of_octant[leaf];
    }
    if (by_error_.empty()) to_come = {};
    settle_voxels(to_come, own_models, masks);
  }
  return masks;
}

// Lists a block's voxels as open, with the exact density of the splats that aren't fog.
void FogRasterizer::open_block(const Float3& corner, uint32_t block) {
  in_block_.clear();
  for (size_t i = 0; i < others_.size(); ++i) {
    if ((reached_[i] >> block & 1U) != 0) in_block_.push_back(others_[i]);
  }
  BlockDensity density{};
  for (size_t done = 0; done < in_block_.size(); done += kMostSplatsPerAdd) {
    const std::span some(&in_block_[done], std::min(kMostSplatsPerAdd, in_block_.size() - done));
    kernels_.add_to_block({footprints_, some}, corner, density);
  }
  for (uint32_t bit = 0; bit < kBlockVoxels; ++bit) {
    for (int axis = 0; axis < 3; ++axis) {
      open_.places[axis][open_.count] = place_in_leaf(block * kBlockVoxels + bit, axis);
    }
    open_.density[open_.count++] = density.of_voxel[bit];
  }
}

// A smaller cube's model can remove most of the error, but none of that from rounding.
uint32_t FogRasterizer::blocks_worth_a_model(const FogModel& fog) const {
  std::array<int, 8> open_voxels{};
  for (size_t i = 0; i < open_.count; ++i) ++open_voxels[number_in_leaf(open_, i) / kBlockVoxels];
  const double error = typical_error(fog);
  const double cost =
      footprints_.chains != nullptr ? kWatertightVoxelsPerModel : kStandardVoxelsPerModel;
  uint32_t blocks = 0;
  for (uint32_t block = 0; block < 8; ++block) {
    if (open_voxels[block] * (error - fog.rounding_error()) > cost * error) blocks |= 1U << block;
  }
  return blocks;
}

// Takes the voxels that are now certain out of the open ones, and marks those that are solid. A
// block with a bit in `own_models` has a model about its own middle, and the others the leaf's.
void FogRasterizer::settle_voxels(const OctantModels& to_come, uint32_t own_models,
                                  LeafMasks& masks) {
  const LeafGeometry& points = leaf_geometry();
  size_t kept = 0;
  for (size_t i = 0; i < open_.count; ++i) {
    const uint32_t number = number_in_leaf(open_, i);
    const uint32_t block = number / kBlockVoxels;
    const uint32_t bit = number % kBlockVoxels;
    const DensityBounds fog = to_come[block].at(
        (own_models >> block & 1U) != 0 ? points.about_block[bit] : points.about_leaf[number]);
    if (open_.density[i] + fog.least >= kSolidDensity) {
      masks[block] |= uint64_t{1} << bit;
    } else if (open_.density[i] + fog.greatest >= kSolidDensity) {
      for (auto& places : open_.places) places[kept] = places[i];
      open_.density[kept++] = open_.density[i];
    }
  }
  open_.count = kept;
}

}  // namespace splatkiln::cpu
