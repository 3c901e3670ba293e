#include "core/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

#include "core/system_limits.hpp"

namespace splatkiln {

// TBB follows the affinity mask. Threads beyond a quota would only be put to sleep in turn.
int available_threads() {
  return static_cast<int>(
      std::min<double>(tbb::info::default_concurrency(), std::ceil(cgroup_limits().cores)));
}

void with_threads(int threads, const std::function<void()>& work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  static_cast<size_t>(threads));
  tbb::task_arena(threads).execute(work);
}

void with_own_threads(int threads, const std::function<void()>& work) {
  tbb::task_arena(threads).execute(work);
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
