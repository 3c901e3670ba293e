#include "batch/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "batch/find_scenes.hpp"
#include "batch/input_files.hpp"
#include "core/error.hpp"
#include "formats/read_limits.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "operations/publish.hpp"
#include "operations/site_page.hpp"

namespace splatkiln::batch {
namespace {

namespace fs = std::filesystem;

std::string label_of(const PlannedScene& scene) {
  const std::string inputs = fmt::to_string(fmt::join(scene.inputs, ", "));
  return scene.line.empty() ? inputs : fmt::format("{} ({})", inputs, scene.line);
}

[[noreturn]] void refuse_pair(const PlannedScene& first, const PlannedScene& second,
                              const std::string& file) {
  throw UsageError(
      fmt::format("{} and {} would both write {}; leave one out, or list them in a manifest and "
                  "give each its own \"name\"",
                  label_of(first), label_of(second), file));
}

Settings settings_or_error(const ReadFlags& read_flags, const std::vector<std::string>& flags) {
  try {
    return read_flags(flags);
  } catch (const Error& error) {
    Job job;
    job.inputs.resize(1);
    return {job, {}, flags, error.what()};
  }
}

std::string real_path_from(const OutFolder& out, const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::current_path() / path, error);
  return error ? path : real.lexically_relative(out.real()).string();
}

void check_name(const PlannedScene& scene) {
  // A plain PLY of the scene a.compressed would get another format's name.
  const auto keeps_format = [&](const Format* format) {
    return format_of(scene.name + format->ending()) == format;
  };
  // A published scene's folder takes the bare name.
  const bool hides_summary = scene.settings->job.kind == Job::Kind::kPublish &&
                             (scene.name + '/').starts_with(std::string(kSummaryPage) + '/');
  if (OutFolder::is_valid_name(scene.name) && !hides_summary &&
      std::ranges::all_of(scene.settings->outputs(), keeps_format))
    return;
  refuse_file(label_of(scene),
              fmt::format("its outputs cannot be named '{}'; in a manifest, give it a \"name\" "
                          "such as hall or town/hall",
                          scene.name));
}

void check_outputs(const std::vector<PlannedScene>& scenes, const OutFolder& out) {
  std::map<std::string_view, const PlannedScene*> readers;
  for (const PlannedScene& scene : scenes) {
    for (const std::string& source : scene.sources) readers.emplace(source, &scene);
  }
  std::map<std::string, const PlannedScene*> writers;
  for (const PlannedScene& scene : scenes) {
    for (const std::string& ending : scene.settings->possible_endings()) {
      const std::string file = out.file(scene.name + ending);
      const std::string real = real_path_from(out, file);
      if (const auto reader = readers.find(real); reader != readers.end()) {
        refuse_file(label_of(*reader->second),
                    fmt::format("this input would be replaced by an output of the scene {}; give "
                                "--out another folder",
                                scene.name));
      }
      const auto [writer, is_new] = writers.emplace(real, &scene);
      if (!is_new) refuse_pair(*writer->second, scene, file);
    }
  }
}

}  // namespace

std::vector<std::string_view> formats() {
  std::vector<std::string_view> names = output_formats();
  names.insert(names.end(), {kPreviewFormat, kReportFormat});
  return names;
}

std::vector<const Format*> Settings::outputs() const {
  std::vector<const Format*> found(formats.size());
  std::ranges::transform(formats, found.begin(), output_format_named);
  std::erase(found, nullptr);
  return found;
}

Workload Settings::workload() const {
  return with_actions(job.kind == Job::Kind::kPublish ? workload_of_publish(job, job.choices)
                                                      : workload_of(outputs(), job),
                      job.inputs.at(0).actions);
}

std::vector<std::string> Settings::endings() const {
  std::vector<std::string> all;
  const auto add = [&](const std::string& ending) {
    all.push_back(ending);
    if (!is_voxel_header(ending)) return;
    all.push_back(companion_of(ending));
    if (job.mesh) all.push_back(companion_of(ending, kMeshSuffix));
  };
  if (job.kind == Job::Kind::kPublish) {
    if (!picks_format) add(fmt::format("/{}", published::splats_in(SiteFormat::kCompressedPly)));
    for (const std::string name : published::kBesideSplats) add('/' + name);
  }
  for (const std::string& name : formats) {
    const Format* format = output_format_named(name);
    add(format != nullptr ? format->ending() : '.' + name);
  }
  return all;
}

std::vector<std::string> Settings::possible_endings() const {
  std::vector<std::string> all = endings();
  if (job.kind != Job::Kind::kPublish) return all;
  if (picks_format) {
    for (const std::string name : published::kSplats) all.push_back('/' + name);
  }
  all.push_back(fmt::format("/{}", kSitePage));
  return all;
}

std::string PlannedScene::task() const {
  return digest_of(fmt::format("{}\n{}\n{}", kGenerator, fmt::join(sources, "\n"),
                               fmt::join(settings->flags, "\n")));
}

// FNV-1a.
std::string digest_of(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::vector<PlannedScene> plan_scenes(const std::vector<std::string>& sources,
                                      const ReadFlags& read_flags, const OutFolder& out) {
  std::map<std::vector<std::string>, std::shared_ptr<const Settings>> settings_of_flags{
      {{}, std::make_shared<Settings>(read_flags({}))}};
  std::map<std::string, size_t> place_of_name;
  std::vector<PlannedScene> scenes;
  for (const Listed& listed : find_scenes(sources, out)) {
    std::shared_ptr<const Settings>& settings = settings_of_flags[listed.flags];
    if (!settings)
      settings = std::make_shared<Settings>(settings_or_error(read_flags, listed.flags));
    std::vector<std::string> inputs = listed.more_inputs;
    inputs.insert(inputs.begin(), listed.input);
    std::vector<std::string> real_paths(inputs.size());
    std::ranges::transform(inputs, real_paths.begin(), std::bind_front(real_path_from, out));
    PlannedScene scene{inputs,
                       listed.name.empty() ? name_after(listed.input) : listed.name,
                       !listed.name.empty(),
                       listed.line,
                       real_paths,
                       InputFiles(inputs).bytes,
                       settings};
    check_name(scene);
    const auto [place, is_new] = place_of_name.emplace(scene.name, scenes.size());
    if (is_new) {
      scenes.push_back(std::move(scene));
      continue;
    }
    // Patterns that overlap list one scene twice.
    const PlannedScene& first = scenes[place->second];
    if (first.sources == scene.sources && first.settings == settings) continue;
    const std::vector<std::string> endings = settings->endings();
    refuse_pair(first, scene, out.file(scene.name + (endings.empty() ? "" : endings.front())));
  }
  if (scenes.empty()) {
    refuse_file(
        sources.front(),
        "this gives no scene (pictures, and files that a batch wrote to --out, are ignored); "
        "name scene files, or a manifest with a line for each");
  }
  check_outputs(scenes, out);
  return scenes;
}

}  // namespace splatkiln::batch
