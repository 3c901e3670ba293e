// Loops over all of the job's threads. TBB stays behind these, out of every other file's build.
#pragma once

#include <cstddef>
#include <functional>

#include "core/portable.hpp"

namespace splatkiln {

// The cores that this process may run on, within its control group's CPU quota.
int available_threads();

// Runs `work` with `threads` threads serving the loops below, or as many as threads_that_fit.
void with_threads(int threads, const std::function<void()>& work);

// The same with at most so many, and without limiting the rest of the process.
void with_own_threads(int threads, const std::function<void()>& work);

// The number of threads that serve the caller's loops, and the caller's place among them.
size_t thread_count();
size_t thread_index();

// Calls `body(i)` for each i below `count`. Calls may nest, and exceptions reach the caller.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

// Calls `body(begin, end)` for each piece of [0, count); piece i starts at i * piece_size.
inline void parallel_pieces(size_t count, size_t piece_size,
                            const std::function<void(size_t, size_t)>& body) {
  parallel_for(ceil_div(count, piece_size), [&](size_t piece) {
    body(piece * piece_size, lesser(count, (piece + 1) * piece_size));
  });
}

}  // namespace splatkiln
