#include "cpu/fog_model.hpp"

#include <algorithm>

#include "core/cube.hpp"

namespace splatkiln::cpu {
namespace {

// The longest scaled axis belongs to the smallest sigma.
Float3 squared_axis_lengths(const Footprint& splat) {
  const auto& [a, b, c] = splat.axes;
  return {dot(a, a), dot(b, b), dot(c, c)};
}

// What the eight octants' models of one splat have in common. Logarithms are natural ones here.
struct FogShape {
  FogShape(const Footprint& splat, const Float3& corner, float side)
      : radius(side * 0.5F + splat.margin) {
    const auto& [a, b, c] = splat.axes;
    Float3 reach{};  // bounds the offset from the splat's centre to the cube's voxels
    for (int i = 0; i < 3; ++i) {
      for (int j = i; j < 3; ++j) {
        hessian[i][j] = hessian[j][i] = dot({a[i], b[i], c[i]}, {a[j], b[j], c[j]}) * (-2 * kLn2);
      }
      drift[i] = (fabsf(hessian[i][0]) + fabsf(hessian[i][1]) + fabsf(hessian[i][2])) * radius;
      reach[i] = fabsf(corner[i] + side - splat.centre[i]) + (side + 3);
    }
    const float sharpness = std::ranges::max(squared_axis_lengths(splat));
    curvature = sharpness * (2 * kLn2);
    float_error =
        fmaf(sqrtf(sharpness * dot(reach, reach)), kFogFloatErrorPerDistance, kFogFloatError);
  }

  float radius;  // along a grid axis, from an octant's middle to any sample point
  std::array<Float3, 3> hessian{};  // of the log density
  Float3 drift{};                   // the most that its slope along an axis changes within `radius`
  float curvature;                  // the most that it bends in any direction
  float float_error;
};

// density_units before it rounds and saturates.
float unrounded_units(float log2_density) {
  const float bounded = greater(log2_density, kLeastFogLog);
  const float rounded = bounded + kExponentRounder;
  const float f = bounded - (rounded - kExponentRounder);
  const float mantissa = fmaf(
      fmaf(fmaf(fmaf(kExp2Term4, f, kExp2Term3), f, kExp2Term2), f, kExp2Term1), f, kExp2Term0);
  return mantissa * bits_as<float>(bits_as<uint32_t>(rounded) << 23);
}

struct Tangent {
  float log2_density;
  Float3 slope;  // of the natural logarithm
};

Tangent tangent_at(const Footprint& splat, const Float3& offset) {
  const auto& [a, b, c] = splat.axes;
  const Float3 along{dot(a, offset), dot(b, offset), dot(c, offset)};
  Tangent tangent{log_density(splat.peak, along), {}};
  for (int i = 0; i < 3; ++i) tangent.slope[i] = dot({a[i], b[i], c[i]}, along) * (-2 * kLn2);
  return tangent;
}

// Bounds the Taylor remainder, over r^4 and the density. Along a line, a Gaussian's fourth
// derivative is its value times s^4 - 6 s^2 c + 3 c^2, for its logarithm's slope s and curvature c.
// That lies within the greater of s^4 and 6 c^2.
float remainder_factor(float squared_slope, float curvature) {
  return greater(squared_slope * squared_slope, 6 * curvature * curvature);
}

void add_derivatives(float value, const Float3& slope, const std::array<Float3, 3>& hessian,
                     size_t lane, FogModelLanes& model) {
  const Float3 first{value * slope[0], value * slope[1], value * slope[2]};
  size_t term = 1;
  for (int i = 0; i < 3; ++i) {
    model[term++][lane] += first[i];
    for (int j = i; j < 3; ++j) {
      const float second = fmaf(first[i], slope[j], value * hessian[i][j]);
      model[term++][lane] += second;
      for (int k = j; k < 3; ++k) {
        float& sum = model[term++][lane];
        sum = fmaf(second, slope[k],
                   fmaf(first[i], hessian[j][k], fmaf(first[j], hessian[i][k], sum)));
      }
    }
  }
}

DensityBounds rounded_bounds(double least, double greatest) {
  // The sum is a whole number, so its bounds may be rounded to the nearest one.
  const auto saturated = [](double units) {
    return static_cast<uint32_t>(clamped<double>(units, 0, kSolidDensity));
  };
  return {saturated(least + 0.5), saturated(greatest + 0.5)};
}

}  // namespace

void pack_fog(const Footprint* footprints, std::span<const uint32_t> indices,
              std::vector<FogPack>& packs) {
  static constexpr Footprint kNothing{{1, 1, 1}, {}, {}, {}, {}, kNoDensity, 0};
  packs.resize(ceil_div(indices.size(), kFogLanes));
  for (size_t i = 0; i < packs.size() * kFogLanes; ++i) {
    const Footprint& splat = i < indices.size() ? footprints[indices[i]] : kNothing;
    FogPack& pack = packs[i / kFogLanes];
    const size_t lane = i % kFogLanes;
    for (int axis = 0; axis < 3; ++axis) {
      pack.first[axis][lane] = splat.first[axis];
      pack.last[axis][lane] = splat.last[axis];
      pack.centre[axis][lane] = splat.centre[axis];
      pack.centre_fraction[axis][lane] = splat.centre_fraction[axis];
      for (int own = 0; own < 3; ++own) pack.axes[own][axis][lane] = splat.axes[own][axis];
    }
    pack.peak[lane] = splat.peak;
    pack.margin[lane] = splat.margin;
  }
}

void add_to_fog_model(const Footprint& splat, const Float3& corner, float side, uint32_t octant,
                      size_t lane, FogModelLanes& model) {
  const FogShape shape(splat, corner, side);
  const Float3 first = octant_corner(corner, side, octant);
  float shortest = side - 1;  // of the splat's box within the octant; negative if they don't meet
  Float3 middle{};
  for (int axis = 0; axis < 3; ++axis) {
    shortest = lesser(shortest, lesser(first[axis] + (side - 1), splat.last[axis]) -
                                    greater(first[axis], splat.first[axis]));
    middle[axis] = low_face_offset(splat, axis, first[axis]) + side * 0.5F;
  }

  // A voxel is sampled on the face toward the splat's centre, or on its uphill face in the
  // watertight model. Where that isn't the same face for all voxels, the model takes their middles.
  const bool is_watertight = splat.margin != 0;
  const Float3 pull =
      is_watertight ? tangent_at(splat, middle).slope : Float3{-middle[0], -middle[1], -middle[2]};
  Float3 stray{};  // how far the true sample point may be from the model's
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_one_face = fabsf(pull[axis]) >= (is_watertight ? shape.drift[axis] : side * 0.5F);
    middle[axis] += is_one_face ? copysignf(0.5F, pull[axis]) : 0;
    stray[axis] = is_one_face ? splat.margin : splat.margin + 0.5F;
  }

  // The log density is concave, so it stays under its tangent plane.
  const auto [log2_density, slope] = tangent_at(splat, middle);
  const Float3 steep{fabsf(slope[0]), fabsf(slope[1]), fabsf(slope[2])};
  const float value = unrounded_units(log2_density);
  const float greatest = unrounded_units(
      fmaf(steep[0] + steep[1] + steep[2], shape.radius * (1 / kLn2), log2_density));
  if (shortest < 0 || greatest < kRoundsToZero) return;
  model[kRoundingError][lane] += 0.5F;

  float relative = shape.float_error;
  for (int axis = 0; axis < 3; ++axis) {
    relative = fmaf(stray[axis], steep[axis] + shape.drift[axis], relative);
  }

  // The remainder is 1/24 of a weighted mean of the fourth derivative, from the middle to the
  // voxel. The bound on that is convex, so the mean is at most 4/5 of its start and 1/5 of its end.
  const float r = corner_distance(side);
  const float squared_slope = dot(slope, slope);
  const float end_slope = sqrtf(squared_slope) + shape.curvature * r;
  const float quartic = fmaf(4 * value, remainder_factor(squared_slope, shape.curvature),
                             greatest * remainder_factor(end_slope * end_slope, shape.curvature)) *
                        (1.0F / 120);

  if (shortest == side - 1 && quartic * (2 * r * r * r * r) < greatest) {
    model[0][lane] += value;
    add_derivatives(value, slope, shape.hessian, lane, model);
    model[kFlatError][lane] += greatest * relative;
    model[kQuarticError][lane] += quartic;
  } else {
    // The box ends here, or the polynomial is poor: the splat adds anything from 0 to its greatest.
    const float half = greatest * fmaf(shape.float_error, 0.5F, 0.5F);
    model[0][lane] += half;
    model[kFlatError][lane] += half;
  }
}

FogPoint fog_point(const Double3& offset) {
  FogPoint point{1};
  size_t term = 1;
  for (int i = 0; i < 3; ++i) {
    point[term++] = offset[i];
    for (int j = i; j < 3; ++j) {
      // Each power is divided by its factorial.
      const double pair = offset[i] * offset[j] / (i == j ? 2 : 1);
      point[term++] = pair;
      for (int k = j; k < 3; ++k) point[term++] = pair * offset[k] / (1 + (k == j) + (k == i));
    }
  }
  const double squared = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
  point[kQuarticError] = squared * squared;
  return point;
}

FogRange fog_range(std::span<const FogPoint> points) {
  FogRange range{points.front(), points.front()};
  for (const FogPoint& point : points) {
    for (size_t term = 0; term < kFogTerms; ++term) {
      range.least[term] = std::min(range.least[term], point[term]);
      range.greatest[term] = std::max(range.greatest[term], point[term]);
    }
  }
  return range;
}

FogRange fog_range_of_octant(float side) {
  // Each factor has its extremes at the corners or in the middle.
  const double half = (side - 1) / 2.0;
  std::array<FogPoint, 9> points{};
  for (uint32_t corner = 0; corner < 8; ++corner) {
    const auto end = [&](int axis) { return octant_half(corner, axis) != 0 ? half : -half; };
    points[corner] = fog_point({end(0), end(1), end(2)});
  }
  points.back() = fog_point({});
  return fog_range(points);
}

FogModel::FogModel(const FogModelLanes& lanes) {
  for (size_t term = 0; term < kFogTerms; ++term) {
    const auto& [a, b, c, d, e, f, g, h] = lanes[term];
    terms_[term] = ((a + b) + (c + d)) + ((e + f) + (g + h));
  }
}

void FogModel::operator+=(const FogModel& other) {
  for (size_t term = 0; term < kFogTerms; ++term) terms_[term] += other.terms_[term];
}

void FogModel::operator-=(const FogModel& other) {
  for (size_t term = 0; term < kFogTerms; ++term) terms_[term] -= other.terms_[term];
}

DensityBounds FogModel::at(const FogPoint& point) const {
  // Two sums, so that an addition need not wait for the one before it.
  double even = 0;
  double odd = 0;
  for (size_t term = 0; term < kFogDerivatives; term += 2) {
    even += terms_[term] * point[term];
    odd += terms_[term + 1] * point[term + 1];
  }
  const double error = error_at(point);
  return rounded_bounds(even + odd - error, even + odd + error);
}

DensityBounds FogModel::within(const FogRange& range) const {
  double greatest = error_at(range.greatest);
  double least = -greatest;
  for (size_t term = 0; term < kFogDerivatives; ++term) {
    const double one = terms_[term] * range.least[term];
    const double other = terms_[term] * range.greatest[term];
    least += std::min(one, other);
    greatest += std::max(one, other);
  }
  return rounded_bounds(least, greatest);
}

double FogModel::error_at(const FogPoint& point) const {
  // The error terms were themselves computed and summed in floats.
  return terms_[kRoundingError] + terms_[kFlatError] * (1 + 0x1p-10) +
         terms_[kQuarticError] * point[kQuarticError] * (1 + 0x1p-5);
}

}  // namespace splatkiln::cpu
