// Tells the user what an SPZ file cannot hold of a scene. `name` is the file's.
#pragma once

#include "analysis/splat_errors.hpp"
#include "formats/spz/spz_quantize.hpp"

namespace splatkiln::spz {

// Throws an Error, with actions that make this scene fit, if a position is out of range.
void check_positions(const Scene& scene, const Misfits& misfits, const std::string& name);

void warn_of_losses(const Scene& scene, const Misfits& misfits, const std::string& name,
                    const Warn& warn);

// For the report.
SplatErrors measure_errors(const Scene& scene, const Arrays& arrays);

}  // namespace splatkiln::spz
