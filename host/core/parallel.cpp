#include "core/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>

#include "core/system_limits.hpp"

namespace splatkiln {
namespace {

// TBB starts a worker when a loop first has work for it, and ends the process if it cannot. By then
// the scene may have taken the room for its stack.
void start_workers() {
  static std::atomic<size_t> most_started = 1;
  const size_t threads = thread_count();
  if (threads <= most_started) return;
  most_started = threads;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
  std::atomic<size_t> arrived = 0;
  parallel_for(threads, [&](size_t /*thread*/) {
    for (++arrived; arrived < threads && std::chrono::steady_clock::now() < deadline;)
      std::this_thread::yield();
  });
}

}  // namespace

// TBB follows the affinity mask. Threads beyond a quota would only be put to sleep in turn.
int available_threads() {
  return static_cast<int>(
      std::min<double>(tbb::info::default_concurrency(), std::ceil(cgroup_limits().cores)));
}

void with_threads(int threads, const std::function<void()>& work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  static_cast<size_t>(threads_that_fit(threads)));
  with_own_threads(threads, work);
}

void with_own_threads(int threads, const std::function<void()>& work) {
  tbb::task_arena(threads_that_fit(threads)).execute([&] {
    if (std::isfinite(address_space_limit())) start_workers();
    work();
  });
}

size_t thread_count() { return static_cast<size_t>(tbb::this_task_arena::max_concurrency()); }

size_t thread_index() {
  // Negative on a thread that has not yet run a parallel loop; it will take the first place.
  return static_cast<size_t>(std::max(0, tbb::this_task_arena::current_thread_index()));
}

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  if (count == 1) return body(0);
  tbb::parallel_for(size_t{0}, count, body, tbb::simple_partitioner());
}

}  // namespace splatkiln
