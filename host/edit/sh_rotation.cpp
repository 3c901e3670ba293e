#include "edit/sh_rotation.hpp"

#include <cmath>
#include <numbers>

namespace splatkiln {

std::array<double, kShBasisSize> sh_basis(const Double3& direction) {
  const auto [x, y, z] = direction;
  const auto norm = [](double square) { return std::sqrt(square / std::numbers::pi); };
  return {-norm(3.0 / 4) * y,
          norm(3.0 / 4) * z,
          -norm(3.0 / 4) * x,
          norm(15.0 / 4) * x * y,
          -norm(15.0 / 4) * y * z,
          norm(5.0 / 16) * (3 * z * z - 1),
          -norm(15.0 / 4) * x * z,
          norm(15.0 / 16) * (x * x - y * y),
          -norm(35.0 / 32) * y * (3 * x * x - y * y),
          norm(105.0 / 4) * x * y * z,
          -norm(21.0 / 32) * y * (5 * z * z - 1),
          norm(7.0 / 16) * z * (5 * z * z - 3),
          -norm(21.0 / 32) * x * (5 * z * z - 1),
          norm(105.0 / 16) * z * (x * x - y * y),
          -norm(35.0 / 32) * x * (x * x - 3 * y * y)};
}

// The basis is orthonormal, so a weight is the integral over the sphere of old(d) * new(R d). That
// is a polynomial of degree 6, for which four Gauss-Legendre rings of eight points are exact.
ShRotation::ShRotation(const Matrix3& rotation) {
  const double diagonal = std::sqrt(0.5);
  const std::array<double, 8> cosines{1, diagonal, 0, -diagonal, -1, -diagonal, 0, diagonal};
  for (const double side : {-1, 1}) {
    for (const double outer : {-1, 1}) {
      const double z = side * std::sqrt(3.0 / 7 + outer * 2 / 7 * std::sqrt(6.0 / 5));
      const double area = (18 - outer * std::sqrt(30.0)) / 36 * std::numbers::pi / 4;
      const double radius = std::sqrt(1 - z * z);
      for (size_t point = 0; point < 8; ++point) {
        const Double3 direction{radius * cosines[point], radius * cosines[(point + 2) % 8], z};
        Double3 turned{};
        for (size_t i = 0; i < 9; ++i) turned[i / 3] += rotation[i / 3][i % 3] * direction[i % 3];
        const auto before = sh_basis(direction);
        const auto after = sh_basis(turned);
        for (size_t from = 0; from < kShBasisSize; ++from) {
          for (size_t to = 0; to < kShBasisSize; ++to)
            weights_[from][to] += area * before[from] * after[to];
        }
      }
    }
  }
  for (auto& row : weights_) {
    for (double& weight : row) weight = snapped(weight);
  }
}

template <int kBand>
void ShRotation::apply_to_band(float* channel) const {
  constexpr size_t kFirst = sh_per_channel(kBand - 1);
  std::array<double, 2 * kBand + 1> sums{};
  for (size_t from = kFirst; from < kFirst + sums.size(); ++from) {
    for (size_t to = 0; to < sums.size(); ++to)
      sums[to] += weights_[from][kFirst + to] * channel[from];
  }
  for (size_t to = 0; to < sums.size(); ++to) channel[kFirst + to] = static_cast<float>(sums[to]);
}

void ShRotation::apply(std::span<float> row) const {
  const size_t width = row.size() / 3;
  for (size_t first = 0; first < row.size(); first += width) {
    apply_to_band<1>(&row[first]);
    if (width >= sh_per_channel(2)) apply_to_band<2>(&row[first]);
    if (width >= sh_per_channel(3)) apply_to_band<3>(&row[first]);
  }
}

}  // namespace splatkiln
