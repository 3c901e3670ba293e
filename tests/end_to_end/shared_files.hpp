#pragma once

#include "end_to_end/program.hpp"

namespace splatkiln::test {

// Has shared/, the decoded scenes/ and the reference as ./reference in its folder. It skips without
// them, or fails if SPLATKILN_REQUIRE_SHARED is set.
class WithSharedFiles : public InShell {
 protected:
  void SetUp() override {
    std::filesystem::create_directory_symlink(SHARED_FOLDER, path("shared"));
    std::filesystem::create_directory_symlink(BUILD_FOLDER "/scenes", path("scenes"));
    const testing::AssertionResult made = succeeds(
        R"(shared/scripts/make-scenes "$0/scenes"; peer=$(shared/scripts/install-peer); ln -s "$peer" reference)");
    if (made) return;
    ASSERT_EQ(std::getenv("SPLATKILN_REQUIRE_SHARED"), nullptr) << made.message();
    GTEST_SKIP() << "needs the scenes that " SHARED_FOLDER "/scripts/make-scenes makes";
  }

  [[nodiscard]] std::string payload(const std::string& file) const {
    const std::string bytes = load(file);
    return bytes.substr(bytes.find("\nend_header\n") + 12);
  }
};

}  // namespace splatkiln::test
