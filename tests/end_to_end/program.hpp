#pragma once

#include "support/files.hpp"

namespace splatkiln::test {

struct Finished {
  int status;  // as a shell gives it
  std::string out;
  std::string err;
};

// Runs command lines in the test's folder, with the built programs on the path.
class InShell : public InFolder {
 protected:
  Finished sh(const std::string& script);

  // Passes if the script exits with 0, and otherwise shows what it printed.
  testing::AssertionResult succeeds(const std::string& script);

 private:
  ScratchFolder logs_;
};

}  // namespace splatkiln::test
