#include "formats/sog/sog_positions.hpp"

#include <bit>

#include "cpu/thread_machine.hpp"

namespace splatkiln {
namespace {

// How the curve lies in a cube: the corner where it enters, times 3, plus the axis along which it
// leaves.
constexpr uint32_t kCurveStates = 24;

struct CurveStep {
  uint8_t place;  // among the cube's parts
  uint8_t state;  // in that part
};

// After Hamilton, "Compact Hilbert Indices" (2006). `octant` has a bit for each axis.
constexpr CurveStep step_into_octant(uint32_t state, uint32_t octant) {
  const auto turned_left = [](uint32_t bits, uint32_t turns) {
    return (bits << turns | bits >> (3 - turns)) & 7;
  };
  const uint32_t corner = state / 3;
  const uint32_t turns = (state + 1) % 3;
  const uint32_t gray = turned_left(octant ^ corner, (3 - turns) % 3);
  const uint32_t place = gray ^ gray >> 1 ^ gray >> 2;
  const uint32_t even = place == 0 ? 0 : (place - 1) & ~1U;
  const uint32_t axis = place == 0 ? 0 : std::countr_one((place - 1) | 1);
  return {static_cast<uint8_t>(place),
          static_cast<uint8_t>(3 * (corner ^ turned_left(even ^ even >> 1, turns)) +
                               (turns + axis) % 3)};
}

// Two levels at once. The second index has two bits of each axis.
constexpr auto kCurveSteps = [] {
  std::array<std::array<CurveStep, 64>, kCurveStates> table{};
  for (uint32_t state = 0; state < kCurveStates; ++state) {
    for (uint32_t bits = 0; bits < 64; ++bits) {
      const auto octant = [](uint32_t low) { return (low & 1) | (low >> 1 & 2) | (low >> 2 & 4); };
      const CurveStep outer = step_into_octant(state, octant(bits >> 1));
      const CurveStep inner = step_into_octant(outer.state, octant(bits));
      table[state][bits] = {static_cast<uint8_t>(8 * outer.place + inner.place), inner.state};
    }
  }
  return table;
}();

}  // namespace

PositionGrid::PositionGrid(std::span<const Splat> splats) {
  const Box<float> box = cpu::ThreadMachine().reduce(
      splats.size(),
      [&](size_t i) {
        return Box<float>{splats[i].position, splats[i].position};
      },
      Box<float>(), Enclose());
  for (size_t axis = 0; axis < 3; ++axis) {
    logs_.min[axis] = signed_log(box.min[axis]);
    logs_.max[axis] = signed_log(box.max[axis]);
    // Readers take an axis without extent as 1 wide, so there every splat gets step 0.
    if (logs_.max[axis] > logs_.min[axis])
      steps_per_log_[axis] = kLastStep / (logs_.max[axis] - logs_.min[axis]);
  }
}

uint64_t hilbert_key(const UInt3& point) {
  uint64_t key = 0;
  uint32_t state = 0;
  for (int shift = 14; shift >= 0; shift -= 2) {
    const CurveStep step =
        kCurveSteps[state][(point[0] >> shift & 3) | (point[1] >> shift & 3) << 2 |
                           (point[2] >> shift & 3) << 4];
    key = key << 6 | step.place;
    state = step.state;
  }
  return key;
}

}  // namespace splatkiln
