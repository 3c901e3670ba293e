#include "operations/site_settings.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "formats/html/settings_file.hpp"
#include "formats/viewer_settings.hpp"
#include "io/input_file.hpp"
#include "operations/publish_folder.hpp"

namespace splatkiln {
namespace {

constexpr const char* kRefusedSettings = "settings.refused.json";

std::string read_version_2(const std::string& path) {
  std::string text = read_viewer_settings(path);
  if (nlohmann::json::parse(text).contains("version")) return text;
  throw Error(code::kBadUsage, path, "a site takes only version 2 of the viewer's settings",
              "start from the settings.json that publish writes");
}

// `settings`, with its first camera placed as in `ours`.
nlohmann::json with_camera_of(const std::string& ours, const std::string& settings) {
  const nlohmann::json camera = nlohmann::json::parse(ours)["cameras"][0];
  nlohmann::json json = nlohmann::json::parse(settings);
  if (json["cameras"].empty()) json["cameras"].push_back(camera);
  for (const char* key : {"position", "target"})
    json["cameras"][0]["initial"][key] = camera["initial"][key];
  return json;
}

bool is_unedited(const std::string& settings) {
  return std::ranges::any_of(std::array{Double3{}, kPaleSky}, [&](const Double3& background) {
    const std::string ours = viewer_settings({}, {}, background);
    return with_camera_of(ours, settings) == nlohmann::json::parse(ours);
  });
}

// Empty if there are none.
std::string edits_in(const std::filesystem::path& folder, Context& context) {
  const std::string path = folder / published::kSettings;
  if (!context.outputs.has_older(path)) return {};
  std::string settings;
  try {
    settings = read_version_2(path);
  } catch (const Error& error) {
    const InputFile refused(path);
    Sink& copy = context.outputs.add(folder / kRefusedSettings);
    copy.write_text(0, refused.head(refused.size()));
    context.warn({code::kStaleFile, path, "it is replaced, since " + error.diagnostic().cause,
                  fmt::format("its text is saved as {}", copy.name())});
    return {};
  }
  if (is_unedited(settings)) return {};
  context.listener.note(path +
                        " keeps your changes, but for the camera's place; to drop them, delete it");
  return settings;
}

// Command lines of release 0.1.0 may name any file here, so a wrong one is only a warning.
std::string given_or_edited(const std::string& folder, const std::string& given, Context& context) {
  if (given.empty()) return edits_in(folder, context);
  try {
    return read_version_2(given);
  } catch (const Error& error) {
    const Diagnostic& why = error.diagnostic();
    context.warn(
        {code::kOptionIgnored, given, "these settings are not used: " + why.cause, why.remedy});
    return edits_in(folder, context);
  }
}

}  // namespace

SiteSettings::SiteSettings(const std::string& folder, const PageOptions& options, Context& context)
    : users_(given_or_edited(folder, options.settings_path, context)) {
  if (!users_.empty()) nlohmann::json::parse(users_)["background"]["color"].get_to(background_);
}

void SiteSettings::suggest_background(const Double3& colour) {
  if (users_.empty()) background_ = colour;
}

std::string SiteSettings::text(const Double3& eye, const Double3& target) const {
  const std::string ours = viewer_settings(eye, target, background_);
  return users_.empty() ? ours : with_camera_of(ours, users_).dump(2) + '\n';
}

}  // namespace splatkiln
