#pragma once

namespace splatkiln::cli {

// Makes Ctrl-C, SIGTERM and the like remove unfinished outputs before they end the process.
// Call it before any other thread starts.
void clean_up_on_signals();

}  // namespace splatkiln::cli
