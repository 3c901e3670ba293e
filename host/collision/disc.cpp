#include "collision/disc.hpp"

#include <algorithm>
#include <bit>

#include "collision/spread.hpp"

namespace splatkiln {
namespace {

// For a disc that is narrower than a brick. It goes top-down, and each cube carries the eight
// cubes of its size that lie around it at the same height.
class DiscWidener {
 public:
  DiscWidener(const VoxelSet& set, const DiscWidths& disc, const ProgressShare& progress)
      : set_(set), disc_(disc), progress_(progress) {}

  [[nodiscard]] VoxelSet run() const {
    Around around{};
    around[1][1] = &set_.root;
    VoxelSet wider{set_.grid, set_.top, widen(around, set_.top)};
    progress_.advance(1);
    return wider;
  }

 private:
  using Around = std::array<std::array<const Region*, 3>, 3>;  // by z, then x; null is empty

  [[nodiscard]] Region widen(const Around& around, const Place& place) const {
    if (around == Around{}) return {};
    if (around[1][1] != nullptr && around[1][1]->is_full()) return Region::full();
    if (place.level == 0) return leaf_in(set_.grid, place, widen_brick(around));
    keep_alive_at(place, progress_);
    return branch_in(set_.grid, place, [&](uint32_t octant, const Place& child) {
      return widen(around_child(around, octant, child), child);
    });
  }

  [[nodiscard]] Around around_child(const Around& parents, uint32_t octant,
                                    const Place& child) const {
    Around around{};
    for (int z = 0; z < 3; ++z) {
      for (int x = 0; x < 3; ++x) {
        // Counted in children, across all three parents.
        const uint32_t along_x = 1 + x + octant_half(octant, 0);
        const uint32_t along_z = 1 + z + octant_half(octant, 2);
        const Region* parent = parents[along_z / 2][along_x / 2];
        if (parent == nullptr) continue;
        const Region& region = parent->child(along_x % 2 | (octant & 2) | along_z % 2 << 2);
        if (region.is_empty()) continue;
        // A full cube's children can lie outside the grid, where they don't count.
        const Int3 by{(x - 1) * child.side(), 0, (z - 1) * child.side()};
        if (region.is_mixed() || !overlap(moved(child.box(), by), set_.grid).empty())
          around[z][x] = &region;
      }
    }
    return around;
  }

  [[nodiscard]] Brick widen_brick(const Around& around) const {
    // Three bricks in a line along z are one array of words, with four rows in each.
    constexpr size_t kWords = sizeof(Brick) / sizeof(uint64_t);
    constexpr size_t kSliceWords = kWords / Brick::kSide;
    constexpr uint64_t kEachRow = 0x0001'0001'0001'0001;
    std::array<std::array<uint64_t, 3 * kWords>, 3> lines{};
    for (size_t z = 0; z < 3; ++z) {
      for (size_t x = 0; x < 3; ++x) {
        if (around[z][x] != nullptr)
          std::memcpy(&lines[x][z * kWords], around[z][x]->brick().rows.data(), sizeof(Brick));
      }
    }
    const auto& [left, middle, right] = lines;
    auto wide = middle;
    std::array<uint64_t, kWords> sum{};
    // From the disc's shortest rows to its longest, so that `wide` only has to grow.
    int width = 0;
    for (size_t z = disc_.size(); z-- > 0;) {
      const size_t margin = z * kSliceWords;
      while (width < disc_[z]) {
        const int rest = Brick::kSide - ++width;
        const uint64_t from_left = kEachRow * ((1U << width) - 1);
        const uint64_t from_right = from_left << rest;
        for (size_t word = kWords - margin; word < 2 * kWords + margin; ++word) {
          wide[word] |= (middle[word] << width & ~from_left) | (left[word] >> rest & from_left) |
                        (middle[word] >> width & ~from_right) | (right[word] << rest & from_right);
        }
      }
      for (size_t word = 0; word < kWords; ++word)
        sum[word] |= wide[kWords + word - margin] | wide[kWords + word + margin];
    }
    return std::bit_cast<Brick>(sum);
  }

  const VoxelSet& set_;
  const DiscWidths& disc_;
  ProgressShare progress_;
};

}  // namespace

DiscWidths without_rim(const DiscWidths& disc) {
  DiscWidths inner;
  for (size_t z = 0; z + 1 < disc.size() && disc[z] > 0; ++z)
    inner.push_back(std::min(disc[z] - 1, disc[z + 1]));
  return inner.empty() ? DiscWidths{0} : inner;
}

VoxelSet widened(const VoxelSet& set, const DiscWidths& disc, const ProgressShare& progress) {
  if (disc.size() <= Brick::kSide) return DiscWidener(set, disc, progress).run();
  // A larger disc is the union of the rectangles that the corners of its outline span.
  std::vector<int32_t> corner_rows;
  for (size_t z = 0; z < disc.size(); ++z) {
    if (z + 1 == disc.size() || disc[z + 1] < disc[z])
      corner_rows.push_back(static_cast<int32_t>(z));
  }
  const ProgressShare each = progress.part(1 / static_cast<double>(corner_rows.size()));
  VoxelSet wider{set.grid, set.top, {}};
  for (const int32_t z : corner_rows) wider = united(wider, widened(set, disc[z], z, each));
  return wider;
}

}  // namespace splatkiln
