#include <iterator>
#include <regex>
#include <set>
#include <sstream>

#include "cli/arguments.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

std::vector<std::string> words_of(std::string_view line) {
  std::istringstream words{std::string(line)};
  return {std::istream_iterator<std::string>(words), {}};
}

std::string refusal_of_line(std::string_view line) {
  return error_of([&] { cli::parse_arguments(words_of(line)); });
}

TEST(Help, EachSubcommandHasAShortPageWithExamplesThatParse) {
  for (const cli::Subcommand& subcommand : cli::subcommands()) {
    SCOPED_TRACE(subcommand.name);
    const std::string page = cli::help_page(subcommand);
    if (subcommand.bit != cli::kConvert) {
      EXPECT_LT(std::ranges::count(page, '\n'), 60);
    }
    EXPECT_THAT(page, StartsWith(std::string(subcommand.summary)));
    EXPECT_GE(subcommand.examples.size(), 2);
    for (const std::string_view example : subcommand.examples) {
      EXPECT_THAT(page, HasSubstr(std::string(example)));
      EXPECT_EQ(refusal_of_line(example), "no error");
    }
    const cli::Command asked =
        cli::parse_arguments(words_of(fmt::format("{} -h", subcommand.name)));
    EXPECT_TRUE(asked.shows_help && asked.subcommand == &subcommand);
  }
}

TEST(Help, ExplainsEveryOptionThatAPageOnlyNames) {
  for (const cli::OptionGroup& group : cli::option_groups()) {
    if ((group.named & ~group.explained) == 0) continue;
    EXPECT_NE(group.explained & cli::kConvert, 0) << group.options[0].names;
  }
}

TEST(Help, NoSubcommandTakesOneNameTwice) {
  for (const cli::Subcommand& subcommand : cli::subcommands()) {
    std::set<std::string> names;
    for (const cli::OptionGroup& group : cli::option_groups()) {
      if (!group.is_taken_by(subcommand.bit)) continue;
      for (const cli::Option& option : group.options) {
        EXPECT_TRUE(names.insert(option.name()).second) << option.names;
        EXPECT_TRUE(option.letter() == '\0' || names.insert({option.letter()}).second)
            << option.names;
      }
    }
  }
}

TEST(Help, HasEveryFlagThatMessagesAdvise) {
  std::string pages;
  for (const cli::Subcommand& subcommand : cli::subcommands()) pages += cli::help_page(subcommand);
  const std::string settings = read_file(PROJECT_FOLDER "/host/core/settings.hpp");
  const std::regex flag(R"re(\{"(-[^"]+)")re");
  int flags = 0;
  for (std::sregex_iterator match(settings.begin(), settings.end(), flag), end; match != end;
       ++match, ++flags) {
    const std::string name = match->str(1);
    EXPECT_THAT(pages, HasSubstr(fmt::format(" {}{}", name, name.size() == 2 ? ',' : ' ')));
  }
  EXPECT_GT(flags, 20);
}

TEST(MistypedName, GetsTheNearestOne) {
  for (const auto& [line, advice] : std::vector<std::pair<std::string, std::string>>{
           {"a b --voxelsize 1", "did you mean --voxel-size?"},
           {"a b --overwirte", "did you mean --overwrite?"},
           {"a b --carve", "did you mean --voxel-carve?"},
           {"publish a b --seed-poss=1,2,3", "did you mean --seed-pos?"},
           {"batch a --format ply", "did you mean --formats?"},
           {"a b --shard 0/2", "it is for splatkiln batch"},
           {"publish a b --seed 0,1,0", "did you mean --seed-pos?"},
           {"a b --no-voxel-walk", "--voxel-walk takes a value"},
           {"pubish a.ply site", "did you mean publish?"}})
    EXPECT_THAT(refusal_of_line(line), HasSubstr(advice));
  EXPECT_THAT(refusal_of_line("check a --zebra"),
              AllOf(Not(HasSubstr("did you mean")), HasSubstr("see splatkiln check --help")));
}

TEST(MistypedName, WithOneWrongLetterGetsASuggestion) {
  std::vector<std::string> names;
  for (const cli::OptionGroup& group : cli::option_groups()) {
    for (const cli::Option& option : group.options) {
      if ((group.explained & cli::kConvert) != 0) names.push_back("--" + option.name());
    }
  }
  Random random(1);
  for (const std::string& name : names) {
    std::string typed = name;
    typed[2 + random.below(name.size() - 2)] = '_';
    EXPECT_EQ(cli::nearest_name(typed, names), name) << typed;
  }
}

}  // namespace
}  // namespace splatkiln::test
