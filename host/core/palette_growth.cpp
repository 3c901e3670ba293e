#include "core/palette_growth.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace splatkiln::palette {
namespace {

// The mean square of a colour channel over the sphere is that of its coefficients over 4π.
constexpr double kSquaredLevelsPerSquare = 255 * 255 / (3 * 4 * std::numbers::pi);

}  // namespace

double squares_of_error(double error) { return error * error / kSquaredLevelsPerSquare; }

double error_of_squares(double squares) { return std::sqrt(squares * kSquaredLevelsPerSquare); }

std::vector<uint32_t> choose_splits(std::span<const Gain> gains, double wanted_gain,
                                    size_t most_entries) {
  // An entry with under this share of the mean gain waits, since halves of others may gain more.
  constexpr double kLeastShareOfMean = 0.4;
  std::vector<uint32_t> counts(gains.size() + 1);
  size_t kept = 0;
  double all_gains = 0;
  for (size_t entry = 0; entry < gains.size(); ++entry) {
    counts[entry] = gains[entry].by_importance < 0 ? 0 : 1;
    kept += counts[entry];
    all_gains += std::max(gains[entry].by_importance, 0.0F);
  }
  const double least_gain = kLeastShareOfMean * all_gains / static_cast<double>(kept);
  // Positive floats sort as their bits do.
  std::vector<uint64_t> best_first;
  for (size_t entry = 0; wanted_gain > 0 && entry < gains.size(); ++entry) {
    if (gains[entry].by_importance > least_gain)
      best_first.push_back(uint64_t{~bits_as<uint32_t>(gains[entry].by_importance)} << 32 | entry);
  }
  std::ranges::sort(best_first);
  for (const uint64_t key : best_first) {
    if (wanted_gain <= 0 || kept++ >= most_entries) break;
    counts[static_cast<uint32_t>(key)] = 2;
    wanted_gain -= gains[static_cast<uint32_t>(key)].by_weight;
  }
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0U);
  return counts;
}

Codebook codebook_for_entries(double squares, size_t width, double root_mean_square,
                              double greatest) {
  // A coarser step needs more entries, but makes each smaller. Rounding may cause this share of
  // the squared error. Twice that gives the smallest file, but shows in large splats.
  constexpr double kRoundingShare = 0.06;
  constexpr double kRootMeanSquaresInCore = 6;
  constexpr double kFinestStep = 1e-6;
  const double step = std::sqrt(12 * kRoundingShare * squares / static_cast<double>(width));
  const double core = 2 * std::min(greatest, kRootMeanSquaresInCore * root_mean_square);
  return {std::max({std::min(step, greatest), core / Codebook::kCoreSteps, kFinestStep}), 0,
          -greatest, greatest};
}

}  // namespace splatkiln::palette
