// The reasons to doubt a published scene. Each is a warning, and the warnings make the verdict.
#pragma once

#include "analysis/upright.hpp"
#include "operations/publish_collision.hpp"
#include "preview/outlook.hpp"

namespace splatkiln {

// Whether it has a floor and a ceiling as far apart as those of a room, in metres.
bool has_room_height(const Upright& upright);

// `upright` is that of the scene as it is published.
void doubt_posture(const std::string& name, const Upright& upright, bool is_rotation_given,
                   const Warn& warn);
void doubt_scale(const std::string& name, const Upright& upright, double width, const Warn& warn);
// The collision must be walkable.
void doubt_floor(const std::string& name, const SiteCollision& collision,
                 const preview::Outlook& outlook, const Warn& warn);
// Of a scene that is shown as an object. `box` is its dense part.
void doubt_object(const std::string& name, const Box<double>& box, const Upright& upright,
                  const Warn& warn);

// From those warnings that concern what a visitor sees or where they can go.
Verdict verdict_of(std::span<const Diagnostic> warnings, const std::optional<Diagnostic>& failure);

}  // namespace splatkiln
