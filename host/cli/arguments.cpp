#include "cli/arguments.hpp"

#include <algorithm>
#include <filesystem>

namespace splatkiln::cli {
namespace {

void check_first_file(const std::string& name) {
  if (subcommand_named(name).bit != kConvert)
    throw UsageError(
        fmt::format("{0} is a subcommand; put it first, or write ./{0} for a file", name));
  if (std::error_code absent;
      name.find_first_of("./") != std::string::npos || std::filesystem::exists(name, absent))
    return;
  std::vector<std::string> names;
  for (const Subcommand& one : subcommands()) names.emplace_back(one.name);
  if (const std::string near = nearest_name(name, names); !near.empty())
    throw UsageError(
        fmt::format("{} is neither a file nor a subcommand; did you mean {}?", name, near));
}

}  // namespace

void Command::take(const Flag& flag) {
  flag.option->take(*this, flag.value);
  flags.push_back(flag);
}

void Command::settle() {
  if (job.fills.walk && !has("seed-pos")) job.seed = std::nullopt;
  job.choices.has_rotation = has("rotate");
  job.choices.has_voxel_size = job.sets_voxel_size;
  job.choices.has_voxel_opacity = has("voxel-opacity");
  job.ply_layout = ply_inria           ? PlyLayout::kInria
                   : ply_logit_opacity ? PlyLayout::kLogitOpacity
                                       : PlyLayout::kUsual;
}

bool Command::has(std::string_view option) const {
  return std::ranges::any_of(flags,
                             [&](const Flag& flag) { return flag.option->name() == option; });
}

void check_options_for(std::span<const Format* const> formats, const Command& command) {
  check_level_options(command, formats);
  for (const Format* format : formats) {
    if (format == nullptr) continue;
    for (const auto& [is_for, refusal] : command.refusals) {
      if (is_for(*format)) throw UsageError(refusal);
    }
    if (format->is_picture()) render::check_options(command.job.picture);
  }
}

Command parse_arguments(std::vector<std::string> arguments) {
  if (!arguments.empty() && arguments[0] == "help" &&
      (arguments.size() == 1 ||
       (arguments.size() == 2 && subcommand_named(arguments[1]).bit != kConvert))) {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const Subcommand& subcommand = subcommand_named(arguments.empty() ? "" : arguments.front());
  if (subcommand.bit != kConvert) arguments.erase(arguments.begin());
  Command command(subcommand);
  split_arguments(std::move(arguments), subcommand, std::bind_front(&Command::take, &command),
                  [&](const std::string& name) {
                    if (subcommand.bit == kConvert && command.job.inputs.empty())
                      check_first_file(name);
                    command.job.inputs.push_back({name});
                    command.follows_output = false;
                  });
  command.settle();
  if (!command.shows_help && !command.shows_version && !command.lists_gpus)
    subcommand.assign_files(command);
  return command;
}

}  // namespace splatkiln::cli
