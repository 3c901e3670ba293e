#include "cli/console.hpp"

#include "support/files.hpp"

namespace splatkiln::test {
namespace {

class ConsoleOutput : public InFolder {
 protected:
  std::string shown_with(const cli::Console::Style& style) {
    std::FILE* file = std::fopen(path("log").c_str(), "w");
    cli::Console console(file, style);
    console.device_chosen({false, "CPU", "no GPU"});
    console.begin(Stage::kRasterize);
    console.advance(0.5);
    console.warn("a\nb\x1b[2J");
    std::fclose(file);
    return load("log");
  }
};

TEST_F(ConsoleOutput, IsPlainLinesAwayFromATerminal) {
  EXPECT_EQ(shown_with({}),
            "device: CPU; no GPU\nrasterize: 0%\nrasterize: 50%\nwarning: a b [2J\n");
}

TEST_F(ConsoleOutput, ErasesItsBarBeforeAMessage) {
  EXPECT_THAT(shown_with({true}),
              HasSubstr("[###############---------------]  50%\r\x1b[Kwarning: "));
}

TEST_F(ConsoleOutput, HasNoProgressForShortWork) {
  EXPECT_THAT(shown_with({true, false, std::chrono::hours(1)}), Not(HasSubstr("%")));
}

TEST_F(ConsoleOutput, HasOnlyWarningsWhenQuiet) {
  EXPECT_EQ(shown_with({true, true}), "warning: a b [2J\n");
}

}  // namespace
}  // namespace splatkiln::test
