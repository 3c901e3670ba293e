// Preloaded into the program, this kills it just before the rename that KILL_AT_RENAME numbers.
#include <fcntl.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" int rename(const char* from, const char* to) {
  static long left = std::strtol(std::getenv("KILL_AT_RENAME"), nullptr, 10);
  if (left-- == 0) raise(SIGKILL);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
