#include "cli/signals.hpp"

#include <fcntl.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "io/output_set.hpp"
#include "io/scratch_folder.hpp"

namespace splatkiln::cli {
namespace {

void remove_temporary_files() {
  OutputSet::abandon_all();
  ScratchFolder::remove_all();
}

// TBB throws on one of its own threads if it cannot start another.
[[noreturn]] void end_as_error() {
  const std::exception_ptr thrown = std::current_exception();
  if (!thrown) std::abort();
  // If the fault struck while an output's lock was held, the next call would wait for ever.
  alarm(10);
  remove_temporary_files();
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    std::fprintf(stderr,
                 "error: the job cannot go on (%s); lower --threads and --jobs, or allow it more "
                 "memory and threads\n",
                 error.what());
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

void prepare_process() {
  // Opened for reading, so that writing there fails as it would have.
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  std::set_terminate(end_as_error);
}

// All threads block the signals and one waits for them, so cleaning up is ordinary code that
// needs no help from the work in progress.
void clean_up_on_signals() {
  // A closed pipe or a file size limit then fails the one write, not the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  sigset_t watched;
  sigemptyset(&watched);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU}) {
    struct sigaction inherited {};
    sigaction(number, nullptr, &inherited);
    // One that nohup or a shell has us ignore stays ignored.
    if (inherited.sa_handler != SIG_IGN) sigaddset(&watched, number);
  }
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  std::thread([watched] {
    int number = 0;
    sigwait(&watched, &number);
    remove_temporary_files();
    pthread_sigmask(SIG_UNBLOCK, &watched, nullptr);
    raise(number);
    // The first process of a container survives its own signals.
    _exit(128 + number);
  }).detach();
}

}  // namespace splatkiln::cli
