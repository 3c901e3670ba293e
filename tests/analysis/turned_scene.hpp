// Turns scenes in memory, for the tests of finding up.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "analysis/surface_sample.hpp"
#include "core/splat.hpp"

namespace splatkiln::test {

inline constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// A rotation in the world frame.
struct WorldTurn {
  Double3 axis;
  double degrees;

  [[nodiscard]] Double3 operator()(const Double3& point) const {
    const Double3 about = normalized(axis);
    const double angle = degrees * kRadiansPerDegree;
    const Double3 side = cross(about, point);
    return point + std::sin(angle) * side + (1 - std::cos(angle)) * cross(about, side);
  }

  [[nodiscard]] Splat operator()(Splat splat) const {
    const WorldTurn in_ply{{-axis[0], -axis[1], axis[2]}, degrees};
    const Double3 position =
        in_ply(Double3{splat.position[0], splat.position[1], splat.position[2]});
    const double half = degrees * kRadiansPerDegree / 2;
    const Double3 turn = std::sin(half) * normalized(in_ply.axis);
    const double w = splat.rotation[0];
    const Double3 own{splat.rotation[1], splat.rotation[2], splat.rotation[3]};
    const Double3 product = cross(turn, own) + w * turn + std::cos(half) * own;
    splat.rotation[0] = static_cast<float>(std::cos(half) * w - dot(turn, own));
    for (int i = 0; i < 3; ++i) {
      splat.position[i] = static_cast<float>(position[i]);
      splat.rotation[i + 1] = static_cast<float>(product[i]);
    }
    return splat;
  }

  [[nodiscard]] std::vector<Splat> operator()(std::vector<Splat> splats) const {
    for (Splat& splat : splats) splat = (*this)(splat);
    return splats;
  }
};

// Onto each of the six sides, and then tilted by a little and by much.
inline constexpr std::array<WorldTurn, 10> kTurns{{{{1, 0, 0}, 0},
                                                   {{1, 0, 0}, 90},
                                                   {{1, 0, 0}, 180},
                                                   {{1, 0, 0}, -90},
                                                   {{0, 0, 1}, 90},
                                                   {{0, 0, 1}, -90},
                                                   {{1, 0, 1}, 7},
                                                   {{1, 2, -1}, 40},
                                                   {{3, 1, 2}, 70},
                                                   {{-2, 1, 3}, 140}}};

inline double degrees_between(const Double3& a, const Double3& b) {
  return std::acos(std::clamp(dot(a, b), -1.0, 1.0)) / kRadiansPerDegree;
}

}  // namespace splatkiln::test
