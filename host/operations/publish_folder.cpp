#include "operations/publish_folder.hpp"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "formats/lod/lod_folder.hpp"
#include "formats/sog/sog_source.hpp"
#include "formats/voxel/voxel_names.hpp"

namespace splatkiln {
namespace {

bool is_among(const std::filesystem::path& path, std::span<const Recipe::InputFile> inputs) {
  return std::ranges::any_of(inputs, [&](const Recipe::InputFile& input) {
    std::error_code absent;
    return std::filesystem::equivalent(path, input.path, absent);
  });
}

// What an earlier report lists; nothing if there is none that can be read.
nlohmann::json earlier_outputs(const std::filesystem::path& report_path) {
  nlohmann::json report =
      nlohmann::json::parse(std::ifstream(report_path), nullptr, /*allow_exceptions=*/false);
  return report.is_object() ? std::move(report["outputs"]) : nlohmann::json();
}

// Empty if there is none.
std::filesystem::path sky_of(const std::filesystem::path& input) {
  if (input.filename() == "lod-meta.json") {
    if (std::string own = environment_of(input); !own.empty()) return own;
  }
  std::vector<std::filesystem::path> folders{input.parent_path()};
  // A part of a streamed scene lies one folder down.
  if (input.filename() == "meta.json") folders.push_back(input.parent_path() / "..");
  for (const std::filesystem::path& folder : folders) {
    std::error_code absent;
    if (std::filesystem::is_regular_file(folder / "environment.sog", absent))
      return (folder / "environment.sog").lexically_normal();
  }
  return {};
}

}  // namespace

bool is_folder_name(const std::string& name) {
  return !name.empty() && (format_of(name) == nullptr || names_picture(name) || names_page(name)) &&
         !lower_case(name).ends_with(".json");
}

void retire_earlier_site(const std::string& folder, Context& context) {
  namespace fs = std::filesystem;
  const fs::path site = folder;
  const nlohmann::json earlier = earlier_outputs(site / published::kReport);
  // Any other file is the user's own.
  const auto was_published = [&](const fs::path& file) {
    std::error_code absent;
    return std::ranges::any_of(earlier, [&](const nlohmann::json& output) {
      return output.is_object() && output.contains("path") && output["path"].is_string() &&
             fs::path(output["path"].get<std::string>()).filename() == file.filename() &&
             output.value("bytes", nlohmann::json()) == fs::file_size(file, absent);
    });
  };
  const auto retire = [&](const fs::path& file) {
    if (was_published(file) && !is_among(file, context.report.inputs)) context.outputs.retire(file);
  };
  const fs::path index = site / published::splats_in(SiteFormat::kStreamed);
  const bool reads_streamed_scene =
      std::ranges::any_of(context.report.inputs, [&](const Recipe::InputFile& input) {
        std::error_code absent;
        const fs::path holder = fs::absolute(input.path, absent).parent_path();
        return fs::equivalent(holder, index.parent_path(), absent) ||
               fs::equivalent(holder / "..", index.parent_path(), absent);
      });
  if (was_published(index) && !reads_streamed_scene) {
    retire_streamed_parts(index, context.outputs);
    retire(index);
  }
  retire(site / published::splats_in(SiteFormat::kCompressedPly));
  retire(site / published::splats_in(SiteFormat::kSog));
  if (!context.report.site.value().is_orbit) return;
  const std::string voxels = site / published::kVoxels;
  for (const std::string& file : {voxels, companion_of(voxels), companion_of(voxels, kMeshSuffix)})
    retire(file);
}

void note_unused_sky(const Source& source, Context& context) {
  std::vector<Recipe::InputFile> files;
  for (const Source::Input& input : source.inputs)
    files.insert(files.end(), input.recipe.history.files.begin(), input.recipe.history.files.end());
  for (const Recipe::InputFile& file : files) {
    const std::filesystem::path sky = sky_of(file.path);
    if (sky.empty() || is_among(sky, files)) continue;
    return context.listener.note(
        fmt::format("{} is not used, and may be the scene's sky; to show it, name it as another "
                    "input, and put the transforms after the folder's name",
                    on_one_line(sky.string())));
  }
}

}  // namespace splatkiln
