// What the process leaves behind if it cannot end in the usual way.
#pragma once

namespace splatkiln::cli {

// Comes first in main. No file can then take the place of a closed standard stream, and an
// exception that nothing can catch ends the process as an error does.
void prepare_process();

// From now on, a signal that ends the process first removes its temporary files. Call it before any
// other thread starts.
void clean_up_on_signals();

}  // namespace splatkiln::cli
