// The steps of core/palette_builder.hpp, each for one splat or one entry. Sums of floats are taken
// by one thread in a fixed order, so they too are the same on every device.
#pragma once

#include <cmath>

#include "core/codebook.hpp"
#include "core/palette_growth.hpp"
#include "core/palette_search.hpp"
#include "core/strided_splats.hpp"

namespace splatkiln::palette {

// A coefficient beyond this is stored as this. Viewers clip colours far earlier.
inline constexpr float kGreatestCoefficient = 1000;

// The floats, wherever they lie.
template <template <class> class Span>
struct Harmonics {
  StridedArray<Span<const float>> values;  // by row, coefficient and channel
  Span<const uint32_t> rows;               // of each splat; none if they are in order
  uint32_t coefficients;

  // Calls visit(column, value) for each f_rest column.
  template <class Visit>
  SPLATKILN_HD void for_each_of(size_t splat, const Visit& visit) const {
    const size_t row = rows.empty() ? splat : rows[splat];
    for (uint32_t channel = 0; channel < 3; ++channel) {
      for (uint32_t k = 0; k < coefficients; ++k) {
        visit(channel * coefficients + k,
              clamped(values(row, k, channel), -kGreatestCoefficient, kGreatestCoefficient));
      }
    }
  }
};

struct Spread {
  static constexpr float kUnitsPerSquare = 1 << 20;

  float greatest = 0;    // absolute value
  uint64_t squares = 0;  // in fixed point, and of values clipped to ±4 so that none dominates
};

struct JoinSpreads {
  SPLATKILN_HD Spread operator()(Spread a, Spread b) const {
    return {greater(a.greatest, b.greatest), a.squares + b.squares};
  }
};

template <template <class> class Span>
struct SpreadOf {
  Harmonics<Span> harmonics;

  SPLATKILN_HD Spread operator()(size_t splat) const {
    float greatest = 0;
    float squares = 0;
    harmonics.for_each_of(splat, [&](uint32_t /*column*/, float value) {
      greatest = greater(greatest, greater(value, -value));
      squares += lesser(value * value, 16.0F);
    });
    return {greatest, static_cast<uint64_t>(squares * Spread::kUnitsPerSquare)};
  }
};

SPLATKILN_HD inline int8_t nearest_step(float steps) {
  constexpr float kRounder = 0x1.8p23F;
  constexpr float kLargest = ShPoint::kLargest;
  return static_cast<int8_t>(clamped(steps, -kLargest, kLargest) + kRounder - kRounder);
}

// It starts in entry 0, which is all zeros. Strong harmonics also lose some importance: they are
// largely noise, which overlapping splats cancel, while weak ones agree with their neighbours'.
template <template <class> class Span>
struct MakePoint {
  Harmonics<Span> harmonics;
  float steps_per_unit;
  float usual_squared_length;
  Span<ShPoint> points;
  Span<ShMatch> matches;
  Span<float> importances;

  SPLATKILN_HD void operator()(size_t splat) const {
    ShPoint point{};
    harmonics.for_each_of(splat, [&](uint32_t column, float value) {
      point.values[column] = nearest_step(value * steps_per_unit);
    });
    points[splat] = point;
    const auto squared_length = static_cast<uint32_t>(sh_dot(point, point));
    matches[splat] = ShMatch::of(squared_length, 0);
    importances[splat] /= sqrtf(0.1F + static_cast<float>(squared_length) / usual_squared_length);
  }
};

// Sorts splats by entry, and within one by falling error.
inline constexpr int kErrorKeyBits = 8;

template <template <class> class Span>
struct MakeKey {
  Span<const ShMatch> matches;
  Span<const float> importances;
  Span<uint64_t> keys;
  Span<uint32_t> members;

  SPLATKILN_HD void operator()(size_t splat) const {
    const ShMatch match = matches[splat];
    const uint32_t exponent =
        bits_as<uint32_t>(importances[splat] * static_cast<float>(match.distance())) >> 23;
    keys[splat] = uint64_t{match.index()} << kErrorKeyBits | (255 - exponent);
    members[splat] = static_cast<uint32_t>(splat);
  }
};

template <template <class> class Span>
struct FindStart {
  Span<const uint64_t> keys;
  Span<uint32_t> starts;

  SPLATKILN_HD void operator()(size_t entry) const {
    starts[entry] = static_cast<uint32_t>(
        first_where(0, keys.size(), [&](size_t i) { return keys[i] >> kErrorKeyBits >= entry; }));
  }
};

// The splats of each entry.
template <template <class> class Span>
struct Members {
  // This bounds an entry's work. The mean of so many is off by a sixteenth of their spread.
  static constexpr uint32_t kMostSamples = 256;

  Span<const uint32_t> starts;
  Span<const uint32_t> splats;
  Span<const float> importances;

  [[nodiscard]] SPLATKILN_HD uint32_t count(size_t entry) const {
    return starts[entry + 1] - starts[entry];
  }
  // To within a factor of two, the one with the most error.
  [[nodiscard]] SPLATKILN_HD uint32_t worst(size_t entry) const { return splats[starts[entry]]; }

  // Calls visit(splat, stands_for) for the worst, and for an even sample of the others.
  template <class Visit>
  SPLATKILN_HD void sample(size_t entry, const Visit& visit) const {
    const auto stride = static_cast<uint32_t>(ceil_div(count(entry), kMostSamples));
    visit(worst(entry), 1.0F);
    for (uint32_t at = starts[entry] + 1 + stride / 2; at < starts[entry + 1]; at += stride)
      visit(splats[at], static_cast<float>(stride));
  }
};

struct WeightedSum {
  std::array<float, ShPoint::kSize> sums{};
  float weight = 0;

  SPLATKILN_HD void add(const ShPoint& point, float its_weight) {
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] += its_weight * static_cast<float>(point.values[i]);
    weight += its_weight;
  }

  [[nodiscard]] SPLATKILN_HD ShPoint mean() const {
    const float factor = 1 / weight;
    ShPoint point;
    for (size_t i = 0; i < sums.size(); ++i) point.values[i] = nearest_step(sums[i] * factor);
    return point;
  }
};

// An entry's new place, and two that could replace it.
struct Split {
  ShPoint whole;
  std::array<ShPoint, 2> halves;
};

// Runs 2-means on an entry's splats, from a cut through their mean that faces the worst.
template <template <class> class Span>
struct ProposeSplit {
  Members<Span> members;
  Span<const float> weights;
  Span<const ShPoint> points;
  Span<Split> splits;
  Span<Gain> gains;

  SPLATKILN_HD void operator()(size_t entry) const {
    gains[entry] = {members.count(entry) == 0 ? -1.0F : 0.0F, 0};
    if (members.count(entry) == 0) return;
    Split& split = splits[entry];
    WeightedSum all;
    members.sample(entry, [&](uint32_t splat, float stands_for) {
      all.add(points[splat], members.importances[splat] * stands_for);
    });
    const ShPoint whole = split.whole = all.mean();
    if (members.count(entry) == 1) return;

    // Where the worst is an outlier, it is best alone.
    const uint32_t worst = members.worst(entry);
    std::array<ShPoint, 2> halves = split.halves = {whole, points[worst]};
    const auto distance = static_cast<float>(sh_distance(whole, halves[1]));
    Gain best{members.importances[worst] * distance, weights[worst] * distance};

    int32_t cut = sh_dot(whole, halves[1]) - sh_dot(whole, whole);
    for (int round = 0; round < 2; ++round) {
      std::array<WeightedSum, 2> sides{};
      std::array<float, 2> side_weights{};
      members.sample(entry, [&](uint32_t splat, float stands_for) {
        const ShPoint point = points[splat];
        const size_t side = sh_dot(point, halves[1]) - sh_dot(point, halves[0]) > cut ? 1 : 0;
        sides[side].add(point, members.importances[splat] * stands_for);
        side_weights[side] += weights[splat] * stands_for;
      });
      if (sides[0].weight == 0 || sides[1].weight == 0) break;
      halves = {sides[0].mean(), sides[1].mean()};
      cut = (sh_dot(halves[1], halves[1]) - sh_dot(halves[0], halves[0])) >> 1;
      Gain gain{};
      for (size_t side = 0; side < 2; ++side) {
        const auto moved = static_cast<float>(sh_distance(halves[side], whole));
        gain = {gain.by_importance + sides[side].weight * moved,
                gain.by_weight + side_weights[side] * moved};
      }
      if (gain.by_importance <= best.by_importance) continue;
      best = gain;
      split.halves = halves;
    }
    gains[entry] = best;
  }
};

// `firsts` has each old entry's first new one. It gets none, one, or its two halves.
template <template <class> class Span>
struct ApplySplit {
  Span<const Split> splits;
  Span<const uint32_t> firsts;
  Span<ShPoint> entries;

  SPLATKILN_HD void operator()(size_t old) const {
    const uint32_t count = firsts[old + 1] - firsts[old];
    for (uint32_t i = 0; i < count; ++i)
      entries[firsts[old] + i] = count == 1 ? splits[old].whole : splits[old].halves[i];
  }
};

template <template <class> class Span>
struct FollowSplit {
  Span<const uint32_t> firsts;
  Span<const ShPoint> entries;
  Span<const ShPoint> points;
  Span<ShMatch> matches;

  SPLATKILN_HD void operator()(size_t splat) const {
    const uint32_t old = matches[splat].index();
    const ShPoint point = points[splat];
    ShMatch best{UINT64_MAX};
    for (uint32_t entry = firsts[old]; entry < firsts[old + 1]; ++entry)
      best = lesser(best, ShMatch::of(sh_distance(point, entries[entry]), entry));
    matches[splat] = best;
  }
};

template <template <class> class Span>
struct MakeCentre {
  SearchPlan plan;
  Span<const ShPoint> entries;
  Span<ShPoint> centres;

  SPLATKILN_HD void operator()(size_t cell) const {
    WeightedSum sum;
    for (uint32_t place = 0; place < plan.cell_size; ++place)
      sum.add(entries[plan.entry_at(static_cast<uint32_t>(cell), place)], 1);
    centres[cell] = sum.mean();
  }
};

// The stored entry is the mean of the floats, which the points only approximate.
template <template <class> class Span>
struct StoreEntry {
  Members<Span> members;
  Harmonics<Span> harmonics;
  Span<const float> codebook;
  Span<uint8_t> stored;

  SPLATKILN_HD void operator()(size_t entry) const {
    WeightedSum sum;
    if (members.count(entry) > 0) {
      members.sample(entry, [&](uint32_t splat, float stands_for) {
        const float weight = members.importances[splat] * stands_for;
        harmonics.for_each_of(
            splat, [&](uint32_t column, float value) { sum.sums[column] += weight * value; });
        sum.weight += weight;
      });
    }
    const uint32_t width = 3 * harmonics.coefficients;
    for (uint32_t column = 0; column < width; ++column) {
      stored[entry * width + column] =
          nearest_in_codebook(codebook, sum.weight > 0 ? sum.sums[column] / sum.weight : 0);
    }
  }
};

// These two give a splat's squared distance from its entry: between the points, and as stored.
template <template <class> class Span>
struct PointError {
  Span<const ShMatch> matches;

  SPLATKILN_HD float operator()(size_t splat) const {
    return static_cast<float>(matches[splat].distance());
  }
};

template <template <class> class Span>
struct StoredError {
  Span<const ShMatch> matches;
  Harmonics<Span> harmonics;
  Span<const float> codebook;
  Span<const uint8_t> stored;

  SPLATKILN_HD float operator()(size_t splat) const {
    const size_t first = size_t{matches[splat].index()} * 3 * harmonics.coefficients;
    float squares = 0;
    harmonics.for_each_of(splat, [&](uint32_t column, float value) {
      const float difference = value - codebook[stored[first + column]];
      squares += difference * difference;
    });
    return squares;
  }
};

// Piece i takes every splat that is i more than a multiple of the pieces in its block, so that a
// GPU's neighbouring threads read neighbouring splats.
template <template <class> class Span, class ErrorOf>
struct SumErrors {
  static constexpr size_t kPiecesPerBlock = 32;
  static constexpr size_t kBlockSplats = 32 * kPiecesPerBlock;

  ErrorOf error_of;
  Span<const float> weights;
  Span<double> sums;

  SPLATKILN_HD void operator()(size_t piece) const {
    const size_t block = piece / kPiecesPerBlock * kBlockSplats;
    const size_t end = lesser(block + kBlockSplats, weights.size());
    double sum = 0;
    for (size_t splat = block + piece % kPiecesPerBlock; splat < end; splat += kPiecesPerBlock)
      sum += weights[splat] * error_of(splat);
    sums[piece] = sum;
  }
};

template <template <class> class Span>
struct TakeLabel {
  Span<const ShMatch> matches;
  Span<uint32_t> labels;

  SPLATKILN_HD void operator()(size_t splat) const { labels[splat] = matches[splat].index(); }
};

}  // namespace splatkiln::palette
