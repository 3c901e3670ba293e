#include "cli/signals.hpp"

#include <csignal>
#include <thread>

#include "io/output_set.hpp"

namespace splatkiln::cli {

// All threads block the signals and one waits for them, so cleaning up is ordinary code that
// needs no help from the work in progress.
void clean_up_on_signals(std::function<void()> also) {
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
  std::thread([watched, also = std::move(also)] {
    int number = 0;
    sigwait(&watched, &number);
    OutputSet::abandon_all();
    also();
    pthread_sigmask(SIG_UNBLOCK, &watched, nullptr);
    raise(number);
    // The first process of a container survives its own signals.
    _exit(128 + number);
  }).detach();
}

}  // namespace splatkiln::cli
