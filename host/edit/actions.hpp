// What a command line can do to a scene. All places and sizes are in the world frame.
#pragma once

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "edit/transform.hpp"

namespace splatkiln {

struct BrokenFilter {};

struct ValueFilter {
  enum class Comparison { kLess, kAtMost, kGreater, kAtLeast, kEqual, kUnequal };

  std::string column;
  Comparison comparison = Comparison::kLess;
  double value = 0;
};

struct BoxFilter {
  Box<double> box;
};

struct SphereFilter {
  Double3 centre{};
  double radius = 0;
};

struct HarmonicsFilter {
  int degree = 0;
};

struct MortonOrder {};

// Keeps the splats that lie in or add to solid voxels: any, or those of the cluster at the seed.
struct VoxelFilter {
  bool wants_cluster = false;
  double size = 0.05;
  double opacity = 0.1;
  double least_share = 1.0 / 255;  // of a voxel, for a splat to count as adding to it
};

inline constexpr VoxelFilter kClusterFilter{
    .wants_cluster = true, .size = 1, .opacity = 0.999, .least_share = 0.1};

// Merges splats until so many are left.
struct Decimation {
  double amount = 0;  // above 0
  bool is_percentage = false;

  // Of a scene with so many. A small percentage may round to 0.
  [[nodiscard]] size_t splats_left(size_t splats) const {
    const auto all = static_cast<double>(splats);
    return static_cast<size_t>(std::min(is_percentage ? all * amount / 100 + 0.5 : amount, all));
  }
};

struct Describe {
  bool with_statistics = false;
  bool as_json = false;
};

using Action = std::variant<Transform, BrokenFilter, ValueFilter, BoxFilter, SphereFilter,
                            HarmonicsFilter, MortonOrder, VoxelFilter, Decimation, Describe>;
using Actions = std::vector<Action>;

template <class Wanted>
bool has_action(const Actions& actions) {
  return std::any_of(actions.begin(), actions.end(),
                     [](const Action& one) { return std::holds_alternative<Wanted>(one); });
}

}  // namespace splatkiln
