#pragma once

#include <functional>

namespace splatkiln::cli {

// Makes Ctrl-C, SIGTERM and the like remove unfinished outputs before they end the process.
// Call it before any other thread starts. `also` then removes whatever else must go.
void clean_up_on_signals(std::function<void()> also = [] {});

}  // namespace splatkiln::cli
