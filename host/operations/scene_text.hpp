// What --info and --stats print, in the reference's layout.
#pragma once

#include <optional>
#include <string>

#include "analysis/statistics.hpp"

namespace splatkiln {

struct SceneSummary {
  std::string format;  // empty after a merge
  uint64_t count = 0;
  std::vector<uint64_t> level_counts;
  size_t level = 0;
  SceneInfo info;
  std::optional<Statistics> statistics;
};

std::string to_text(const SceneSummary& summary);
std::string to_json(const SceneSummary& summary);

}  // namespace splatkiln
