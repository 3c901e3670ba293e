#include <unistd.h>

#include <cstdlib>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"

namespace splatkiln::cli {
namespace {

Console::Style style_of_stderr(const Command& command) {
  const bool is_terminal = command.is_terminal.value_or(isatty(STDERR_FILENO) != 0);
  return {is_terminal, command.quiet, std::chrono::milliseconds(is_terminal ? 100 : 1000),
          command.verbose};
}

void list_gpus() {
  try {
    for (const std::string& line : describe_gpus()) fmt::print("{}\n", line);
  } catch (const DeviceError& error) {
    fmt::print(stderr, "no GPU: {}\n", error.what());
  }
}

// Returns the exit status.
int run(const Command& command, Console& console) {
  if (command.shows_help) {
    console.print(help_page(*command.subcommand));
  } else if (command.shows_version) {
    console.print(fmt::format("{}\n", kGenerator));
  } else if (command.lists_gpus) {
    list_gpus();
  } else {
    return command.subcommand->run(command, console);
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace splatkiln::cli

int main(int argc, char** argv) {
  using namespace splatkiln::cli;
  prepare_process();
  std::optional<Console> console;
  try {
    Command command = parse_arguments({argv + 1, argv + argc});
    if (const char* simd = std::getenv("SPLATKILN_SIMD")) command.job.simd = simd;
    console.emplace(stderr, style_of_stderr(command));
    return run(command, *console);
  } catch (const std::bad_alloc&) {
    std::fputs("error: there is not enough memory; allow the job more\n", stderr);
    return EXIT_FAILURE;
  } catch (const std::exception& error) {
    (console ? *console : console.emplace(stderr, Console::Style{})).fail(error.what());
    return EXIT_FAILURE;
  }
}
