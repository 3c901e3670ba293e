// Stands a scene upright and scales it, before publish loads it.
#pragma once

#include "analysis/upright.hpp"
#include "operations/publish_choices.hpp"
#include "operations/source.hpp"

namespace splatkiln {

// The viewer offers no walking in a narrower scene.
inline constexpr double kLeastWidthToWalk = 5;

struct PosedSource {
  Source source;
  uint64_t splats;
  std::optional<Upright> found = std::nullopt;  // before it was turned; none if nothing was sought
  bool is_turned = false;
};

// Prints an option that was chosen, and adds it to the report.
void tell_choice(const std::string& flag, const std::string& value, const std::string& why,
                 Context& context);

// As find_upright. Blurred surroundings can drown the evidence, so if that is unsure, it also asks
// the part that has the detail.
Upright upright_of_capture(std::span<const Splat> splats, const Box<double>& dense);

bool gives_rotation(const Source& source, const PublishChoices& choices);

// `later` is the work that follows, as for edit().
PosedSource pose(Source source, const PublishChoices& choices, const Workload& later,
                 Context& context);

// Whether the scene is better looked at from outside than from within.
bool seems_an_object(std::span<const Splat> splats, const Box<double>& dense);

// The shorter of the two level sides.
double width_of(const Box<double>& box);

}  // namespace splatkiln
