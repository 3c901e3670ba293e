// core/parallel.hpp on plain threads, for ThreadSanitizer, which cannot see how TBB synchronizes.
// Linked ahead of the library, it takes the place of core/parallel.cpp.
#include <atomic>
#include <future>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "core/portable.hpp"

namespace splatkiln {
namespace {

thread_local size_t threads_in_use = 3;
thread_local size_t own_index = 0;
thread_local bool is_in_loop = false;

}  // namespace

int available_threads() { return 3; }

void with_threads(int threads, const std::function<void()>& work) {
  const size_t before = std::exchange(threads_in_use, static_cast<size_t>(threads));
  work();
  threads_in_use = before;
}

void with_own_threads(int threads, const std::function<void()>& work) {
  with_threads(threads, work);
}

size_t thread_count() { return threads_in_use; }
size_t thread_index() { return own_index; }

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t i = 0; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) body(i);
  };
  if (is_in_loop || count == 1) return take_turns();
  std::vector<std::future<void>> running;
  for (size_t index = 0; index < threads_in_use; ++index) {
    running.push_back(std::async(std::launch::async, [&, index, threads = threads_in_use] {
      threads_in_use = threads;
      own_index = index;
      is_in_loop = true;
      take_turns();
    }));
  }
  for (auto& thread : running) thread.get();
}

}  // namespace splatkiln
