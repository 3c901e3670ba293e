#include "batch/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "formats/json_value.hpp"
#include "formats/read_limits.hpp"
#include "io/file_descriptor.hpp"

namespace splatkiln::batch {
namespace {

constexpr int kManifestVersion = 1;
constexpr std::string_view kExample =
    R"({"version": 1, "input": "hall.ply", "name": "hall", "flags": ["-r", "-90,0,0"]})";

[[noreturn]] void refuse_line(const std::string& line, std::string_view cause) {
  refuse_file(line, fmt::format("{}; write each scene on one line, as in {}", cause, kExample));
}

std::string string_of(const nlohmann::json& value, std::string_view what, const std::string& line) {
  if (!value.is_string()) refuse_line(line, fmt::format("{} is not a string", what));
  const auto& text = value.get_ref<const std::string&>();
  if (text.empty() || text.find('\0') != std::string::npos)
    refuse_line(line, fmt::format("{} is empty, or holds a zero byte", what));
  return text;
}

nlohmann::json parse_line(const std::string& text, const std::string& line) {
  if (text.size() > kMaxJsonBytes) refuse_line(line, "this line is too long: the limit is 2 MiB");
  check_json_limits(line, text);
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    refuse_line(line, fmt::format("this is not a JSON object ({}, at byte {})",
                                  cause_of_json_error(error), error.byte));
  } catch (const nlohmann::json::out_of_range&) {
    refuse_line(line, "a number is too large");
  }
}

nlohmann::json parse_object(const std::string& text, const std::string& line) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    refuse_file(line, "this is UTF-16 text; save it as UTF-8");
  nlohmann::json object = parse_line(text, line);
  if (!object.is_object()) refuse_line(line, "this is not a JSON object");
  if (object.contains("version") && object["version"] != kManifestVersion) {
    refuse_file(line, fmt::format("\"version\" is not the number {}, the only one that {} reads; "
                                  "correct it, or use a later splatkiln",
                                  kManifestVersion, kGenerator));
  }
  return object;
}

Listed scene_of(const nlohmann::json& object, const std::string& line) {
  Listed scene{"", "", {}, line};
  for (const auto& [key, value] : object.items()) {
    if (key == "input" && value.is_array()) {
      if (value.empty()) refuse_line(line, "\"input\" is an empty list");
      scene.input = string_of(value[0], "an input", line);
      for (size_t i = 1; i < value.size(); ++i)
        scene.more_inputs.push_back(string_of(value[i], "an input", line));
    } else if (key == "input") {
      scene.input = string_of(value, "\"input\"", line);
    } else if (key == "name") {
      if (!value.is_null()) scene.name = string_of(value, "\"name\"", line);
      if (std::ranges::any_of(scene.name,
                              [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }))
        refuse_line(line, "\"name\" holds a line break or another control character");
    } else if (key == "flags") {
      if (!value.is_array() && !value.is_null()) refuse_line(line, "\"flags\" is not a list");
      for (const nlohmann::json& word : value)
        scene.flags.push_back(word.is_number() ? word.dump() : string_of(word, "a flag", line));
    } else if (key != "version") {
      refuse_line(line, fmt::format("a scene has no key \"{}\"", key.substr(0, 100)));
    }
  }
  if (scene.input.empty()) refuse_line(line, "\"input\" is missing");
  return scene;
}

}  // namespace

bool is_manifest(std::string_view path) {
  const std::string lower = lower_case(path);
  return lower.ends_with(".jsonl") || lower.ends_with(".ndjson");
}

std::vector<Listed> read_manifest(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::ifstream file(path);
  std::vector<Listed> scenes;
  size_t number = 0;
  for (std::string text; std::getline(file, text);) {
    const std::string line = fmt::format("{}:{}", path, ++number);
    // On any line, since manifests get joined.
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    if (text.find_first_not_of(" \t\r") == std::string::npos) continue;
    const nlohmann::json object = parse_object(text, line);
    if (object.size() == 1 && object.contains("version")) continue;
    Listed& scene = scenes.emplace_back(scene_of(object, line));
    const auto start_at_folder = [&](std::string& input) {
      if (input.find("://") == std::string::npos) input = folder / input;
    };
    start_at_folder(scene.input);
    std::ranges::for_each(scene.more_inputs, start_at_folder);
  }
  if (!file.eof()) {
    refuse_file(
        path, fmt::format("cannot read it: {}; check the path and its permissions", error_text()));
  }
  return scenes;
}

}  // namespace splatkiln::batch
