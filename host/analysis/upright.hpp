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
  // Measured along `up`, so they are the y coordinates once the scene is rotated upright.
  std::optional<double> floor;
  std::optional<double> ceiling;
  std::string doubt;            // why `up` is uncertain; empty if it isn't
  bool has_clear_axis = false;  // even if its sign is in doubt

  // Whether the scene is tilted by 15 degrees or more, which is too much for a sloping floor.
  [[nodiscard]] bool is_tipped() const { return up[1] < 0.966; }

  // The angles for -r that make the scene upright. All zero if it already is.
  [[nodiscard]] Double3 rotation() const;
};

// Uses only the splats inside `dense`.
Upright find_upright(std::span<const Splat> splats, const Box<double>& dense);

}  // namespace splatkiln
