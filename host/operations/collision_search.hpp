// The choices that --auto makes for the collision, by making it several times.
#pragma once

#include "operations/publish_choices.hpp"
#include "operations/publish_collision.hpp"

namespace splatkiln {

// Chooses the voxel size, the box, the opacity and the floor fill, unless given.
// `splat_bytes` is the size of the splats' download.
SiteCollision choose_site_collision(const CollisionTask& task, const CollisionOptions& given,
                                    const PublishChoices& choices, uint64_t splat_bytes,
                                    Context& context);

// Prints what it chose.
void tell_choices(const CollisionOptions& given, const CollisionOptions& used,
                  const PublishChoices& choices, Context& context);

}  // namespace splatkiln
