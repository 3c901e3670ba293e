// A question about the voxels, and its answer as JSON. docs/collision.md describes the fields.
#pragma once

#include <string>
#include <variant>

#include "collision/queries.hpp"

namespace splatkiln {

struct Ray {
  Double3 origin;
  Double3 direction;
  double farthest;
};

using Query = std::variant<Double3, Ray, Capsule>;

// One line.
std::string answer(const Collider& collider, const Query& query);

}  // namespace splatkiln
