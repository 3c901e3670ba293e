#include "formats/viewer_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace splatkiln {

std::string viewer_settings(const Double3& eye, const Double3& target, const Double3& background) {
  // The viewer requires every effect's values, even while it is off.
  return fmt::format(R"({{
  "version": 2,
  "cameras": [{{"initial": {{"position": [{:.4f}], "target": [{:.4f}], "fov": 75}}}}],
  "startMode": "default",
  "background": {{"color": [{}]}},
  "tonemapping": "none",
  "highPrecisionRendering": false,
  "animTracks": [],
  "annotations": [],
  "postEffectSettings": {{
    "bloom": {{"enabled": false, "intensity": 0, "blurLevel": 1}},
    "fringing": {{"enabled": false, "intensity": 0}},
    "grading": {{"enabled": false, "brightness": 1, "contrast": 1, "saturation": 1, "tint": [1, 1, 1]}},
    "sharpness": {{"enabled": false, "amount": 0}},
    "vignette": {{"enabled": false, "intensity": 0, "inner": 0.5, "outer": 1, "curvature": 1}}
  }}
}}
)",
                     fmt::join(eye, ", "), fmt::join(target, ", "), fmt::join(background, ", "));
}

}  // namespace splatkiln
