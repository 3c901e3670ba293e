#pragma once

#include "bench/bench.hpp"
#include "cli/options.hpp"
#include "operations/query.hpp"

namespace splatkiln::cli {

struct BatchOptions {
  std::vector<std::string> formats{"compressed.ply", "voxel.json"};
  bool publishes = false;
  std::optional<size_t> shard_index = 0;  // none for the scheduler's
  std::optional<size_t> shard_count = 1;  // likewise
  size_t scenes_at_once = 0;
  std::optional<std::string> summary_folder;
};

// A command line, understood. Every subcommand finds its files in the job's inputs and outputs.
struct Command {
  // With that subcommand's defaults.
  explicit Command(const Subcommand& its_subcommand) : subcommand(&its_subcommand) {
    subcommand->set_defaults(job);
  }

  void take(const Flag& flag);
  // After the last flag: sets what depends on several.
  void settle();
  // Whether the option of this long name was given.
  [[nodiscard]] bool has(std::string_view option) const;

  const Subcommand* subcommand;
  std::vector<Flag> flags;  // in order
  Job job;

  bool shows_help = false;
  bool shows_version = false;
  bool lists_gpus = false;
  bool quiet = false;
  bool verbose = false;
  std::optional<bool> is_terminal;  // in place of asking stderr

  BatchOptions batch;
  bench::Plan bench;
  std::string chart_path = "bench.svg";
  std::vector<Query> queries;
  Outside outside = Outside::kEmpty;
  bool checks_walk = false;

  // Only while parsing.
  bool follows_output = false;
  // Each becomes an error once an output of such a format is named.
  std::vector<std::pair<bool (*)(const Format&), std::string>> refusals;
  bool ply_inria = false;
  bool ply_logit_opacity = false;
};

// Takes an option of some formats. A job that writes none of them ignores it, whatever its value,
// so a refusal waits until the outputs are known.
template <bool (*kIsFor)(const Format&), void (*kTake)(Job&, const Value&)>
void take_for_format(Command& command, const Value& value) {
  try {
    kTake(command.job, value);
  } catch (const UsageError& error) {
    command.refusals.emplace_back(kIsFor, error.what());
  }
}

// Both throw a UsageError if the options are wrong for these outputs. Null stands for none.
void check_options_for(std::span<const Format* const> formats, const Command& command);
void check_level_options(const Command& command, std::span<const Format* const> formats);

// `arguments` excludes the program's name. Throws a UsageError for a wrong command line.
Command parse_arguments(std::vector<std::string> arguments);

}  // namespace splatkiln::cli
