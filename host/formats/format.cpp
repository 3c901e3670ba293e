#include "formats/format.hpp"

#include <fmt/ranges.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/voxel/voxel_names.hpp"

namespace splatkiln {
namespace {

// Inputs that users try, and why each is refused.
constexpr std::array<std::pair<std::string_view, const char*>, 6> kOtherInputs{{
    {".lcc", "splatkiln doesn't read LCC scenes; convert it to .ply with splat-transform first"},
    {".lcc2", "splatkiln doesn't read LCC scenes; convert it to .ply with splat-transform first"},
    {".mjs",
     "splatkiln doesn't read generator scripts (.mjs); convert it to .ply with splat-transform "
     "first"},
    {".gltf", "splatkiln reads glTF only as one binary file; export the scene as .glb"},
    {kVoxelSuffix,
     "this is a voxel octree, not a splat scene; name the scene that it was made from"},
    {kVoxelDataSuffix,
     "this is the data of a voxel octree; name the .voxel.json beside it, or the scene that it was "
     "made from"},
}};

}  // namespace

std::vector<std::string_view> output_formats() {
  std::vector<std::string_view> names;
  for (const Format& format : all_formats()) {
    if (format.is_output()) names.push_back(format.name());
  }
  return names;
}

std::string output_suffixes() {
  std::vector<std::string_view> suffixes;
  for (const Format& format : all_formats()) {
    if (format.is_output()) suffixes.push_back(format.suffix);
  }
  return fmt::to_string(fmt::join(suffixes, ", "));
}

const Format* output_format_named(std::string_view name) {
  for (const Format& format : all_formats()) {
    if (format.is_output() && format.name() == name) return &format;
  }
  return nullptr;
}

const Format* format_of(std::string_view path) {
  const std::string lower = lower_case(path);
  for (const Format& format : all_formats()) {
    if (lower.ends_with(format.suffix)) return &format;
  }
  return nullptr;
}

bool names_picture(std::string_view path) {
  const Format* format = format_of(path);
  return format != nullptr && format->is_picture();
}

bool names_page(std::string_view path) {
  const Format* format = format_of(path);
  return format != nullptr && format->is_page();
}

const Format& output_format_of(const std::string& path) {
  const std::string lower = lower_case(path);
  if (lower.ends_with(kMeshSuffix)) {
    throw Error(
        code::kUnsupportedFormat, path, "a mesh is written beside its voxels",
        {"name a .voxel.json, and add --collision-mesh", "name a .voxel.json, and set mesh"});
  }
  const Format* format = format_of(path);
  if (format != nullptr && format->is_output()) return *format;
  std::string_view kind = format != nullptr ? format->suffix : "";
  throw Error(code::kUnsupportedFormat, path,
              kind.empty() ? "splatkiln doesn't write this kind of file"
                           : fmt::format("splatkiln doesn't write {} files", kind),
              "end the output's name with " + output_suffixes());
}

std::unique_ptr<SplatSource> open_scene(const std::string& path, int level) {
  const std::string lower = lower_case(path);
  if (lower.starts_with("http://") || lower.starts_with("https://")) {
    throw Error(code::kUnsupportedFormat, path, "splatkiln doesn't read URLs",
                "download the scene, and name the file");
  }
  for (const auto& [suffix, why] : kOtherInputs) {
    if (lower.ends_with(suffix)) throw Error(code::kUnsupportedFormat, path, why);
  }
  const Format* format = format_of(path);
  // The PLY reader says so if the file is a picture or a page.
  if (format == nullptr || format->open == nullptr)
    format = format_of(lower.ends_with(".json") ? "meta.json" : ".ply");
  return format->open(path, level);
}

}  // namespace splatkiln
