#include "formats/placement.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/encodings.hpp"
#include "core/vectors.hpp"

namespace splatkiln {
namespace {

double determinant_of(const Matrix3& m) { return dot(m[0], cross(m[1], m[2])); }

Matrix3 transposed(const Matrix3& m) {
  return {{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
}

// The nearest rotation or reflection: Newton's iteration for the polar decomposition.
Matrix3 orthogonal_part(Matrix3 m) {
  for (int round = 0; round < 100; ++round) {
    const double determinant = determinant_of(m);
    const Matrix3 old = m;
    for (size_t i = 0; i < 3; ++i) {
      const Double3 inverse = cross(old[(i + 1) % 3], old[(i + 2) % 3]);
      for (size_t j = 0; j < 3; ++j) m[i][j] = (old[i][j] + inverse[j] / determinant) / 2;
    }
    if (m == old) break;
  }
  return m;
}

// Jacobi's method: turns pairs of axes within their plane, which keeps the Gaussian that they span,
// until all are perpendicular.
void make_perpendicular(Matrix3& axes) {
  for (size_t turn = 0; turn < 24; ++turn) {
    Double3& a = axes[turn % 3];
    Double3& b = axes[(turn + 1) % 3];
    const double overlap = dot(a, b);
    if (overlap * overlap <= 1e-24 * dot(a, a) * dot(b, b)) continue;
    const double ratio = (dot(b, b) - dot(a, a)) / (2 * overlap);
    const double tangent =
        std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    for (size_t i = 0; i < 3; ++i)
      b[i] = cosine * (b[i] + tangent * std::exchange(a[i], cosine * (a[i] - tangent * b[i])));
  }
}

}  // namespace

Affine Affine::of(const Double3& translation, const Quaternion& rotation, const Double3& scale) {
  const double length = std::sqrt(rotation[0] * rotation[0] + rotation[1] * rotation[1] +
                                  rotation[2] * rotation[2] + rotation[3] * rotation[3]);
  Quaternion unit = rotation;
  for (double& component : unit) component /= length;
  Affine map{Transform{{}, unit}.rotation_matrix(), translation};
  for (Double3& row : map.linear) row = {row[0] * scale[0], row[1] * scale[1], row[2] * scale[2]};
  return map;
}

Affine Affine::after(const Affine& first) const {
  const Affine columns{transposed(first.linear)};
  return {{columns(linear[0]), columns(linear[1]), columns(linear[2])}, (*this)(first.offset)};
}

bool Affine::is_singular() const { return determinant_of(linear) == 0; }

Double3 Affine::operator()(const Double3& point) const {
  return {dot(linear[0], point) + offset[0], dot(linear[1], point) + offset[1],
          dot(linear[2], point) + offset[2]};
}

Placement::Placement(const Affine& map) : map_(map) {
  if (map == Affine()) return;
  const Matrix3 orthogonal = orthogonal_part(map.linear);
  sh_rotation_.emplace(orthogonal);
  const double scale = dot(map.linear[0], orthogonal[0]);
  // A file's matrix has only a float's precision.
  for (size_t i = 0; i < 9; ++i) {
    if (std::abs(map.linear[i / 3][i % 3] - scale * orthogonal[i / 3][i % 3]) > 1e-6 * scale)
      return;
  }
  // A Gaussian looks the same through its centre, so a reflection turns it as its negative does.
  const double sign = determinant_of(orthogonal) < 0 ? -1 : 1;
  turn_ = quaternion_of({sign * orthogonal[0], sign * orthogonal[1], sign * orthogonal[2]});
  log_scale_ = log_of(scale);
}

void Placement::apply(Splat& splat, std::span<float> harmonics) const {
  if (!sh_rotation_) return;
  sh_rotation_->apply(harmonics);
  std::ranges::transform(map_({splat.position[0], splat.position[1], splat.position[2]}),
                         splat.position.begin(), [](double x) { return static_cast<float>(x); });
  if (!turn_) return reshape(splat);
  const Quaternion turned =
      product(*turn_, {splat.rotation[0], splat.rotation[1], splat.rotation[2], splat.rotation[3]});
  for (size_t i = 0; i < 4; ++i) splat.rotation[i] = static_cast<float>(turned[i]);
  for (float& log_scale : splat.log_scale) log_scale = static_cast<float>(log_scale + log_scale_);
}

// A broken splat comes out with NaNs, so it stays broken.
void Placement::reshape(Splat& splat) const {
  // A flat splat needs some thickness to have a normal.
  constexpr double kThinnest = -80;
  Double3 sigmas{};
  for (size_t i = 0; i < 3; ++i) {
    const double log_scale = splat.log_scale[i];
    sigmas[i] = log_scale < 200 ? portable_exp(std::max(log_scale, kThinnest)) : NAN;
  }
  const auto [w, x, y, z] = splat.rotation;
  Matrix3 axes = transposed(map_.after(Affine::of({}, {w, x, y, z}, sigmas)).linear);
  make_perpendicular(axes);
  for (size_t i = 0; i < 3; ++i) {
    const double length = std::sqrt(dot(axes[i], axes[i]));
    axes[i] = (1 / length) * axes[i];
    if (splat.log_scale[i] > kThinnest) splat.log_scale[i] = static_cast<float>(log_of(length));
  }
  if (determinant_of(axes) < 0) axes[2] = -1 * axes[2];
  const Quaternion turned = quaternion_of(transposed(axes));
  for (size_t i = 0; i < 4; ++i) splat.rotation[i] = static_cast<float>(turned[i]);
}

}  // namespace splatkiln
