#include "operations/publish_folder.hpp"

#include <filesystem>

#include "core/text.hpp"
#include "formats/lod/lod_folder.hpp"
#include "formats/sog/sog_source.hpp"

namespace splatkiln {
namespace {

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

bool is_among(const std::filesystem::path& path, std::span<const Recipe::InputFile> inputs) {
  return std::ranges::any_of(inputs, [&](const Recipe::InputFile& input) {
    std::error_code absent;
    return std::filesystem::equivalent(path, input.path, absent);
  });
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
