#pragma once

#include <memory>

#include "core/scene.hpp"

namespace splatkiln {

struct DemoOptions {
  uint64_t splats = 1'000'000;  // 1 to kMaxSplats
  uint64_t seed = 1;
};

// A furnished apartment. The same options give the same splats on every machine.
std::unique_ptr<SplatSource> make_demo_scene(const DemoOptions& options);

}  // namespace splatkiln
