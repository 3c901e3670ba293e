// splat-transform's grammar of options, over getopt_long.
#include <fmt/ranges.h>
#include <getopt.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "cli/options.hpp"

namespace splatkiln::cli {
namespace {

// getopt_long's codes for a file name, and for the first option without a letter.
constexpr int kFileCode = 1;
constexpr int kFirstLongCode = 256;

bool is_value_of(const Option& option, std::string_view text) {
  if (option.value == "[OUT.png]") return names_picture(text);
  const std::string words = fmt::format("|{}|", option.value.substr(1, option.value.size() - 2));
  if (words.find('|' + lower_case(text) + '|') != std::string::npos) return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.find_first_of("0123456789") == 0 &&
         text.find_first_not_of("0123456789.,e+-%") == std::string::npos;
}

// Levenshtein's: the letters to add, drop or change.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i)
      diagonal = std::exchange(
          row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)}));
  }
  return row.back();
}

std::string see_help(const Subcommand& subcommand) {
  return fmt::format("see splatkiln {}{}--help", subcommand.name,
                     subcommand.name.empty() ? "" : " ");
}

[[noreturn]] void refuse_option(const std::string& typed, const Subcommand& subcommand) {
  const std::string name = typed.substr(0, typed.find('='));
  std::vector<std::string> names;
  Subcommands owners = 0;
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) {
      if (((group.explained | group.named) & subcommand.bit) != 0)
        names.push_back("--" + option.name());
      if (name == "--no-" + option.name() && !option.value.empty()) {
        throw UsageError(fmt::format("{} doesn't exist, since --{} takes a value; {}", name,
                                     option.name(), see_help(subcommand)));
      }
      if (name != "--" + option.name() && name != std::string{'-', option.letter()}) continue;
      if (group.is_taken_by(subcommand.bit))
        throw UsageError(name + " takes no value; leave that out");
      owners |= group.explained | group.named;
    }
  }
  std::vector<std::string_view> takers;
  for (const Subcommand& one : subcommands()) {
    if ((owners & one.bit) != 0)
      takers.push_back(one.name.empty() ? "without a subcommand" : one.name);
  }
  std::string advice =
      takers.empty() ? "" : fmt::format("it is for splatkiln {}; ", fmt::join(takers, ", "));
  if (const std::string near = nearest_name(name, names); !near.empty())
    advice += fmt::format("did you mean {}? Or ", near);
  throw UsageError(
      fmt::format("this command has no option {}; {}{}", name, advice, see_help(subcommand)));
}

}  // namespace

std::string nearest_name(std::string_view typed, const std::vector<std::string>& names) {
  const std::string lower = lower_case(typed);
  const std::string bare = lower.substr(std::min(lower.find_first_not_of('-'), lower.size()));
  std::string nearest;
  size_t least = 2 + bare.size() / 6;
  for (const std::string& name : names) {
    // A name that is cut short, or lacks its prefix, counts as one slip.
    const size_t slips =
        bare.size() >= 3 && name.find(bare) != std::string::npos ? 1 : edit_distance(lower, name);
    if (slips > least || (slips == least && !nearest.empty()) || 2 * slips > bare.size()) continue;
    least = slips;
    nearest = name;
  }
  return nearest;
}

std::string Flag::word() const {
  const bool has_value = !value.text.empty() || (!option->value.empty() && option->value[0] != '[');
  return (value.is_on ? "--" : "--no-") + option->name() + (has_value ? '=' + value.text : "");
}

void split_arguments(std::vector<std::string> arguments, const Subcommand& subcommand,
                     const std::function<void(const Flag&)>& take_flag,
                     const std::function<void(const std::string&)>& take_file) {
  std::string letters = "-:";
  std::deque<Flag> flags;  // one for each long option, whose name points into it
  std::vector<option> long_options;
  const auto add = [&](const Flag& flag, char letter, int has_value) {
    const int code = letter != '\0' ? letter : kFirstLongCode + static_cast<int>(flags.size());
    long_options.push_back({&flags.emplace_back(flag).value.option[2], has_value, nullptr, code});
    if (letter != '\0') letters += letter + std::string(static_cast<size_t>(has_value), ':');
  };
  for (const OptionGroup& group : option_groups()) {
    if (!group.is_taken_by(subcommand.bit)) continue;
    for (const Option& one : group.options) {
      add({&one, group.role, {"--" + one.name()}}, one.letter(),
          one.value.empty()     ? no_argument
          : one.value[0] == '[' ? optional_argument
                                : required_argument);
      if (one.value.empty())
        add({&one, group.role, {.option = "--no-" + one.name(), .is_on = false}}, '\0',
            no_argument);
    }
  }
  long_options.emplace_back();

  arguments.insert(arguments.begin(), "splatkiln");
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](std::string& word) { return word.data(); });
  const auto count = static_cast<int>(arguments.size());
  for (optind = 0;;) {
    const std::string word = optind < count && count > 1 ? arguments[std::max(optind, 1)] : "";
    const int code =
        getopt_long(count, pointers.data(), letters.c_str(), long_options.data(), nullptr);
    if (code == -1) break;
    if (code == kFileCode) {
      take_file(optarg);
      continue;
    }
    const bool is_long = word.starts_with("--");
    if (code == '?')
      refuse_option(is_long ? word : std::string{'-', static_cast<char>(optopt)}, subcommand);
    if (code == ':')
      throw UsageError(fmt::format("{} needs a value; {}", word, see_help(subcommand)));
    const auto found = std::ranges::find(long_options, code, &option::val);
    Flag flag = flags[static_cast<size_t>(found - long_options.begin())];
    // An abbreviation would stop working when another option comes to share it.
    if (is_long && word.substr(0, word.find('=')) != flag.value.option)
      refuse_option(word, subcommand);
    if (!is_long) flag.value.option = {'-', static_cast<char>(code)};
    if (optarg != nullptr) flag.value.text = optarg;
    if (found->has_arg == optional_argument && optarg == nullptr && optind < count &&
        is_value_of(*flag.option, arguments[optind]))
      flag.value.text = arguments[optind++];
    take_flag(flag);
  }
  std::for_each(arguments.begin() + std::min(optind, count), arguments.end(), take_file);
}

}  // namespace splatkiln::cli
