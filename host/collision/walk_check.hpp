// Whether voxels are fit to walk in.
#pragma once

#include <string>

#include "collision/floors.hpp"
#include "core/diagnostic.hpp"

namespace splatkiln {

// Places are on the floor, in the world frame. Areas are those of the walker's centre.
struct WalkCheck {
  std::optional<Double3> spawn;  // none if the walker cannot stand at the seed
  Int3 foot{};                   // the same place
  Double3 heading{0, 0, -1};     // from there, into the most open space
  AreaId area = kNoArea;         // the spawn's
  double reachable_area = 0;
  double floor_area = 0;       // all that is no roof
  std::vector<Double3> falls;  // where one can fall out of the world; one for each 2 x 2 units
  std::optional<Diagnostic> failure;  // none if it is walkable; it has no subject

  // The failure's cause and way out; empty if it is walkable.
  [[nodiscard]] Phrase reason() const { return failure ? failure->message() : ""; }
  [[nodiscard]] Diagnostic failure_about(const std::string& name) const {
    return {code::kNotWalkable, name, "not walkable: " + failure.value().cause, failure->remedy};
  }
};

// Without a seed, it starts at the clearest stand.
WalkCheck check_walk(const Floors& floors, const std::optional<Double3>& seed, double least_area,
                     const ProgressShare& progress = {});

struct Heading {
  Double3 direction;  // level, of length 1
  double openness;    // grows with the room ahead and a little to each side
};
std::array<Heading, 16> headings_from(const Floors& floors, const Int3& foot);

double floor_area_of(const Floors& floors);

// A point that --seed-pos takes for the stand here, at which a carve's box fits too.
Double3 seed_at(const Floors& floors, const Int3& foot);

// As it was typed: x,y,z, or x,z for one that is on the ground.
std::string typed_seed(const Double3& seed);

// As in "use --seed-pos 1,2,3, on a floor of 20 m²". It only keeps `progress` alive.
Phrase seed_advice(const Floors& floors, const ProgressShare& progress = {});
Phrase advice_to_inspect();

// As in "80 m² from 1,0,2, which is 95% of all floor".
std::string walk_text(const WalkCheck& check);
std::string area_text(double area);

}  // namespace splatkiln
