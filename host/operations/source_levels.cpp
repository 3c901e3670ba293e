#include "operations/source_levels.hpp"

#include <map>

#include "formats/sog/sog_source.hpp"
#include "operations/working_scene.hpp"

namespace splatkiln {
namespace {

// Another level of an input, or its environment, with the same actions.
Source::Input sibling_of(const Source::Input& input, const std::string& path, int level) {
  Source::Input sibling{Recipe(open_scene(path, level)), input.actions};
  const SplatSource::Description& file = sibling.recipe.parts.front().source->description();
  sibling.recipe.history.files = {{file.name, file.format, file.file_bytes, file.count}};
  return sibling;
}

// A sky is neither a floater nor part of the count to decimate to.
void keep_actions_for_environment(Actions& actions) {
  std::erase_if(actions, [](const Action& action) {
    return std::holds_alternative<VoxelFilter>(action) ||
           std::holds_alternative<Decimation>(action);
  });
}

}  // namespace

Source with_levels(Source source, std::span<const InputPath> paths, std::span<const int> chosen) {
  std::map<int, std::vector<Source::Input>> inputs_of_tag;
  const auto skies =
      static_cast<size_t>(std::ranges::count(paths, kEnvironmentTag, &InputPath::lod_tag));
  // Tagged inputs may be levels of one scene, so only the finest that has an environment gives it.
  std::map<int, std::vector<Source::Input>> environments_of_tag;
  for (size_t i = 0; i < source.inputs.size(); ++i) {
    const Source::Input& input = source.inputs[i];
    const bool has_tag = i < paths.size() && paths[i].lod_tag;
    const int tag = has_tag ? *paths[i].lod_tag : 0;
    inputs_of_tag[tag].push_back(input);
    const SplatSource::Description& file = input.recipe.parts.front().source->description();
    if (file.level_counts.empty()) continue;
    // An input that is tagged as the environment replaces it.
    if (const std::string environment = skies == 0 ? environment_of(file.name) : "";
        !environment.empty())
      environments_of_tag[tag].push_back(sibling_of(input, environment, 0));
    if (has_tag || source.inputs.size() - skies > 1) continue;
    const auto levels = static_cast<int>(chosen.empty() ? file.level_counts.size() : chosen.size());
    for (int level = 1; level < levels; ++level)
      inputs_of_tag[level] = {sibling_of(input, file.name, chosen.empty() ? level : chosen[level])};
  }
  if (!environments_of_tag.empty())
    inputs_of_tag[kEnvironmentTag] = environments_of_tag.begin()->second;
  if (inputs_of_tag.rbegin()->first == kEnvironmentTag) {
    throw Error(code::kBadUsage, source.name(), "an environment alone makes no streamed scene",
                "add the scene as another input, or leave -l -1 out");
  }
  source.inputs.clear();
  const Source without_inputs = source;
  for (auto& [tag, inputs] : inputs_of_tag) {
    Source& level = tag == kEnvironmentTag  ? source.environment.emplace_back(without_inputs)
                    : source.inputs.empty() ? source
                                            : source.coarser_levels.emplace_back(without_inputs);
    level.inputs = std::move(inputs);
    if (tag != kEnvironmentTag) continue;
    keep_actions_for_environment(level.actions);
    for (Source::Input& input : level.inputs) keep_actions_for_environment(input.actions);
  }
  return source;
}

LoadedLevels load_levels(std::vector<Source> coarser, std::vector<Source> environment,
                         bool keeps_high_opacities, Context& context) {
  const int sh_degree = context.report.sh_degree;
  const auto load = [&](Source& source) {
    WorkingScene working(std::move(source),
                         {.all_columns = true, .high_opacities = keeps_high_opacities}, {},
                         context);
    context.report.sh_degree = sh_degree;
    return std::move(working.scene());
  };
  LoadedLevels loaded;
  for (Source& level : coarser) loaded.coarser.push_back(load(level));
  try {
    if (!environment.empty()) loaded.environment = load(environment.front());
  } catch (const Error& error) {
    if (error.code() != code::kEmptyScene) throw;
    context.listener.note(error.diagnostic().subject + ": no splat of the environment is left");
  }
  return loaded;
}

}  // namespace splatkiln
