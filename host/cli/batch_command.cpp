#include "cli/batch_command.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "batch/summary.hpp"
#include "cli/signals.hpp"

namespace splatkiln::cli {
namespace {

using Words = std::vector<std::string>;
using Role = OptionGroup::Role;

constexpr int kSomeScenesFailed = 2;

[[noreturn]] void refuse_word(const std::string& word) {
  throw UsageError(
      fmt::format(R"('{}' is no flag; list each word apart, as in ["-r", "-90,0,0"])", word));
}

// The flags that bear on a scene's files: the command line's, then those of its manifest's line.
std::vector<Flag> flags_of_scene(const Command& command, const Words& own_words) {
  for (const std::string& word : own_words) {
    if (word.starts_with("--") && word.find(' ') < word.find('=')) refuse_word(word);
  }
  std::vector<Flag> flags = command.flags;
  std::erase_if(flags, [](const Flag& flag) { return flag.role == Role::kRun; });
  split_arguments(
      own_words, *command.subcommand,
      [&](const Flag& flag) {
        if (flag.role == Role::kRun)
          throw UsageError(fmt::format("--{} is not for one scene; take it out of the manifest",
                                       flag.option->name()));
        flags.push_back(flag);
      },
      refuse_word);
  return flags;
}

// The values that count for each option, by name, and then the actions in order. So commands that
// differ only in spelling or in the order of their options count as the same.
Words canonical(const std::vector<Flag>& flags) {
  std::map<std::string, std::string> options;
  Words actions;
  for (const Flag& flag : flags) {
    if (flag.role == Role::kAction && flag.value.is_on) {
      actions.push_back(flag.word());
    } else {
      std::string& value = options[flag.option->name()];
      if (flag.role != Role::kList) value.clear();
      value.append(value.empty() ? "" : " ").append(flag.word());
    }
  }
  options.erase("overwrite");
  Words words;
  for (const auto& option : options) words.push_back(option.second);
  words.insert(words.end(), actions.begin(), actions.end());
  return words;
}

batch::Settings settings_for(const Command& command, const Words& own_words) {
  const std::vector<Flag> flags = flags_of_scene(command, own_words);
  const auto command_of = [&](std::string_view subcommand) {
    Command scene(subcommand_named(subcommand));
    scene.job.inputs.resize(1);
    for (const Flag& flag : flags) scene.take(flag);
    scene.settle();
    return scene;
  };
  Command scene = command_of("");
  if (scene.batch.publishes) scene = command_of("publish");
  scene.job.threads = command.job.threads;
  scene.job.simd = command.job.simd;
  batch::Settings settings{scene.job, scene.batch.publishes ? Words() : scene.batch.formats,
                           canonical(flags)};
  check_options_for(settings.outputs(), scene);
  if (!scene.batch.publishes &&
      (scene.job.choices.is_auto || scene.has("format") || scene.has("known-length")))
    throw UsageError(
        "--auto, --format and --known-length are for publishing; add --publish, or for other "
        "outputs use --formats");
  settings.picks_format = scene.has("format") || scene.has("auto");
  if (settings.has("html") && scene.job.page.is_unbundled)
    throw UsageError(
        "--unbundled pages would share one settings.json; leave it out, or use --publish");
  // A scene is written anew if such a file has changed. If it cannot be read, each scene says so.
  const auto depend_on = [&](const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    settings.flags.push_back(batch::digest_of(text.str()));
  };
  if (scene.job.sog.extras_path && settings.workload().tasks[Workload::kPalette])
    depend_on(*scene.job.sog.extras_path);
  if ((settings.has("html") || scene.job.kind == Job::Kind::kPublish) &&
      !scene.job.page.settings_path.empty())
    depend_on(scene.job.page.settings_path);
  return settings;
}

void check_usage(const Command& command) {
  const Job& job = command.job;
  if (job.inputs.empty() || job.outputs.size() != 1 || job.outputs[0].empty()) {
    throw UsageError(
        "name manifests or scenes and one --out folder, as in: splatkiln batch 'scenes/*.ply' "
        "--out done/");
  }
  if (job.inputs[0].path == "publish")
    throw UsageError(
        "publish is an option here, as in: splatkiln batch '*.ply' --publish --out sites/");
  if (!job.report_path.empty()) {
    throw UsageError(
        "--report names one file, and a batch has many scenes; each result line holds a report, or "
        "add report.json to --formats");
  }
  if (command.batch.publishes && command.has("formats"))
    throw UsageError("--publish writes a fixed set of files; leave --formats out");
  choose_kernels(job.simd);
}

batch::Request request_of(const Command& command) {
  const BatchOptions& options = command.batch;
  batch::Request request;
  for (const InputPath& input : command.job.inputs) request.sources.push_back(input.path);
  request.out = command.job.outputs[0];
  request.read_flags = [&command](const Words& own) { return settings_for(command, own); };
  request.shard = options.shard_index ? batch::Shard{*options.shard_index, *options.shard_count}
                                      : batch::scheduled_shard(std::getenv, options.shard_count);
  request.device = command.job.device;
  request.takes_all_gpus = !request.device.names_gpu;
  request.scenes_at_once = options.scenes_at_once;
  return request;
}

batch::Tally run_scenes(const Command& command, Console& console) {
  check_usage(command);
  const auto show = [&](const batch::Result& result, size_t ended, size_t total) {
    console.print(to_result_line(result));
    if (result.status != batch::Status::kSkipped && command.verbose) {
      for (const std::string& warning : result.warnings) console.warn(warning);
    } else if (result.status != batch::Status::kSkipped) {
      for (const batch::Result::Warning& warning : result.diagnostics)
        console.warn(warning.message);
    }
    if (!result.error.empty()) console.fail(result.error);
    console.note(
        fmt::format("[{}/{}] {}: {}", ended, total, result.name, status_name(result.status)));
  };
  const batch::Tally tally = run_batch(request_of(command), show, console);
  console.note(tally.text());
  return tally;
}

batch::Tally summarize(const Command& command, Console& console) {
  const std::string& folder = command.batch.summary_folder.value();
  if (!command.job.inputs.empty() || !command.job.outputs.empty() || folder.empty()) {
    throw UsageError(
        "--summary takes only the folder of a batch that has run, as in: splatkiln batch --summary "
        "done/");
  }
  const batch::OutFolder out(folder);
  const batch::Summary summary(out);
  // First, so that it is there even if a pager has closed the pipe.
  write_page(summary, out, command.job.overwrite);
  if (command.job.prints_json) {
    for (const batch::Result& result : summary.results) console.print(to_result_line(result));
  } else {
    console.print(to_table(summary));
  }
  console.note("wrote " + out.summary_page());
  return summary.tally;
}

}  // namespace

int run_batch_command(const Command& command, Console& console) {
  clean_up_on_signals();
  const batch::Tally tally =
      command.batch.summary_folder ? summarize(command, console) : run_scenes(command, console);
  return tally.is_all_well() ? EXIT_SUCCESS : kSomeScenesFailed;
}

}  // namespace splatkiln::cli
