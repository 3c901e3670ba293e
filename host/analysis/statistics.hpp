#pragma once

#include <limits>
#include <string>
#include <vector>

#include "core/scene.hpp"

namespace splatkiln {

// Of a column's finite values, and NaN if it has none. Scales are lengths, opacity is linear, and
// f_dc is a colour.
struct ColumnStatistics {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  std::string name;
  double min = kNone;
  double max = kNone;
  double median = kNone;
  double mean = kNone;
  double deviation = kNone;
  uint64_t nans = 0;
  uint64_t infinities = 0;
  std::array<uint64_t, 16> histogram{};  // from min to max; for scales, by their logarithm
};

struct Statistics {
  std::vector<ColumnStatistics> columns;
  // An estimate of overdraw: the splats' total area divided by the scene's mean cross-section.
  double fill_ratio = 0;
};

// The scene must have all its columns, and may have broken splats.
Statistics statistics_of(const Scene& scene);

}  // namespace splatkiln
