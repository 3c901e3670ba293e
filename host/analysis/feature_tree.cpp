#include "analysis/feature_tree.hpp"

#include <algorithm>
#include <bit>

#include "core/parallel.hpp"

namespace splatkiln {
namespace {

constexpr size_t kLeafPoints = 16;
constexpr size_t kTaskPoints = 8192;
// The widest dimension of a node is estimated from this many of its points.
constexpr size_t kSamples = 32;

// The additions are ordered so that the compiler can vectorize them without changing the result.
float squared_length(const Features& values) {
  std::array<float, 4> sums{};
  for (size_t i = 0; i < values.size(); i += 4) {
    for (size_t lane = 0; lane < 4; ++lane) sums[lane] += values[i + lane] * values[i + lane];
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

void widen(Features& low, Features& high, const Features point) {
  for (size_t i = 0; i < point.size(); ++i) low[i] = lesser(low[i], point[i]);
  for (size_t i = 0; i < point.size(); ++i) high[i] = greater(high[i], point[i]);
}

}  // namespace

float squared_distance(const Features& a, const Features& b) {
  Features apart;
  for (size_t i = 0; i < apart.size(); ++i) apart[i] = a[i] - b[i];
  return squared_length(apart);
}

FeatureTree::FeatureTree(HostArray<Features> points, const ProgressShare& progress)
    : points_(std::move(points)),
      entries_(points_.size()),
      leaf_of_(points_.size()),
      nodes_(2 * std::bit_ceil(ceil_div(points_.size(), kLeafPoints))),
      is_taken_(points_.size()) {
  for (uint32_t point = 0; point < points_.size(); ++point) entries_[point] = {0, point};
  build(1, 0, points_.size(), progress);
  // A search reads whole leaves, and would wait for the memory at each point if they lay scattered.
  HostArray<Features> by_leaf(points_.size());
  parallel_pieces(by_leaf.size(), kTaskPoints, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) by_leaf[i] = points_[entries_[i].point];
    progress.keep_alive();
  });
  points_ = std::move(by_leaf);
}

void FeatureTree::build(size_t node, size_t begin, size_t end, const ProgressShare& progress) {
  const Features& first = points_[entries_[begin].point];
  Node own{first, first, static_cast<uint32_t>(end - begin)};
  for (size_t i = begin; i < end; i += ceil_div(end - begin, kSamples))
    widen(own.low, own.high, points_[entries_[i].point]);
  if (end - begin <= kLeafPoints) {
    for (size_t i = begin; i < end; ++i) leaf_of_[entries_[i].point] = static_cast<uint32_t>(node);
    nodes_[node] = own;
    return;
  }
  size_t widest = 0;
  for (size_t i = 1; i < first.size(); ++i) {
    if (own.high[i] - own.low[i] > own.high[widest] - own.low[widest]) widest = i;
  }
  for (size_t i = begin; i < end; ++i) entries_[i].key = points_[entries_[i].point][widest];
  const std::array<size_t, 3> cuts{begin, (begin + end) / 2, end};
  std::nth_element(entries_.data() + begin, entries_.data() + cuts[1], entries_.data() + end,
                   [](const Entry& a, const Entry& b) { return a.key < b.key; });
  if (end - begin >= kTaskPoints) {
    progress.keep_alive();
    parallel_for(2,
                 [&](size_t i) { build(2 * node + i, cuts[i], cuts[i + 1], progress.part(0.5)); });
  } else {
    for (const size_t i : {0, 1}) build(2 * node + i, cuts[i], cuts[i + 1], {});
    progress.advance(1);
  }
  for (const size_t child : {2 * node, 2 * node + 1}) {
    widen(own.low, own.high, nodes_[child].low);
    widen(own.low, own.high, nodes_[child].high);
  }
  nodes_[node] = own;
}

float FeatureTree::squared_gap(size_t node, const Features& query) const {
  const Node& own = nodes_[node];
  if (own.free_points == 0) return 1;
  Features gap;
  for (size_t i = 0; i < gap.size(); ++i)
    gap[i] = query[i] - clamped(query[i], own.low[i], own.high[i]);
  return squared_length(gap);
}

void FeatureTree::search(size_t node, size_t begin, size_t end, const Features& query, Match& best,
                         size_t& nodes_left) const {
  if (nodes_left == 0) return;
  --nodes_left;
  if (end - begin <= kLeafPoints) {
    for (size_t entry = begin; entry < end; ++entry) {
      const float distance = squared_distance(query, points_[entry]);
      if (distance < best.squared_distance && !is_taken_[entries_[entry].point])
        best = {distance, entries_[entry].point};
    }
    return;
  }
  const std::array<size_t, 3> cuts{begin, (begin + end) / 2, end};
  const std::array gaps{squared_gap(2 * node, query), squared_gap(2 * node + 1, query)};
  const size_t nearer = gaps[1] < gaps[0] ? 1 : 0;
  for (const size_t i : {nearer, 1 - nearer}) {
    if (gaps[i] < best.squared_distance)
      search(2 * node + i, cuts[i], cuts[i + 1], query, best, nodes_left);
  }
}

std::optional<FeatureTree::Match> FeatureTree::nearest(const Features& query) const {
  size_t visited = 0;
  return nearest(query, SIZE_MAX, visited);
}

std::optional<FeatureTree::Match> FeatureTree::nearest(const Features& query, size_t most_nodes,
                                                       size_t& visited) const {
  Match best{1, 0};
  size_t nodes_left = most_nodes;
  search(1, 0, points_.size(), query, best, nodes_left);
  visited += most_nodes - nodes_left;
  return best.squared_distance < 1 ? std::optional(best) : std::nullopt;
}

void FeatureTree::take(uint32_t point) {
  is_taken_[point] = true;
  for (size_t node = leaf_of_[point]; node != 0; node /= 2) --nodes_[node].free_points;
}

}  // namespace splatkiln
