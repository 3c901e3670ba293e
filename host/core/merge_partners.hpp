// Where decimation looks for merges. Each round sorts the groups along a Morton curve, and a
// group's neighbours are those in the nearest places on that curve.
#pragma once

#include <cmath>
#include <random>

#include "core/cells.hpp"
#include "core/merge_cost.hpp"

namespace splatkiln::merging {

// So many places to either side. From 16 to 32 gains 0.1 dB, for half as much time again.
inline constexpr uint32_t kMergeReach = 12;

// A Morton curve through space that is turned and shifted at random. Any one curve keeps some close
// groups far apart, so each round takes another.
struct MergeCurve {
  static constexpr int kKeyBits = 60;

  std::array<Float3, 3> axes;
  Float3 shift;

  // `radius` is the distance from the origin that holds half of the groups.
  static MergeCurve random(std::minstd_rand& numbers, double radius) {
    const auto next = [&] { return static_cast<double>(numbers() % 4096) / 4096 - 0.4999; };
    const std::array<double, 7> drawn{next(), next(), next(), next(), next(), next(), next()};
    const std::array<Double3, 3> turned = turned_axes(drawn[0], drawn[1], drawn[2], drawn[3]);
    MergeCurve curve{};
    for (size_t axis = 0; axis < 3; ++axis) {
      for (size_t k = 0; k < 3; ++k)
        curve.axes[axis][k] = static_cast<float>(turned[axis][k] / (4 * radius));
      curve.shift[axis] = static_cast<float>(drawn[4 + axis] / 4);
    }
    return curve;
  }

  // Cells grow with the distance from the origin, so a far sky costs the middle no precision. The
  // float 1 + |coordinate| does that: a cell is its sign, 4 bits of exponent and 15 of mantissa.
  [[nodiscard]] SPLATKILN_HD uint64_t key(const Float3& position) const {
    constexpr uint32_t kMiddle = 1U << 19;
    uint64_t key = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Float3& along = axes[axis];
      const float coordinate =
          along[0] * position[0] + along[1] * position[1] + along[2] * position[2] + shift[axis];
      const uint32_t steps =
          lesser((bits_as<uint32_t>(1 + std::fabs(coordinate)) - bits_as<uint32_t>(1.0F)) >> 8,
                 kMiddle - 1);
      // Below 0, the cells count down from the middle.
      const uint32_t cell =
          (kMiddle + steps) ^ (bits_as<uint32_t>(coordinate) >> 31) * (2 * kMiddle - 1);
      key |= spread_21_bits(cell) << axis;
    }
    return key;
  }
};

// A pair's rank orders it among all pairs, cheapest first. Both members see the same rank, and
// either can tell its partner from it.
//
//   bits 18..6   the cost's exponent and first 5 bits of mantissa
//   bits 5..2    the number of places between the two
//   bit 1        differs between a place's two pairs at that distance
//   bit 0        set if the first of the two has less mass
//
// The cost is rounded on purpose. Where it changes smoothly, as on a regular grid, each group would
// otherwise prefer the next one downhill, and hardly any choice would be mutual.
inline constexpr int kRankBits = 19;
inline constexpr uint32_t kNoRank = (1U << kRankBits) - 1;

// Adding `distance` to a place flips the bit that is the lowest one set in `distance`.
SPLATKILN_HD inline uint32_t side_bit(uint32_t place, uint32_t distance) {
  return (place & distance & (0 - distance)) != 0 ? 1 : 0;
}

SPLATKILN_HD inline uint32_t rank_of_pair(float cost, uint32_t first_place, uint32_t distance,
                                          bool first_is_lighter) {
  static_assert(kMergeReach <= 16);
  const auto rounded = static_cast<uint32_t>(greater(bits_as<int32_t>(cost), 0)) >> 18;
  return rounded << 6 | (distance - 1) << 2 | side_bit(first_place, distance) << 1 |
         (first_is_lighter ? 1 : 0);
}

struct Partner {
  int32_t step;     // from the place to its partner's
  bool is_heavier;  // of two equal masses, the first counts as heavier
};

SPLATKILN_HD inline Partner partner_of(uint32_t place, uint32_t rank) {
  const uint32_t distance = (rank >> 2 & 15) + 1;
  const uint32_t is_second = side_bit(place, distance) ^ (rank >> 1 & 1);
  return {static_cast<int32_t>(distance - 2 * is_second * distance), (rank & 1) != is_second};
}

// The groups in the order of a curve.
template <class Machine>
struct GroupsOnCurve {
  SpanOn<Machine, const SplatGroup> groups;
  SpanOn<Machine, const uint32_t> rows;  // from a place to an index of `groups`

  [[nodiscard]] SPLATKILN_HD uint32_t size() const { return static_cast<uint32_t>(rows.size()); }
  SPLATKILN_HD const SplatGroup& operator[](size_t place) const { return groups[rows[place]]; }

  // The places within reach, this one included.
  [[nodiscard]] SPLATKILN_HD uint32_t begin_near(uint32_t place) const {
    return place - lesser(place, kMergeReach);
  }
  [[nodiscard]] SPLATKILN_HD uint32_t end_near(uint32_t place) const {
    return lesser(place + kMergeReach + 1, size());
  }
};

// The two functors below are the GPU's search, and define what the CPU's vectorized one must give.
template <class Machine>
struct MeasureContrast {
  GroupsOnCurve<Machine> curve;
  SpanOn<Machine, float> contrasts;

  SPLATKILN_HD void operator()(size_t index) const {
    const auto place = static_cast<uint32_t>(index);
    const SplatGroup own = curve[place];
    float differences = 0;
    float weights = 0;
    for (uint32_t other = curve.begin_near(place); other < curve.end_near(place); ++other) {
      const SplatGroup neighbour = curve[other];
      const float weight = other == place ? 0 : neighbour_weight(own, neighbour);
      differences += weight * squared_distance(own.colour, neighbour.colour);
      weights += weight;
    }
    contrasts[place] = contrast_of_sums(differences, weights);
  }
};

template <class Machine>
struct FindBestRank {
  GroupsOnCurve<Machine> curve;
  SpanOn<Machine, uint32_t> ranks;

  SPLATKILN_HD void operator()(size_t index) const {
    const auto place = static_cast<uint32_t>(index);
    uint32_t best = kNoRank;
    for (uint32_t other = curve.begin_near(place); other < curve.end_near(place); ++other) {
      if (other == place) continue;
      const uint32_t first = lesser(place, other);
      const uint32_t second = greater(place, other);
      const SplatGroup a = curve[first];
      const SplatGroup b = curve[second];
      best = lesser(best, rank_of_pair(merge_cost(a, b), first, second - first, a.mass < b.mass));
    }
    ranks[place] = best;
  }
};

}  // namespace splatkiln::merging
