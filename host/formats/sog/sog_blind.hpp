// A scene's extra columns as the blind images of a SOG.
#pragma once

#include "core/scene.hpp"
#include "formats/sog/sog_order.hpp"
#include "formats/sog/webp_encoder.hpp"

namespace splatkiln {

// The images that `lists` ask for, as SogOptions::blind has them, with every value checked.
// Errors name `file`.
std::vector<BlindImage> plan_blind_images(const Scene& scene, std::span<const std::string> lists,
                                          const std::string& file);

PixelGrid blind_pixels(const Scene& scene, const BlindImage& fields, const SogOrder& order);

}  // namespace splatkiln
