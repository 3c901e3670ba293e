// Where on the reachable floor a visitor starts, and which way they look.
#pragma once

#include "collision/walk_check.hpp"
#include "preview/outlook.hpp"
#include "preview/visitor_view.hpp"

namespace splatkiln {

enum class SpawnSearch {
  kNone,
  kIfPoor,  // only from furniture, or if another place has far more detail around it
  kAlways,
};

// Moves the check's spawn and heading to a better view, within its area, and returns that view.
// The check must have a spawn.
preview::Outlook improve_spawn(WalkCheck& check, const Floors& floors, SpawnSearch search,
                               const render::Drawable& scene, const Detail& detail,
                               const cpu::Kernels& kernels, const ProgressShare& progress);

Double3 eye_at_spawn(const WalkCheck& check, const Walker& walker);

// On the floor in front of the spawn. None if there is no room.
std::optional<preview::Person> person_for_size(const WalkCheck& check, const Floors& floors);

}  // namespace splatkiln
