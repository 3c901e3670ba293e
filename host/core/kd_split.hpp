// The kd order, which decides which splats share a chunk. Both back ends keep three lists of the
// splats, sorted along x, y and z, and split all three recursively at multiples of 256 splats.
#pragma once

#include <optional>
#include <span>

#include "core/quantize.hpp"

namespace splatkiln {

struct alignas(16) KdPoint {
  Float3 position;
  uint32_t splat;
};

SPLATKILN_HD inline KdPoint kd_point(const Splat& splat, size_t index) {
  // Adding zero turns -0 into +0, so that equal coordinates have equal bits.
  return {{splat.position[0] + 0.0F, splat.position[1] + 0.0F, splat.position[2] + 0.0F},
          static_cast<uint32_t>(index)};
}

// Maps a float to an unsigned integer that sorts in the same order.
SPLATKILN_HD inline uint32_t ordered_bits(float value) {
  const auto bits = bits_as<uint32_t>(value);
  return bits ^ ((0U - (bits >> 31)) | 1U << 31);
}

// The sort key of one axis's list: [coordinate: 32 bits][splat index: 32 bits]. Keys are unique.
struct AxisKey {
  int axis;

  SPLATKILN_HD uint64_t operator()(const KdPoint& point) const {
    const float value = axis == 0   ? point.position[0]
                        : axis == 1 ? point.position[1]
                                    : point.position[2];
    return uint64_t{ordered_bits(value)} << 32 | point.splat;
  }
};

// Inside a chunk, splats are sorted by this byte (the base colour's red), then along x. Sorting by
// colour gzipped best of the orders tried: positions and rotations are noise to gzip in any order.
SPLATKILN_HD inline uint8_t kd_shade(const Splat& splat) {
  return static_cast<uint8_t>(clamped(base_colour(splat.f_dc[0]), 0.0F, 1.0F) * 255);
}

// A range of the lists, in whole chunks, still to be split. Only the scene's last chunk is short.
struct KdNode {
  size_t begin;
  size_t end;
  int depth;

  [[nodiscard]] size_t size() const { return end - begin; }
  [[nodiscard]] bool is_chunk() const { return size() <= kChunkSplats; }
  [[nodiscard]] std::array<KdNode, 2> halves(size_t middle) const {
    return {{{begin, middle, depth + 1}, {middle, end, depth + 1}}};
  }
};

struct KdCut {
  int axis;
  size_t middle;  // the index at which the second half starts
};

// For each list, the bounding box of each 256 consecutive entries.
using KdBounds = std::array<std::span<const Box<float>>, 3>;

KdCut choose_cut(const KdNode& node, const KdBounds& bounds);

// The sum of squared position steps over `count` splats whose chunks have these bounds. It measures
// the error. If the Morton order's is lower, as can happen with floaters, that order is used.
double squared_steps(std::span<const Box<float>> chunks, size_t count);

// Floaters lie on all sides of a scene, so no plane can cut them off. The first cut is therefore by
// distance from the scene's centre, if a wide gap separates the floaters from the scene.

// Bit e is set if some splat's distance from the centre has the float exponent e (its "octave").
using Octaves = std::array<uint64_t, 4>;

struct JoinOctaves {
  SPLATKILN_HD Octaves operator()(const Octaves& a, const Octaves& b) const {
    return {a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]};
  }
};

struct DistanceKey {
  Float3 centre;
  bool puts_far_first = false;

  [[nodiscard]] SPLATKILN_HD uint32_t distance_bits(const KdPoint& point) const {
    return bits_as<uint32_t>(greater(
        fabsf(point.position[0] - centre[0]),
        greater(fabsf(point.position[1] - centre[1]), fabsf(point.position[2] - centre[2]))));
  }
  [[nodiscard]] SPLATKILN_HD uint32_t octave(const KdPoint& point) const {
    return distance_bits(point) >> 23;
  }
  [[nodiscard]] SPLATKILN_HD Octaves octaves(const KdPoint& point) const {
    const uint32_t own = octave(point);
    const auto word = [own](uint32_t i) { return own / 64 == i ? uint64_t{1} << own % 64 : 0; };
    return {word(0), word(1), word(2), word(3)};
  }
  SPLATKILN_HD uint64_t operator()(const KdPoint& point) const {
    const uint32_t bits = distance_bits(point);
    return uint64_t{puts_far_first ? ~bits : bits} << 32 | point.splat;
  }
};

struct FloaterCut {
  DistanceKey key;
  size_t middle;
};

// What choose_floater_cut asks of a back end's lists.
class KdLists {
 public:
  virtual ~KdLists() = default;

  virtual float coordinate(int axis, size_t place) = 0;
  virtual Octaves octaves(const DistanceKey& key) = 0;
  virtual size_t count_from_octave(const DistanceKey& key, uint32_t octave) = 0;
};

std::optional<FloaterCut> choose_floater_cut(KdLists& lists, size_t count);

}  // namespace splatkiln
