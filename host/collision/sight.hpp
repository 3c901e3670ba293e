// How much of a capture's detail a visitor sees from a floor.
#pragma once

#include "collision/floors.hpp"

namespace splatkiln {

// For each of these areas, the feet of its stands on a square lattice, which is wider on a larger
// area.
std::vector<std::vector<Int3>> lookouts_on(const Floors& floors, std::span<const AreaId> areas);

// The area whose floor this splat is a part of, if any.
AreaId area_on(const DetailPoint& point, const Floors& floors, Stands::Reader& stands);

Double3 eye_on(const Floors& floors, const Int3& foot);

enum class Sight : uint8_t {
  kHidden,
  kSeen,
  // Near, but well below the floor. That is no evidence for it, or a roof would beat its street.
  kBelow
};

// One for each point.
std::vector<Sight> sights_from(const Floors& floors, std::span<const Int3> lookouts,
                               const Detail& detail, const ProgressShare& progress = {});

}  // namespace splatkiln
