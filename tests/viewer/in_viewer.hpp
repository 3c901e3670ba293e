#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "end_to_end/shared_files.hpp"

namespace splatkiln::test {

// Runs this folder's scripts. It skips without their packages, or fails if SPLATKILN_REQUIRE_VIEWER
// is set.
template <class Base>
class InViewer : public Base {
 protected:
  void SetUp() override {
    if (this->succeeds(R"(test -d "$0/viewer/node_modules")")) return Base::SetUp();
    ASSERT_EQ(std::getenv("SPLATKILN_REQUIRE_VIEWER"), nullptr);
    GTEST_SKIP() << "needs what scripts/install-viewer installs";
  }

  nlohmann::json node(const std::string& script, const std::string& file) {
    const Finished run = this->sh(fmt::format(
        R"(NODE_PATH="$0/viewer/node_modules" node "{}/{}" {})", VIEWER_SCRIPTS, script, file));
    EXPECT_EQ(run.status, 0) << run.err;
    return nlohmann::json::parse(run.out);
  }

  nlohmann::json visit(const nlohmann::json& plan) {
    this->save("plan.json", plan.dump());
    return node("visit.js", "plan.json");
  }
};

}  // namespace splatkiln::test
