#include "operations/publish_folder.hpp"

#include <filesystem>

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
  // Without these, the files are the user's own.
  if (!context.outputs.has_older(site / published::kSettings) ||
      !context.outputs.has_older(site / published::kPicture))
    return;
  const auto retire = [&](const fs::path& file) {
    if (!is_among(file, context.report.inputs)) context.outputs.retire(file);
  };
  const fs::path index = site / published::splats_in(SiteFormat::kStreamed);
  const bool reads_streamed_scene =
      std::ranges::any_of(context.report.inputs, [&](const Recipe::InputFile& input) {
        std::error_code absent;
        const fs::path holder = fs::absolute(input.path, absent).parent_path();
        return fs::equivalent(holder, index.parent_path(), absent) ||
               fs::equivalent(holder / "..", index.parent_path(), absent);
      });
  if (context.outputs.has_older(index) && !reads_streamed_scene) {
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
