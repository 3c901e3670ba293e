// From a splat in the PLY frame to its footprint in the voxel grid, which is in the world frame:
// the same space turned by 180 degrees about Z. Runs once per splat, in doubles.
#pragma once

#include <cmath>

#include "core/cube.hpp"
#include "core/exp_log.hpp"
#include "core/splat.hpp"
#include "core/voxel_grid.hpp"
#include "core/watertight.hpp"

namespace splatkiln {

struct WorldGaussian {
  Double3 centre;
  std::array<Double3, 3> axes;  // unit vectors
  Double3 sigma;
  Double3 half_extent;  // of the 3-sigma box
};

SPLATKILN_HD inline Double3 world_position(const Splat& splat) {
  return {-splat.position[0], -splat.position[1], splat.position[2]};
}

SPLATKILN_HD inline WorldGaussian world_gaussian(const Splat& splat) {
  const double w = splat.rotation[0];
  const double x = splat.rotation[1];
  const double y = splat.rotation[2];
  const double z = splat.rotation[3];
  const double s = 2 / (w * w + x * x + y * y + z * z);
  // The columns of the rotation matrix, with x and y negated.
  WorldGaussian gaussian{world_position(splat),
                         {{{s * (y * y + z * z) - 1, -s * (x * y + w * z), s * (x * z - w * y)},
                           {-s * (x * y - w * z), s * (x * x + z * z) - 1, s * (y * z + w * x)},
                           {-s * (x * z + w * y), -s * (y * z - w * x), 1 - s * (x * x + y * y)}}},
                         {},
                         {}};
  for (int i = 0; i < 3; ++i) {
    gaussian.sigma[i] = portable_exp(splat.log_scale[i]);
    for (int axis = 0; axis < 3; ++axis) {
      // Rounded to float as in splat-transform, so that sceneBounds has the same digits.
      const double share = fabsf(static_cast<float>(gaussian.axes[i][axis]));
      gaussian.half_extent[axis] += share * (gaussian.sigma[i] * 3);
    }
  }
  return gaussian;
}

SPLATKILN_HD inline Box<double> world_bounds(const Splat& splat) {
  const WorldGaussian gaussian = world_gaussian(splat);
  Box<double> box;
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] = gaussian.centre[axis] - gaussian.half_extent[axis];
    box.max[axis] = gaussian.centre[axis] + gaussian.half_extent[axis];
  }
  return box;
}

// In voxels. At --voxel-opacity 0, splat-transform fills every such tile that a splat's box meets.
inline constexpr double kReferenceTile = 64;

// A 2DGS splat gets enough thickness that rounding doesn't tilt it out of its own layer of voxels.
// Other splats keep their sigma as far as floats allow: real captures have sigmas of a nanometre.
SPLATKILN_HD inline double sigma_in_voxels(double sigma, double voxels_per_unit) {
  return sigma == 0 ? 0x1p-17 : greater(sigma * voxels_per_unit, 0x1p-40);
}

inline size_t footprint_bytes(VoxelModel model) {
  return sizeof(Footprint) + (model == VoxelModel::kWatertight ? sizeof(Chains) : 0);
}

// Turns splats into footprints for one grid and one opacity threshold.
class FootprintMaker {
 public:
  FootprintMaker(const VoxelGrid& grid, double solid_opacity,
                 VoxelModel model = VoxelModel::kStandard)
      : voxels_per_unit_(1 / grid.voxel_size),
        blocks_(grid.blocks),
        is_watertight_(model == VoxelModel::kWatertight) {
    for (int axis = 0; axis < 3; ++axis) origin_[axis] = grid.first_block[axis] * kBlockSide;
    clip_to(grid.all_blocks());
    // Opacity 1 - exp(-sum) reaches t where the sum reaches -ln(1 - t).
    const double t = static_cast<float>(lesser(solid_opacity, 1.0));
    threshold_ = t == 0 ? Threshold::kZero : t == 1 ? Threshold::kUnreachable : Threshold::kUsual;
    if (threshold_ == Threshold::kUsual) {
      log_solid_sum_ = portable_log(t < 1e-8 ? t : -portable_log(1 - t));
    }
  }

  // Clips all later footprints to these blocks.
  void clip_to(const Box<uint32_t>& blocks) {
    for (int axis = 0; axis < 3; ++axis) {
      clip_.min[axis] = blocks.min[axis] * kBlockSide;
      clip_.max[axis] = blocks.max[axis] * kBlockSide + (kBlockSide - 1);
    }
  }

  SPLATKILN_HD Footprint operator()(const Splat& splat) const {
    const WorldGaussian gaussian = world_gaussian(splat);
    const double farthest = is_watertight_ ? kFarthestWatertightCentre : kFarthestCentre;
    Footprint footprint{};
    for (int axis = 0; axis < 3; ++axis) {
      const double centre = gaussian.centre[axis] * voxels_per_unit_ - origin_[axis];
      const double extent = gaussian.half_extent[axis] * voxels_per_unit_;
      double first = ceil(centre - extent) - 1;
      double last = floor(centre + extent);
      if (threshold_ == Threshold::kZero) {
        first = floor(first / kReferenceTile) * kReferenceTile;
        last = floor(last / kReferenceTile) * kReferenceTile + (kReferenceTile - 1);
      }
      footprint.first[axis] = static_cast<float>(greater(first, clip_.min[axis]));
      footprint.last[axis] = static_cast<float>(lesser(last, clip_.max[axis]));
      footprint.centre[axis] = static_cast<float>(clamped(floor(centre), -farthest, farthest));
      footprint.centre_fraction[axis] = static_cast<float>(centre - floor(centre));
    }
    // With no axes and a peak of 0, the whole box is solid.
    if (threshold_ == Threshold::kZero) return footprint;

    for (int i = 0; i < 3; ++i) {
      const double scale = kSqrtHalfLog2E / own_sigma(gaussian.sigma[i]);
      for (int axis = 0; axis < 3; ++axis) {
        footprint.axes[i][axis] = static_cast<float>(gaussian.axes[i][axis] * scale);
      }
    }
    const double log_opacity = -portable_log(1 + portable_exp(-splat.opacity_logit));
    footprint.peak = threshold_ == Threshold::kUnreachable
                         ? kNoDensity
                         : static_cast<float>((log_opacity - log_solid_sum_) * kLog2E);
    if (is_watertight_) footprint.margin = static_cast<float>(0x1p-18 * reach_of(gaussian));
    return footprint;
  }

  // The watertight model's coefficients. Variances use only positive terms, so nothing cancels.
  [[nodiscard]] SPLATKILN_HD Chains chains(const Splat& splat) const {
    if (threshold_ == Threshold::kZero) return {};
    const WorldGaussian gaussian = world_gaussian(splat);
    std::array<Double3, 3> covariance{};
    std::array<Double3, 3> inverse{};
    double determinant = 1;
    for (int i = 0; i < 3; ++i) {
      const double sigma = own_sigma(gaussian.sigma[i]);
      const double variance = sigma * sigma;
      const double precision = 1 / variance;
      determinant *= variance;
      for (int a = 0; a < 3; ++a) {
        for (int b = 0; b < 3; ++b) {
          covariance[a][b] += gaussian.axes[i][a] * gaussian.axes[i][b] * variance;
          inverse[a][b] += gaussian.axes[i][a] * gaussian.axes[i][b] * precision;
        }
      }
    }
    Double3 spread{};  // one over each axis's sigma
    Double3 pinned{};  // its conditional sigma, given the other two coordinates
    for (int axis = 0; axis < 3; ++axis) {
      spread[axis] = 1 / sqrt(covariance[axis][axis]);
      pinned[axis] = 1 / sqrt(inverse[axis][axis]);
    }
    const double scale = kSqrtHalfLog2E / sqrt(determinant);
    Chains chains{};
    for (int first = 0; first < 3; ++first) {
      chains.first_weight[first] = static_cast<float>(kSqrtHalfLog2E * spread[first]);
      chains.third_weight[first] =
          static_cast<float>(kSqrtHalfLog2E * pinned[first] * inverse[first][first]);
      for (int order = 0; order < 2; ++order) {
        const int second = (first + 1 + order) % 3;
        const int third = (first + 2 - order) % 3;
        chains.second_slope[first][order] =
            static_cast<float>(covariance[second][first] * spread[first] * spread[first]);
        // A chain's three conditional sigmas multiply to the square root of the determinant.
        chains.second_weight[first][order] =
            static_cast<float>(scale * covariance[first][first] * spread[first] * pinned[third]);
        chains.third_slope[first][order] =
            static_cast<float>(-inverse[third][second] * pinned[third] * pinned[third]);
      }
    }
    chains.half_side =
        static_cast<float>(0.5 + 0x1p-21 * lesser(reach_of(gaussian), farthest_voxel(gaussian)));
    return chains;
  }

 private:
  enum class Threshold { kUsual, kZero, kUnreachable };

  // In voxels. A splat outside a clipped grid may lie anywhere, and its offsets must stay finite.
  static constexpr double kFarthestCentre = 0x1p80;
  // These limits keep the slopes and distances in core/watertight.hpp finite.
  static constexpr double kFarthestWatertightCentre = 0x1p42;
  static constexpr double kWidestWatertightSigma = 0x1p36;
  static constexpr double kSqrtHalfLog2E = 0.8493218002880191;

  [[nodiscard]] SPLATKILN_HD double own_sigma(double sigma) const {
    const double voxels = sigma_in_voxels(sigma, voxels_per_unit_);
    return is_watertight_ ? clamped(voxels, 0x1p-24, kWidestWatertightSigma) : voxels;
  }

  // Two upper bounds on the offset, in voxels, from a splat's centre to a voxel that it adds to.
  [[nodiscard]] SPLATKILN_HD double reach_of(const WorldGaussian& gaussian) const {
    const Double3& half = gaussian.half_extent;
    return 1 + lesser(greater(half[0], greater(half[1], half[2])) * voxels_per_unit_,
                      2 * kFarthestWatertightCentre);
  }
  [[nodiscard]] SPLATKILN_HD double farthest_voxel(const WorldGaussian& gaussian) const {
    double farthest = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double centre = gaussian.centre[axis] * voxels_per_unit_ - origin_[axis];
      farthest = greater(farthest, greater(centre, blocks_[axis] * kBlockSide - centre));
    }
    return farthest;
  }

  double voxels_per_unit_;
  UInt3 blocks_;
  bool is_watertight_;
  Double3 origin_{};  // the grid's first voxel, counted from the world's origin
  Box<double> clip_;
  double log_solid_sum_ = 0;
  Threshold threshold_;
};

}  // namespace splatkiln
