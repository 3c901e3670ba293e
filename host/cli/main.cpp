#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace splatkiln::cli {
namespace {

Console::Style style_of_stderr(bool quiet) {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  return {is_terminal, quiet, std::chrono::milliseconds(is_terminal ? 100 : 1000)};
}

void list_gpus() {
  try {
    for (const std::string& line : describe_gpus()) fmt::print("{}\n", line);
  } catch (const DeviceError& error) {
    fmt::print(stderr, "no GPU: {}\n", error.what());
  }
}

int run_and_show(Command command) {
  if (const char* simd = std::getenv("SPLATKILN_SIMD")) command.job.simd = simd;
  clean_up_on_signals();
  Console console(stderr, style_of_stderr(command.quiet));
  try {
    console.summarize(run_job(command.job, console));
  } catch (const std::exception& error) {
    console.fail(error.what());
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

int run(Command command) {
  switch (command.action) {
    case Command::Action::kRunJob: return run_and_show(std::move(command));
    case Command::Action::kShowHelp: fmt::print("{}", help_text()); break;
    case Command::Action::kShowVersion: fmt::print("{}\n", kGenerator); break;
    case Command::Action::kListGpus: list_gpus(); break;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace splatkiln::cli

int main(int argc, char** argv) {
  using namespace splatkiln::cli;
  try {
    return run(parse_arguments({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    Console(stderr, {}).fail(error.what());
    return EXIT_FAILURE;
  }
}
