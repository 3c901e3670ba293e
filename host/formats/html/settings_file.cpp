#include "formats/html/settings_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "formats/json_value.hpp"
#include "formats/read_limits.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

// What the viewer requires, by example. A key that ends in ? may be absent. A list of one stands
// for any length, and a text that isn't empty lists the choices.
constexpr std::string_view kShapeOfVersion2 = R"({
  "tonemapping": "none|linear|filmic|hejl|aces|aces2|neutral",
  "highPrecisionRendering": false,
  "soundUrl?": "",
  "background": {"color": [0, 0, 0], "skyboxUrl?": ""},
  "postEffectSettings": {
    "sharpness": {"enabled": false, "amount": 0},
    "bloom": {"enabled": false, "intensity": 0, "blurLevel": 0},
    "grading": {"enabled": false, "brightness": 0, "contrast": 0, "saturation": 0, "tint": [0, 0, 0]},
    "vignette": {"enabled": false, "intensity": 0, "inner": 0, "outer": 0, "curvature": 0},
    "fringing": {"enabled": false, "intensity": 0}},
  "animTracks": [{
    "name": "", "duration": 0, "frameRate": 0, "smoothness": 0,
    "loopMode": "none|repeat|pingpong", "interpolation": "step|spline",
    "keyframes": {"times": [0], "values": {"position": [0], "target": [0], "fov": [0]}}}],
  "cameras": [{"initial": {"position": [0, 0, 0], "target": [0, 0, 0], "fov": 0}}],
  "annotations": [{
    "position": [0, 0, 0], "title": "", "text": "",
    "camera": {"initial": {"position": [0, 0, 0], "target": [0, 0, 0], "fov": 0}}}],
  "startMode": "default|animTrack|annotation"})";

constexpr std::string_view kShapeWithoutVersion = R"({
  "camera": {"fov?": 0, "position?": [0, 0, 0], "target?": [0, 0, 0],
             "startAnim?": "none|orbit|animTrack", "animTrack?": ""},
  "background": {"color?": [0, 0, 0]},
  "animTracks?": [{
    "name": "", "duration": 0, "frameRate?": 0, "smoothness?": 0, "target": "camera",
    "loopMode": "none|repeat|pingpong", "interpolation": "step|spline",
    "keyframes": {"times": [0], "values": {"position": [0], "target": [0]}}}]})";

[[noreturn]] void refuse_setting(const std::string& file, const std::string& place,
                                 std::string_view problem) {
  refuse_file(file, fmt::format("the viewer cannot take these settings: {} {}; correct that, or "
                                "start from the settings.json that publish writes",
                                place, problem));
}

void check_setting(const nlohmann::json& value, const nlohmann::json& shape,
                   const std::string& place, const std::string& file) {
  if (std::string_view(value.type_name()) != shape.type_name())
    refuse_setting(file, place, fmt::format("is no {}", shape.type_name()));
  if (shape.is_object()) {
    for (const auto& [name, inner] : shape.items()) {
      const std::string key = name.substr(0, name.find('?'));
      const std::string inner_place = fmt::format("{}.{}", place, key);
      if (value.contains(key) && !value[key].is_null()) {
        check_setting(value[key], inner, inner_place, file);
      } else if (!name.ends_with('?')) {
        refuse_setting(file, inner_place, "is missing");
      }
    }
  } else if (shape.is_array()) {
    if (shape.size() > 1 && value.size() != shape.size())
      refuse_setting(file, place, fmt::format("doesn't have {} values", shape.size()));
    for (size_t i = 0; i < value.size(); ++i)
      check_setting(value[i], shape[0], fmt::format("{}[{}]", place, i), file);
  } else if (shape.is_string()) {
    const std::string choices = shape;
    const std::string text = value;
    const bool is_choice = text.find('|') == std::string::npos &&
                           ('|' + choices + '|').find('|' + text + '|') != std::string::npos;
    if (!choices.empty() && !is_choice) refuse_setting(file, place, "is none of " + choices);
  }
}

}  // namespace

std::string read_viewer_settings(const std::string& path) {
  const InputFile file(path);
  if (file.size() > kMaxJsonBytes)
    file.refuse("this is too large for the viewer's settings; the limit is 2 MiB");
  std::string text = compact_json(file.head(file.size()), path);
  const nlohmann::json settings = nlohmann::json::parse(text);
  const bool has_version = settings.contains("version");
  if (has_version && settings["version"] != 2) refuse_setting(path, "settings.version", "is not 2");
  check_setting(settings,
                nlohmann::json::parse(has_version ? kShapeOfVersion2 : kShapeWithoutVersion),
                "settings", path);
  return text;
}

}  // namespace splatkiln
