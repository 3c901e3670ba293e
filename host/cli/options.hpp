// How options and subcommands are declared. Parsing, help, manifests, the man pages and completion
// all come from these declarations.
#pragma once

#include "cli/option_values.hpp"

namespace splatkiln::cli {

struct Command;
class Console;

// A bit for each subcommand.
using Subcommands = unsigned;
enum : Subcommands {
  kConvert = 1 << 0,  // the command without a subcommand
  kPublish = 1 << 1,
  kBatch = 1 << 2,
  kInspect = 1 << 3,
  kPreview = 1 << 4,
  kCompare = 1 << 5,
  kCheck = 1 << 6,
  kQuery = 1 << 7,
  kDemo = 1 << 8,
  kBench = 1 << 9,
  kWriters = kConvert | kPublish | kBatch | kDemo,
  kEditors = kWriters | kInspect | kPreview | kCompare,
};

struct Subcommand {
  Subcommands bit;
  std::string_view name;
  std::string_view summary;  // a sentence
  std::vector<std::string_view> usages;
  std::string about;
  std::vector<std::string_view> examples;
  void (*set_defaults)(Job& job);
  // All bare names start as the job's inputs. This gives each its role, or throws a UsageError.
  void (*assign_files)(Command& command);
  // Returns the exit status.
  int (*run)(const Command& command, Console& console);
};

// The first is the command without a subcommand.
const std::vector<Subcommand>& subcommands();
// That first one if there is none of this name.
const Subcommand& subcommand_named(std::string_view name);

struct Option {
  std::string_view names;  // "long" or "s,long"
  // As help shows it. Empty for a switch, which also has --no-long. One in brackets is optional:
  // it is the next argument only if that looks like numbers, or is one of its words, as in [a|b].
  // [OUT.png] is the next argument only if that names a picture.
  std::string_view value;
  std::string_view help;  // with {} for the default
  void (*take)(Command& command, const Value& value);
  std::string (*default_of)(const Command& defaults) = nullptr;

  [[nodiscard]] char letter() const { return names[1] == ',' ? names[0] : '\0'; }
  [[nodiscard]] std::string name() const {
    return std::string(names.substr(letter() != 0 ? 2 : 0));
  }
};

// Where a group of options applies.
struct OptionScope {
  enum class Role {
    kSetting,
    kList,    // each time that it comes adds a value
    kAction,  // it may come many times, and its place counts
    kRun,     // it has no bearing on any scene's files, so a manifest cannot give it to one
  };

  std::string_view heading = "Options";
  Subcommands explained = 0;  // their help has a line for each option
  Subcommands named = 0;      // their help only names them
  Subcommands unlisted = 0;   // they only accept them
  Role role = Role::kSetting;

  [[nodiscard]] bool is_taken_by(Subcommands bit) const {
    return ((explained | named | unlisted) & bit) != 0;
  }
};

struct OptionGroup : OptionScope {
  std::vector<Option> options;
};

// All of them, in the order of help. The others are its parts.
const std::vector<OptionGroup>& option_groups();
std::vector<OptionGroup> action_options();
std::vector<OptionGroup> collision_options();
std::vector<OptionGroup> publish_options();
std::vector<OptionGroup> sog_options();
std::vector<OptionGroup> lod_options();
std::vector<OptionGroup> batch_options();
std::vector<OptionGroup> picture_options();
std::vector<OptionGroup> page_options();

// An option as it was given.
struct Flag {
  const Option* option;
  OptionGroup::Role role;
  Value value;

  // In one spelling: --long, --no-long or --long=VALUE.
  [[nodiscard]] std::string word() const;
};

// Hands out the options and the file names in their order. Throws a UsageError for an unknown
// option.
void split_arguments(std::vector<std::string> arguments, const Subcommand& subcommand,
                     const std::function<void(const Flag&)>& take_flag,
                     const std::function<void(const std::string&)>& take_file);

// The one that a few slips of the finger would turn into `typed`; empty if there is none.
std::string nearest_name(std::string_view typed, const std::vector<std::string>& names);

std::string help_page(const Subcommand& subcommand);

}  // namespace splatkiln::cli
