// What a command line can do to a scene. All places and sizes are in the world frame.
#pragma once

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
  double size = 0;
  double opacity = 0;
  double least_share = 0;  // of a voxel, for a splat to count as adding to it
};

struct Describe {
  bool with_statistics = false;
  bool as_json = false;
};

using Action = std::variant<Transform, BrokenFilter, ValueFilter, BoxFilter, SphereFilter,
                            HarmonicsFilter, MortonOrder, VoxelFilter, Describe>;
using Actions = std::vector<Action>;

}  // namespace splatkiln
