// A SOG stores each coordinate p as sign(p) ln(1 + |p|), in 16 bits between the scene's extremes.
#pragma once

#include <cmath>
#include <span>

#include "core/exp_log.hpp"
#include "core/splat.hpp"

namespace splatkiln {

class PositionGrid {
 public:
  static constexpr uint32_t kLastStep = 65535;

  explicit PositionGrid(std::span<const Splat> splats);

  [[nodiscard]] const Box<double>& logs() const { return logs_; }

  // From 0 to kLastStep, and not yet rounded.
  [[nodiscard]] double steps(float coordinate, size_t axis) const {
    return (signed_log(coordinate) - logs_.min[axis]) * steps_per_log_[axis];
  }

  // The length of a step there.
  [[nodiscard]] double step_at(float coordinate, size_t axis) const {
    return (1 + std::abs(coordinate)) * (logs_.max[axis] - logs_.min[axis]) / kLastStep;
  }

 private:
  static double signed_log(double value) {
    return std::copysign(portable_log(1 + std::abs(value)), value);
  }

  Box<double> logs_;
  Double3 steps_per_log_{};
};

// The place of a grid point along a Hilbert curve, in 48 bits. Unlike Morton order it never jumps,
// so each splat differs less from the one before.
uint64_t hilbert_key(const UInt3& point);

}  // namespace splatkiln
