// packaging/man_page.awk and packaging/completion.bash read these pages, and rely on their layout.
#include <fmt/ranges.h>

#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

constexpr size_t kPageWidth = 100;
constexpr size_t kTermWidth = 29;

// `text` goes on from the start of a line, and is wrapped to `indent`.
std::string wrapped(std::string line, const std::string& text, size_t indent) {
  std::string lines;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(' ', start), text.size());
    if (line.size() + 1 + end - start > kPageWidth)
      lines += std::exchange(line, std::string(indent, ' ')) + '\n';
    if (!line.empty() && line.back() != ' ') line += ' ';
    line += text.substr(start, end - start);
  }
  return lines + line + '\n';
}

std::string entry(std::string_view term, const std::string& meaning) {
  return wrapped(fmt::format("  {:<{}}  ", term, kTermWidth - 4), meaning, kTermWidth);
}

std::string option_entry(const Option& option, const Command& defaults) {
  const std::string letter = option.letter() != '\0' ? fmt::format("-{},", option.letter()) : "";
  return entry(fmt::format("{:<3} --{}{}{}", letter, option.name(), option.value.empty() ? "" : " ",
                           option.value),
               fmt::format(fmt::runtime(option.help),
                           option.default_of != nullptr ? option.default_of(defaults) : ""));
}

std::string command_lines(std::string_view heading, const std::vector<std::string_view>& lines) {
  return fmt::format("\n{}:\n  splatkiln {}\n", heading, fmt::join(lines, "\n  splatkiln "));
}

std::string overview() {
  std::string text = "\nSubcommands, each with its own --help:\n";
  for (const Subcommand& one : subcommands()) {
    if (one.bit != kConvert) text += entry(one.name, std::string(one.summary));
  }
  std::vector<std::string_view> inputs;
  text += "\nAn output's name picks its format:\n";
  for (const Format& format : all_formats()) {
    if (format.open != nullptr) inputs.push_back(format.suffix);
    if (format.is_output()) text += entry("NAME" + format.ending(), std::string(format.summary));
  }
  return text + entry("null", "nothing, for --info or --stats") + '\n' +
         wrapped("", fmt::format("Inputs: {}.", fmt::join(inputs, ", ")), 0);
}

}  // namespace

std::string help_page(const Subcommand& subcommand) {
  const bool is_main = subcommand.bit == kConvert;
  const std::string examples = command_lines("Examples", subcommand.examples);
  std::string page = fmt::format("{}\n{}{}{}{}", subcommand.summary, is_main ? examples : "",
                                 command_lines("Usage", subcommand.usages),
                                 is_main ? overview() : "\n", wrapped("", subcommand.about, 0));
  const Command defaults(subcommand);
  std::string_view heading;
  std::vector<std::string> named;
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) {
      if ((group.explained & subcommand.bit) != 0) {
        if (std::exchange(heading, group.heading) != group.heading)
          page += fmt::format("\n{}:\n", heading);
        page += option_entry(option, defaults);
      } else if ((group.named & subcommand.bit) != 0) {
        named.push_back("--" + option.name());
      }
    }
  }
  if (!named.empty())
    page += '\n' + wrapped("",
                           fmt::format("It also takes these, which splatkiln --help explains: {}.",
                                       fmt::join(named, ", ")),
                           0);
  return is_main ? page : page + examples;
}

}  // namespace splatkiln::cli
