// From the operations' results to public ones.
#pragma once

#include "operations/compare.hpp"
#include "splatkiln/splatkiln.hpp"

namespace splatkiln::api {

inline v1::WalkCheck to_public(const WalkCheck& check) {
  return {!check.failure,       check.reason().library, check.spawn,
          check.reachable_area, check.floor_area,       check.falls};
}

inline v1::Differences to_public(const Differences& found) {
  return {found.in_both, found.only_in[0], found.only_in[1], found.text, found.json};
}

}  // namespace splatkiln::api
