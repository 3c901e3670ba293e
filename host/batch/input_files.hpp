#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace splatkiln::batch {

// A scene's files, with those that they name, such as a SOG's images. Missing ones count as empty.
struct InputFiles {
  explicit InputFiles(const std::vector<std::string>& inputs);

  uint64_t bytes = 0;
  // Changes whenever any of the files does, even if its size and date are kept.
  std::string state;
};

}  // namespace splatkiln::batch
