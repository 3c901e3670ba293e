// Which way is up, and where the floor and the ceiling lie, from the splats alone.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/splat.hpp"

namespace splatkiln {

// In the world frame.
struct Upright {
  Double3 up{0, 1, 0};  // exactly an axis, if it is near one
  // Along `up`, so they are the heights once the scene is turned.
  std::optional<double> floor;
  std::optional<double> ceiling;
  std::string doubt;            // empty if `up` is clear
  bool has_clear_axis = false;  // even if its sign is in doubt

  // By 15 degrees or more, which no walker would take for a slope.
  [[nodiscard]] bool is_tipped() const { return up[1] < 0.966; }

  // As -r takes it. All zero if the scene stands upright.
  [[nodiscard]] Double3 rotation() const;
};

// Judges by the splats in `dense`.
Upright find_upright(std::span<const Splat> splats, const Box<double>& dense);

}  // namespace splatkiln
