#include "formats/lod/lod_tree.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/quantile.hpp"
#include "core/exp_log.hpp"
#include "core/parallel.hpp"

namespace splatkiln {
namespace {

struct PlacedRow {
  Float3 position;
  uint32_t row;
};

// A node's splats of each level, in the order of their rows.
using NodeRows = std::vector<std::span<PlacedRow>>;

size_t count_of(const NodeRows& levels) {
  size_t count = 0;
  for (const auto& rows : levels) count += rows.size();
  return count;
}

// No point of its one-sigma box is farther from its centre along any axis, also after quantizing.
double reach_of(const Splat& splat) {
  constexpr double kGreatestLogScale = 20;
  constexpr double kMostGrowth = 1.1;
  double squares = 0;
  for (const double log_scale : splat.log_scale)
    squares += portable_exp(2 * lesser(log_scale, kGreatestLogScale));
  return kMostGrowth * std::sqrt(squares);
}

class TreeBuilder {
 public:
  TreeBuilder(std::span<const Scene* const> levels, const LodOptions& options,
              const ProgressShare& progress)
      : levels_(levels), options_(options), progress_(progress) {}

  LodNode build() {
    std::vector<HostArray<PlacedRow>> all;
    NodeRows root;
    for (const Scene* level : levels_) {
      root.push_back(all.emplace_back(level->splats.size()).span());
      parallel_pieces(level->splats.size(), 65536, [&](size_t begin, size_t end) {
        for (size_t row = begin; row < end; ++row)
          root.back()[row] = {level->splats[row].position, static_cast<uint32_t>(row)};
      });
    }
    count_ = count_of(root);
    return node_of(root);
  }

 private:
  struct Cut {
    size_t axis;
    double position;  // the first child has what lies below it
  };

  // Through the middle of the splats, across the longest side. A sample tells both well enough.
  [[nodiscard]] std::optional<Cut> cut_of(const NodeRows& levels) const {
    constexpr size_t kSamples = 2048;
    constexpr size_t kFewestToCut = 256;
    const size_t count = count_of(levels);
    if (count <= kFewestToCut) return std::nullopt;
    std::vector<Float3> samples;
    Box<float> box;
    for (const auto& rows : levels) {
      const size_t taken = std::min(rows.size(), ceil_div(rows.size() * kSamples, count));
      for (size_t i = 0; i < taken; ++i) {
        samples.push_back(rows[i * rows.size() / taken].position);
        box = Enclose()(box, {samples.back(), samples.back()});
      }
    }
    const auto side = [&](size_t axis) { return double{box.max[axis]} - box.min[axis]; };
    const size_t axis = std::ranges::max(std::array<size_t, 3>{0, 1, 2}, {}, side);
    if (count <= options_.chunk_count * LodOptions::kUnit &&
        (count <= options_.chunk_min * LodOptions::kUnit || side(axis) <= options_.chunk_extent))
      return std::nullopt;
    const double middle = quantile(samples, 0.5, [&](const Float3& point) { return point[axis]; });
    // Most splats may lie in one plane, such as a wall at the scene's edge.
    return Cut{axis, middle > box.min[axis] ? middle : std::nextafter(middle, INFINITY)};
  }

  LodNode node_of(const NodeRows& levels) const {
    progress_.keep_alive();
    const std::optional<Cut> cut = cut_of(levels);
    const auto is_below = [&](const PlacedRow& one) {
      return one.position[cut->axis] < cut->position;
    };
    // A leaf that lacks a level would be a hole.
    const auto is_on_both_sides = [&](std::span<const PlacedRow> rows) {
      return std::ranges::any_of(rows, is_below) && !std::ranges::all_of(rows, is_below);
    };
    if (!cut || !std::ranges::all_of(levels, is_on_both_sides)) return leaf_of(levels);

    std::array<NodeRows, 2> halves{levels, levels};
    parallel_for(levels.size(), [&](size_t level) {
      const std::span<PlacedRow> rows = levels[level];
      const size_t below = std::stable_partition(rows.begin(), rows.end(), is_below) - rows.begin();
      halves[0][level] = rows.first(below);
      halves[1][level] = rows.subspan(below);
    });
    LodNode node;
    node.children.resize(2);
    parallel_for(2, [&](size_t half) { node.children[half] = node_of(halves[half]); });
    node.bound = Enclose()(node.children[0].bound, node.children[1].bound);
    return node;
  }

  [[nodiscard]] LodNode leaf_of(const NodeRows& levels) const {
    LodNode leaf;
    for (size_t level = 0; level < levels.size(); ++level) {
      const HostArray<Splat>& splats = levels_[level]->splats;
      std::vector<uint32_t>& rows = leaf.rows.emplace_back(levels[level].size());
      std::ranges::transform(levels[level], rows.begin(), &PlacedRow::row);
      for (size_t i = 0; i < rows.size(); ++i) {
        fetch_early(&splats[rows[std::min(i + 16, rows.size() - 1)]]);
        const auto [x, y, z] = splats[rows[i]].position;
        const double reach = reach_of(splats[rows[i]]);
        leaf.bound = Enclose()(
            leaf.bound, {{x - reach, y - reach, z - reach}, {x + reach, y + reach, z + reach}});
      }
    }
    progress_.advance(count_of(levels), count_);
    return leaf;
  }

  std::span<const Scene* const> levels_;
  const LodOptions& options_;
  const ProgressShare& progress_;
  size_t count_ = 0;
};

}  // namespace

void LodNode::list_leaves(std::vector<LodNode*>& leaves) {
  if (children.empty()) leaves.push_back(this);
  for (LodNode& child : children) child.list_leaves(leaves);
}

LodNode build_lod_tree(std::span<const Scene* const> levels, const LodOptions& options,
                       const ProgressShare& progress) {
  return TreeBuilder(levels, options, progress).build();
}

}  // namespace splatkiln
