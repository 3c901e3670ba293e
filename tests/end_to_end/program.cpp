#include "end_to_end/program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace splatkiln::test {

Finished InShell::sh(const std::string& script) {
  std::array<std::string, 6> words{
      "bash",
      "-c",
      R"(PATH="$0:$PATH"; cd "$1"; exec >"$2/out" 2>"$2/err" </dev/null; )" + script,
      BUILD_FOLDER,
      path(""),
      logs_.path()};
  std::array<char*, 7> arguments{};
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });

  // A test runner in the background ignores Ctrl-C, and its children would inherit that.
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, "bash", nullptr, &attributes, arguments.data(), environ) == 0)
    waitpid(child, &status, 0);
  posix_spawnattr_destroy(&attributes);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(logs_.path() / "out"), read_file(logs_.path() / "err")};
}

testing::AssertionResult InShell::succeeds(const std::string& script) {
  const Finished finished = sh("set -eo pipefail; " + script);
  if (finished.status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << script << "\nexit " << finished.status << '\n'
                                     << finished.out << finished.err;
}

}  // namespace splatkiln::test
